"""Stores what follows from the ledger across rollouts: each thing's places, and an index of rare events."""

from functools import cached_property

from sqlalchemy import bindparam, func, insert, select

from robomem.memory.database import Database
from robomem.memory.places import PlaceProjector, PlaceRow, Whereabouts
from robomem.memory.projector import AppliedEvent
from robomem.memory.schema import event_index, places
from robomem.records import TASK_STARTED
from robomem.records.past import (
    BELIEFS_INHERITED,
    FILES_DROPPED,
    RULE_STATED,
    RULE_WITHDRAWN,
    THING_RETIRED,
    THINGS_MERGED,
)

_INDEXED = frozenset({TASK_STARTED, RULE_STATED, RULE_WITHDRAWN, THING_RETIRED, THINGS_MERGED, FILES_DROPPED})

# Built once, since building a statement costs more than running it.
_ADD_PLACE, _ADD_ENTRY = insert(places), insert(event_index)
_PLACE = select(places).where(places.c.sequence == bindparam("sequence"))
_LAST_PLACE = (
    select(places).where(places.c.entity_id == bindparam("name")).order_by(places.c.sequence.desc()).limit(1)
)


class TimelineWriter:
    """Stores each event's rows of `places` and `event_index`.

    It works inside the caller's transaction and keeps caches, so make a new one after a rollback.
    """

    def __init__(self, database: Database) -> None:
        self._run = database.connection.execute

    def store(self, applied: AppliedEvent) -> None:
        if rows := [row._asdict() for row in self._projector.project(applied)]:
            self._run(_ADD_PLACE, rows)
        if entries := index_entries(applied):
            self._run(_ADD_ENTRY, entries)

    @cached_property
    def _projector(self) -> PlaceProjector:
        return PlaceProjector(self._load, self._run(select(func.max(places.c.sequence))).scalar() or 0)

    def _load(self, entity_id: str) -> Whereabouts | None:
        if not (stored := self._run(_LAST_PLACE, {"name": entity_id}).first()):
            return None
        last = PlaceRow(*stored)
        if last.is_resting or last.origin is None:
            return Whereabouts(last, last if last.is_resting else None)
        return Whereabouts(last, PlaceRow(*self._run(_PLACE, {"sequence": last.origin}).one()))


def index_entries(applied: AppliedEvent) -> list[dict[str, str | int]]:
    """Return an event's rows of the event index: its type if that is a rare one, and each press."""
    event = applied.event
    keys = [(event.event_type, "")] if event.event_type in _INDEXED else []
    if event.event_type != BELIEFS_INHERITED:
        pressed = (d for d in event.predicate_deltas if d.fact.predicate == "pressed" and d.after == "true")
        keys += dict.fromkeys(("pressed", delta.fact.subject) for delta in pressed)
    return [{"kind": kind, "entity_id": name, "position": applied.position} for kind, name in keys]
