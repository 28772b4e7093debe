"""Typed questions to the memory, and its answers."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, field_validator

from robomem.records.base import Record, Stamp

MAX_QUESTION_CHARACTERS = 500

QueryKind = Literal[
    "where", "is_at", "contents", "count", "did", "how_often", "last_seen", "last_moved", "who_moved",
    "history", "activity", "changes", "why", "things", "missing", "beside", "rules", "names", "state",
]  # fmt: skip
Relation = Literal["", "in", "on", "under", "held", "open", "closed"]
Action = Literal["move", "pick", "press", "remove"]
Order = Literal["", "first", "last"]
Words = Annotated[str, Field(max_length=MAX_QUESTION_CHARACTERS)]

# For a model. Each kind is given with the fields that it takes.
QUERY_GUIDE = """\
- where (thing; at, or order "first" for where it began): its place, since when, and when it was last seen.
- is_at (thing, relation, place; at, order "first", or since/until for "at some time then"): yes or no.
- contents, count (relation and place, or neither for all; thing as a filter; times as is_at): names, number.
- last_seen (thing). why (thing; relation, place): the evidence for its place.
- things (thing as a filter): what is there, with colours and sizes. missing: what is gone or lost.
- state (thing; relation "open" or "closed"): how a drawer stands now.
- beside (place; thing as a filter): how far each thing is from it now, and on which side.
- did, how_often (a deed): whether it was done, how many times for each thing, and the latest time.
- last_moved, who_moved (a deed; order "first"): who did it, when, from where to where, and for which task.
- history (a deed, or only a thing): lists them all. With negated, it and contents name the other things.
- changes (since, until; thing, place, mover): each thing that changed, before and after.
- activity (since, until; order): the robot's tasks, their outcomes and reasons. rules: the standing rules.
A deed is any of: thing, action, relation and place, mover, since, until. The action is "move" (to the \
place, if given), "remove" (from the place, or away), "pick" or "press". The mover is "robot" or "other".
A thing or a place is a name, an id, or a colour and a shape, such as "red block", "blocks", "red things", \
"mug and bowl" or "table"; an empty thing is any. The relation is "in", "on", "under", or "held" with no \
place."""


class Query(Record):
    """Things are given in words: a name, an id, or a colour and a shape. Times are Unix times."""

    kind: QueryKind
    thing: Words = ""
    relation: Relation = ""
    place: Words = ""
    action: Action = "move"
    mover: Literal["", "robot", "other"] = ""
    order: Order = ""  # of the places, the moves or the tasks, only this one
    negated: bool = False  # the things of which it is not so
    at_ns: Stamp | None = None  # None is now
    since_ns: Stamp | None = None
    until_ns: Stamp | None = None


class ModelQuery(Record):
    """A query as a model writes it: its times are local ISO times, and any field may be empty."""

    kind: QueryKind
    thing: Words = ""
    relation: Relation = ""
    place: Words = ""
    action: Action | Literal[""] = ""
    mover: Literal["", "robot", "other"] = ""
    order: Order = ""
    negated: bool = False
    at: str = ""
    since: str = ""
    until: str = ""

    @field_validator("at", "since", "until")
    @classmethod
    def _is_a_time(cls, text: str) -> str:
        _stamp(text)
        return text

    def to_query(self) -> Query:
        fields = {name: value for name, value in self if value}
        times = {f"{name}_ns": _stamp(fields.pop(name, "")) for name in ("at", "since", "until")}
        return Query.model_validate(fields | times)


class QueryResult(Record):
    answer: str
    known: bool = True  # false if the memory cannot tell
    entity_ids: tuple[str, ...] = ()  # the things that the answer is about
    event_ids: tuple[str, ...] = ()  # its evidence
    frame_ids: tuple[str, ...] = ()  # the stored frames that those events cite
    wall_ns: int | None = None  # of the happening, if the answer tells of one


def to_ns(moment: datetime) -> int:
    if not 1970 < moment.year < 2262:
        raise ValueError(f"the year {moment.year} is out of range")
    return round(moment.timestamp() * 1e6) * 1000


def _stamp(text: str) -> int | None:
    return None if not text else 0 if text == "ever" else to_ns(datetime.fromisoformat(text))
