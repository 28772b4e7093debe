"""Questions about the table and its past: words become typed queries, and the memory answers those."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from robomem.errors import RobomemError
from robomem.memory.questions.clauses import is_question
from robomem.memory.questions.reader import QuestionReader
from robomem.records.queries import MAX_QUESTION_CHARACTERS, Query, QueryResult

if TYPE_CHECKING:
    from robomem.models import Model

__all__ = ["ask", "is_question"]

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
    now, names = datetime.now(), run(Query(kind="names")).answer.splitlines()
    reader = QuestionReader(names, now, lambda query: run(query).wall_ns)
    results = [run(query) for query in reader.read(question)]
    if model and not (results and all(result.known or result.entity_ids for result in results)):
        from robomem.memory.questions.model_reader import ask_with_model

        results = ask_with_model(question, now, model, run) or results
    return _joined(results) if results else QueryResult(answer=_UNREAD, known=False)


def _joined(results: Sequence[QueryResult]) -> QueryResult:
    lists = {
        name: tuple(dict.fromkeys(value for result in results for value in getattr(result, name)))
        for name in ("entity_ids", "event_ids", "frame_ids")
    }
    answer = " ".join(dict.fromkeys(result.answer for result in results))
    return results[-1].but(answer=answer, known=any(result.known for result in results), **lists)
