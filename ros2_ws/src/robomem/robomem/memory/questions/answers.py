"""Answers a typed query from the ledger."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from robomem.memory.questions import happenings, whereabouts
from robomem.memory.questions.context import Answer, CannotTellError, Context
from robomem.memory.world import World
from robomem.records import Event
from robomem.records.queries import Query, QueryKind, QueryResult

_MOST_CITED = 50  # events; the latest are kept
_DEED = "thing relation place action mover since_ns until_ns"
_STATE = "thing relation place at_ns since_ns until_ns order"


class _Kind(NamedTuple):
    answer: Callable[[Context], Answer]
    fields: str  # those that it heeds


_KINDS: Mapping[QueryKind, _Kind] = {
    "where": _Kind(whereabouts.where, "thing at_ns order"),
    "is_at": _Kind(whereabouts.is_at, _STATE),
    "contents": _Kind(whereabouts.contents, _STATE),
    "count": _Kind(whereabouts.contents, _STATE),
    "last_seen": _Kind(whereabouts.last_seen, "thing"),
    "why": _Kind(whereabouts.why, "thing relation place at_ns"),
    "things": _Kind(whereabouts.things, "thing"),
    "missing": _Kind(whereabouts.missing, "thing"),
    "did": _Kind(happenings.did, _DEED),
    "how_often": _Kind(happenings.did, _DEED),
    "last_moved": _Kind(happenings.last_moved, f"{_DEED} order"),
    "who_moved": _Kind(happenings.last_moved, f"{_DEED} order"),
    "history": _Kind(happenings.history, f"{_DEED} order"),
    "changes": _Kind(happenings.changes, "thing mover since_ns until_ns"),
    "activity": _Kind(happenings.activity, "since_ns until_ns order"),
    "rules": _Kind(happenings.rules, ""),
}


def answer(query: Query, world: World, now_ns: int) -> QueryResult:
    """Refuse a query with a field that its kind does not heed, as the answer would be to another question."""
    query = _simplified(query)
    kind = _KINDS[query.kind]
    try:
        if unheeded := query.model_dump(exclude_defaults=True).keys() - {"kind", *kind.fields.split()}:
            fields = " or ".join(sorted(name.removesuffix("_ns") for name in unheeded))
            raise CannotTellError(f': a question of the kind "{query.kind}" takes no "{fields}"')
        if max(query.at_ns or 0, query.since_ns or 0) > now_ns:
            raise CannotTellError(": that time is yet to come")
        found = kind.answer(Context(query, world, now_ns))
    except CannotTellError as error:
        return QueryResult(answer=f"I can't tell{error}.", known=False)
    cited = (
        one if isinstance(one, Event) else world.event(one.position) for one in found.evidence[-_MOST_CITED:]
    )
    events = {event.event_id: event for event in cited}
    frame_ids = list(dict.fromkeys(name for event in events.values() for name in event.evidence_refs))
    stored = world.stored_frames(frame_ids)
    return QueryResult(
        answer=found.text,
        known=found.known,
        entity_ids=tuple(dict.fromkeys(found.entity_ids)),
        event_ids=tuple(events),
        frame_ids=tuple(name for name in frame_ids if name in stored),
    )


def _simplified(query: Query) -> Query:
    """Give a query in the one form that its meaning has."""
    if query.kind == "where" and (query.since_ns, query.until_ns) != (None, None):
        return query.but(kind="history")
    if query.kind in ("where", "last_seen") and query.order == "last":
        return query.but(kind="last_seen", order="")
    if query.kind == "last_seen" and query.order == "first":
        return query.but(kind="where")
    if query.kind in ("is_at", "contents", "count") and query.order == "last":
        return query.but(kind="last_moved")
    if query.kind == "activity" and query.mover == "robot":
        return query.but(mover="")
    return query
