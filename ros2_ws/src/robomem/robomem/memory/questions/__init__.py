"""Questions about the table and its past: words become a typed query, and the memory answers that."""

from collections.abc import Callable
from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING

from robomem.errors import RobomemError
from robomem.memory.questions.reader import is_question, readings
from robomem.records.queries import MAX_QUESTION_CHARACTERS, Query, QueryResult

if TYPE_CHECKING:
    from robomem.models import Model

__all__ = ["ask", "is_question"]

_MOST_READINGS = 4
_UNREAD = (
    "I can't tell what is asked. Ask, for example, where a thing is or was, what is in or on it, "
    "who moved it, what I did, or what has changed."
)


def ask(question: str, run: Callable[[Query], QueryResult], model: "Model | None" = None) -> QueryResult:
    """Read the question and have `run` answer it. The model reads what the offline reader cannot."""
    if not question.strip():
        raise RobomemError("the question is empty; ask, for example, 'Where is the mug?'")
    if len(question) > MAX_QUESTION_CHARACTERS:
        raise RobomemError(
            f"the question has {len(question):,} characters; the limit is {MAX_QUESTION_CHARACTERS}"
        )
    now, refusals = datetime.now(), []
    for reading in islice(readings(question, now), _MOST_READINGS):
        if (result := run(reading)).known or result.entity_ids:
            return result
        refusals.append(result)
    result = refusals[0] if refusals else QueryResult(answer=_UNREAD, known=False)
    if not model:
        return result
    from robomem.memory.questions.model_reader import read_with_model

    query = read_with_model(question, now, model, run(Query(kind="things")).answer)
    return run(query) if query else result
