"""Has a model turn a question into a typed query. The model sees no answer, and gives none."""

from datetime import datetime
from typing import Literal

from pydantic import field_validator

from robomem.errors import RobomemError
from robomem.memory.questions.times import to_ns
from robomem.models import BadReplyError, Model, Request, parse, schema_of
from robomem.records import Record
from robomem.records.queries import QUERY_GUIDE, Action, Order, Query, QueryKind, Relation, Words

_BRIEF = f"""\
You turn a person's question to a robot arm into one query to the arm's memory. You never answer it yourself.
"You" in the question is the robot; "I" is a person. Reply with one JSON object that has these fields, and \
leave empty those that the question does not give:
kind, thing, relation, place, action, mover, order, at, since, until.

{QUERY_GUIDE}

at, since and until are local times such as 2030-01-31T14:00:00. "Since yesterday" is since 24 hours ago. \
For "ever", give since as "ever". The person reads the query's result as it is, so choose a query whose \
result holds the answer. If there is none, or it is no question about the table or the robot's work, the \
kind is "none"."""


class _Reading(Record):
    kind: QueryKind | Literal["none"]
    thing: Words = ""
    relation: Relation = ""
    place: Words = ""
    action: Action | Literal[""] = ""
    mover: Literal["", "robot", "other"] = ""
    order: Order = ""
    at: str = ""
    since: str = ""
    until: str = ""

    @field_validator("at", "since", "until")
    @classmethod
    def _is_a_time(cls, text: str) -> str:
        _stamp(text)
        return text


def read_with_model(question: str, now: datetime, model: Model, things: str) -> Query | None:
    """Return None if the model finds no query for it. Raise `RobomemError` if the model fails."""
    parts = (f"It is {now:%A %Y-%m-%dT%H:%M:%S}. The memory says: {things}", f"The question: {question}")
    mend: tuple[str, ...] = ()
    for _ in range(2):
        reply = model.ask(Request(_BRIEF, parts + mend, schema_of(_Reading)))
        if reply.fault:
            raise RobomemError(f"the model could not read the question: {reply.fault}")
        try:
            return _query(parse(_Reading, reply.text))
        except BadReplyError as error:
            mend = (f"Your last reply could not be used: {error}",)
    return None


def _query(reading: _Reading) -> Query | None:
    if reading.kind == "none":
        return None
    fields = {name: value for name, value in reading if value}
    times = {f"{name}_ns": _stamp(fields.pop(name, "")) for name in ("at", "since", "until")}
    return Query.model_validate(fields | times)


def _stamp(text: str) -> int | None:
    return None if not text else 0 if text == "ever" else to_ns(datetime.fromisoformat(text))
