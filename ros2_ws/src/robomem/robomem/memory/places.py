"""Turns events into each thing's history: one place after another, whichever rollout told of it."""

import math
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from pydantic import ConfigDict, TypeAdapter, ValidationError

from robomem.memory.graph import is_placement
from robomem.memory.projector import AppliedEvent
from robomem.records import ARM, TABLE, Event, Fact, Vector
from robomem.records.past import BELIEFS_INHERITED, GONE, POSITIONS, UNKNOWN, Mover

_MOVED_M, _REMEASURED_M = 0.03, 0.01
_TELLING_FIRST = ("held_by", "covered_by", "inside", "on", "at")  # of the placements that hold together
RESTING = ("inside", "on", "at")
_REPORTERS = ("", "memory", "planner")  # these actors tell of a change without having made it
_POSITIONS = TypeAdapter(dict[str, Vector], config=ConfigDict(allow_inf_nan=False, defer_build=True))


class PlaceRow(NamedTuple):
    """Where a thing is from one event on. The fields are the columns of the table `places`."""

    sequence: int
    entity_id: str
    position: int  # in the ledger
    wall_ns: int | None
    predicate: str
    object_id: str
    x: float | None
    y: float | None
    z: float | None
    # `moved`: it came to rest elsewhere, or is gone. `measured`: it is where it was, but better known.
    change: Literal["moved", "noted", "measured"]
    actor: Mover
    origin: int | None

    @property
    def xyz(self) -> Vector | None:
        return None if self.x is None or self.y is None or self.z is None else (self.x, self.y, self.z)

    @property
    def is_resting(self) -> bool:
        return self.predicate in RESTING


class Whereabouts(NamedTuple):
    last: PlaceRow
    resting: PlaceRow | None  # the last place where it lay in the open


class PlaceProjector:
    """Works out the rows of the table `places` from the ledger's events, one event at a time."""

    def __init__(self, load: Callable[[str], Whereabouts | None], sequence: int) -> None:
        """Continue after `sequence` stored rows. `load` returns what those say of a thing."""
        self.sequence, self._load = sequence, load
        self._known: dict[str, Whereabouts | None] = {}

    def project(self, applied: AppliedEvent) -> Iterator[PlaceRow]:
        """Yield a row for each thing whose place the event changes."""
        positions = _positions(applied.event)
        touched = (*applied.changes.made, *(fact for fact, _ in applied.changes.ended))
        subjects = [fact.subject_entity_id for fact in touched if fact.is_direct]
        for name in dict.fromkeys([*subjects, *positions]):
            if name not in self._known:
                self._known[name] = self._load(name)
            before = self._known[name]
            if row := self._next_row(applied, name, positions.get(name), before):
                self.sequence = row.sequence
                resting = row if row.is_resting else before.resting if before else None
                self._known[name] = Whereabouts(row, resting)
                yield row

    def _next_row(
        self, applied: AppliedEvent, name: str, xyz: Vector | None, before: Whereabouts | None
    ) -> PlaceRow | None:
        last, resting = before or (None, None)
        if not (relation := _relation(applied, name, last)):
            return None
        x, y, z = xyz if xyz and relation[0] not in (GONE, UNKNOWN, "held_by") else (None, None, None)
        origin = resting.sequence if resting else None
        actor = mover_of(applied.event)
        row = PlaceRow(
            self.sequence + 1,
            name,
            applied.position,
            applied.wall_ns,
            *relation,
            x,
            y,
            z,
            "noted",
            actor,
            origin,
        )
        if not last:
            return row._replace(change="moved") if row.is_resting and _has_appeared(applied.event) else row
        if relation == (last.predicate, last.object_id):
            if row.is_resting and _is_elsewhere(row, last):
                return row._replace(change="moved")
            is_news = row.is_resting and row.xyz and not (last.xyz and _apart_m(row, last) <= _REMEASURED_M)
            return row._replace(change="measured") if is_news else None
        if not (row.is_resting or row.predicate == GONE):
            return row
        if last.predicate == "held_by":
            return row._replace(change="moved", actor="robot" if last.object_id == ARM else last.actor)
        if last.predicate != GONE and row.is_resting and not (resting and _is_elsewhere(row, resting)):
            return row._replace(change="noted")  # it has come to light where it was
        # Whoever lifts a cover, or finds a lost thing, need not be the one who moved it.
        was_hidden = last.predicate in ("covered_by", UNKNOWN)
        return row._replace(change="moved", actor="unknown" if was_hidden else actor)


def mover_of(event: Event) -> Mover:
    """Return who brought about what the event tells."""
    if event.actor in _REPORTERS or event.event_type == "operator_statement":
        return "unknown"
    return "robot" if event.actor == "robot" else "other"


def _relation(applied: AppliedEvent, name: str, last: PlaceRow | None) -> tuple[str, str] | None:
    """Return the predicate and the object of the thing's place after the event."""
    kept = (last.predicate, last.object_id) if last else None
    if kept and applied.event.event_type == BELIEFS_INHERITED:
        return kept
    stated = [fact for fact in applied.changes.made if fact.is_direct and fact.subject_entity_id == name]
    is_absent = any(fact.predicate == "present" and fact.value == "false" for fact in stated)
    if is_absent and not any(map(_places_it, stated)):
        return GONE, ""
    ended = (fact for fact, _ in applied.changes.ended if fact.subject_entity_id == name)
    denied = any((fact.predicate, fact.object_entity_id) == kept for fact in stated)
    if not (denied or any(map(_places_it, (*stated, *ended)))):
        return kept
    placements = applied.graph.placements_of(name)
    if not placements:
        return UNKNOWN, ""
    best = min(placements, key=lambda fact: _TELLING_FIRST.index(fact.predicate))
    return best.predicate, str(best.object_entity_id)


def _places_it(fact: Fact) -> bool:
    return fact.is_direct and fact.value == "true" and is_placement(fact.proposition)


def _is_elsewhere(row: PlaceRow, before: PlaceRow) -> bool:
    """Whether a thing has moved between two places. Being carried in or on another thing is no move."""
    if row.object_id != before.object_id:
        return True
    return row.object_id == TABLE and _apart_m(row, before) > _MOVED_M


def _apart_m(a: PlaceRow, b: PlaceRow) -> float:
    return math.dist(a.xyz[:2], b.xyz[:2]) if a.xyz and b.xyz else 0.0


def _has_appeared(event: Event) -> bool:
    return event.action_type == "appear" and mover_of(event) == "other"


def _positions(event: Event) -> dict[str, Vector]:
    try:
        return _POSITIONS.validate_json(event.metadata[POSITIONS]) if POSITIONS in event.metadata else {}
    except ValidationError:  # metadata is free text, and an import may use this key for something else
        return {}
