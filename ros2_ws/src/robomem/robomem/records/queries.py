"""Typed questions to the memory, and its answers."""

from typing import Annotated, Literal

from pydantic import Field

from robomem.records.base import Record, Stamp

MAX_QUESTION_CHARACTERS = 500

QueryKind = Literal[
    "where", "is_at", "contents", "count", "did", "how_often", "last_seen", "last_moved", "who_moved",
    "history", "activity", "changes", "why", "things", "rules",
]  # fmt: skip
Words = Annotated[str, Field(max_length=MAX_QUESTION_CHARACTERS)]


class Query(Record):
    """Things are given in words: a name, an id, or a colour and a shape. Times are Unix times."""

    kind: QueryKind
    thing: Words = ""
    relation: Literal["", "in", "on", "under", "held"] = ""
    place: Words = ""
    action: Literal["move", "pick", "press", "remove"] = "move"
    mover: Literal["", "robot", "other"] = ""
    at_ns: Stamp | None = None  # None is now
    since_ns: Stamp | None = None
    until_ns: Stamp | None = None


class QueryResult(Record):
    answer: str
    known: bool = True  # false if the memory cannot tell
    entity_ids: tuple[str, ...] = ()  # the things that the answer is about
    event_ids: tuple[str, ...] = ()  # its evidence
    frame_ids: tuple[str, ...] = ()  # the stored frames that those events cite
