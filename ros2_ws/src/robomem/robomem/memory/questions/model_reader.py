"""Has a model turn a question into typed queries. The answer is their results, never the model's words."""

from collections.abc import Callable
from datetime import datetime
from typing import Annotated

from pydantic import Field

from robomem.errors import RobomemError
from robomem.models import BadReplyError, Model, Request, parse, schema_of
from robomem.records import Record
from robomem.records.queries import QUERY_GUIDE, ModelQuery, Query, QueryResult

_MOST_CALLS, _MOST_QUERIES = 3, 3
_SYSTEM_PROMPT = f"""\
You turn a person's question to a robot arm into queries to the arm's memory. You never answer it yourself: \
the person reads the results of your queries, so choose the fewest whose results hold the answer. "You" in \
the question is the robot, and "I" is a person.

Reply with one JSON object: {{"queries": [...], "final": true}}, with at most {_MOST_QUERIES} queries. With \
"final": false you are shown the results, as for a time that you need, and asked again; reply {_MOST_CALLS} \
must be final. Give no query if none can hold the answer. A query has a kind, and those of these fields \
that the question gives: thing, relation, place, action, mover, order, negated, at, since, until.

{QUERY_GUIDE}

at, since and until are local times such as 2030-01-31T14:00:05. "Since yesterday" is since 24 hours ago. \
For "ever", give since as "ever"."""


class _QueryReply(Record):
    queries: Annotated[tuple[ModelQuery, ...], Field(max_length=_MOST_QUERIES)]
    final: bool = True


def ask_with_model(
    question: str, now: datetime, model: Model, run: Callable[[Query], QueryResult]
) -> list[QueryResult]:
    """Return the results of the model's last queries. Raise `RobomemError` if the model fails."""
    things = run(Query(kind="things")).answer
    parts = [f"It is {now:%A %Y-%m-%dT%H:%M:%S}. The memory says: {things}", f"The question: {question}"]
    unanswered: list[QueryResult] = []
    for _ in range(_MOST_CALLS):
        sent = model.ask(Request(_SYSTEM_PROMPT, tuple(parts), schema_of(_QueryReply)))
        if sent.fault:
            raise RobomemError(f"the model could not read the question: {sent.fault}")
        try:
            reply = parse(_QueryReply, sent.text)
        except BadReplyError as error:
            parts.append(f"Your reply could not be used: {error}")
            continue
        results = [run(reading.to_query()) for reading in reply.queries]
        if reply.final and (results == unanswered or all(r.known or r.entity_ids for r in results)):
            return results
        for reading, result in zip(reply.queries, results, strict=True):
            parts.append(f"{reading.model_dump_json(exclude_defaults=True)} gave: {result.answer}")
        if reply.final:
            unanswered = results
            parts.append("That found nothing. Mend the queries, or repeat them if that is the answer.")
    return unanswered
