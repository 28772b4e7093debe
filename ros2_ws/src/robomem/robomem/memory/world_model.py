"""Reads the memory across rollouts: things, their places over time, tasks and standing rules."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from sqlalchemy import Column, ColumnElement, Select, select, text

from robomem.memory import schema
from robomem.memory.database import Database
from robomem.memory.places import RESTING, PlaceRow
from robomem.memory.schema import event_index, events, places
from robomem.records import ARM, ENDED, OBJECT, TABLE, TASK_STARTED, Entity, Event, Fact, Task
from robomem.records.past import (
    FILES_DROPPED,
    RULE_STATED,
    RULE_WITHDRAWN,
    THING_RETIRED,
    THINGS_MERGED,
    Past,
    PastMove,
    PastPlace,
    PastTask,
    Rule,
)

MOVED = places.c.change == "moved"
CHANGED = places.c.change != "measured"

_PAST_TASKS, _PAST_MOVES = 20, 200
# Steps from one id to the next in the index, so it costs the same however long the histories are.
_LAST_PLACES = text("""
    WITH RECURSIVE names(name) AS (
        SELECT min(entity_id) FROM places UNION ALL
        SELECT (SELECT min(entity_id) FROM places WHERE entity_id > name) FROM names WHERE name IS NOT NULL
    )
    SELECT places.* FROM names
    JOIN places ON sequence = (SELECT max(sequence) FROM places WHERE entity_id = name) ORDER BY sequence
""")


class Period(NamedTuple):
    """A span of Unix time, with both ends included. None means no bound."""

    since_ns: int | None = None
    until_ns: int | None = None

    def holds(self, column: Column[int]) -> list[ColumnElement[bool]]:
        bounds = [column >= self.since_ns] if self.since_ns else []
        return bounds if self.until_ns is None else [*bounds, column <= self.until_ns]


ALWAYS = Period()


class Dated(NamedTuple):
    event: Event
    wall_ns: int | None


class WorldModel:
    """A view of all things and their places over time, across rollouts.

    It keeps caches, so make one for each transaction. Things that were merged have the surviving id.
    """

    def __init__(self, database: Database) -> None:
        self._decode, self._run = database.decode, database.connection.execute

    @cached_property
    def merged(self) -> dict[str, str]:
        """For each id that was merged away, the id that the thing has now."""
        merged: dict[str, str] = {}
        for event, _ in self.indexed(THINGS_MERGED):
            if len(event.entity_ids) == 2:
                old, new = (merged.get(name, name) for name in event.entity_ids)
                merged = {name: new if now == old else now for name, now in (merged | {old: new}).items()}
        return {name: now for name, now in merged.items() if name != now}

    @cached_property
    def retired(self) -> frozenset[str]:
        """The ids that are no longer tracked, the merged ones too."""
        retired = (name for event, _ in self.indexed(THING_RETIRED) for name in event.entity_ids[:1])
        return frozenset({*retired, *self.merged})

    @cached_property
    def present(self) -> dict[str, PlaceRow]:
        """Each thing's newest place."""
        rows = (PlaceRow(*row) for row in self._run(_LAST_PLACES))
        return {row.entity_id: self._renamed(row) for row in rows if row.entity_id not in self.merged}

    @cached_property
    def things(self) -> dict[str, Entity]:
        """Every thing ever known, by id.

        One that only the ledger names, as in an import, is called by its id.
        """
        named = {name for row in self.present.values() for name in (row.entity_id, row.object_id)}
        things = {
            name: Entity(entity_id=name, shape=OBJECT, name=name.replace("_", " "))
            for name in sorted(named - {"", TABLE, ARM})
        }
        for row in self._run(select(schema.entities)):
            things[row.entity_id] = self._decode(Entity, row.record)
        return {name: entity for name, entity in things.items() if name not in self.merged}

    @cached_property
    def seen_ns(self) -> dict[str, int]:
        """When a camera last showed each thing, in Unix time."""
        return {row.entity_id: row.wall_ns for row in self._run(select(schema.sightings))}

    @cached_property
    def facts(self) -> list[Fact]:
        """The active facts of the last rollout."""
        rollouts, column = schema.rollouts.c, schema.facts.c
        last = select(rollouts.rollout_id).order_by(rollouts.position.desc()).limit(1).scalar_subquery()
        active = select(column.record).where(column.rollout_id == last, column.ended_at.is_(None))
        return [self._decode(Fact, record) for record in self._run(active).scalars()]

    def place_at(self, entity_id: str, wall_ns: int) -> PlaceRow | None:
        rows = self.rows([entity_id], Period(None, wall_ns), limit=1)
        return rows[0] if rows else None

    def rows(
        self,
        entity_ids: Iterable[str],
        period: Period = ALWAYS,
        *,
        only: Sequence[ColumnElement[bool]] = (),
        limit: int | None = None,
        earliest: bool = False,
    ) -> list[PlaceRow]:
        """Return the things' places, oldest first. With a limit, the latest ones, or the `earliest`."""
        bounds, wanted = period.holds(places.c.wall_ns), set(entity_ids)
        order = [places.c.wall_ns, places.c.sequence] if bounds else [places.c.sequence]
        query = select(places).where(*bounds, *only).limit(limit)
        query = query.order_by(*(column if earliest else column.desc() for column in order))
        wanted |= {old for old, new in self.merged.items() if new in wanted}
        found = [row for name in wanted for row in self._places(query.where(places.c.entity_id == name))]
        found.sort(key=lambda row: (row.wall_ns if bounds else 0, row.sequence))
        return found if limit is None else found[:limit] if earliest else found[-limit:]

    def origin(self, row: PlaceRow) -> PlaceRow | None:
        """Return where the thing last rested before this place."""
        return self._places(select(places).where(places.c.sequence == row.origin))[0] if row.origin else None

    def has_event_until(self, wall_ns: int) -> bool:
        """Whether the ledger had begun by then."""
        return bool(self._run(select(events.c.position).where(events.c.wall_ns <= wall_ns).limit(1)).first())

    def event(self, position: int) -> Event:
        stored = self._run(select(events.c.record).where(events.c.position == position)).scalar_one()
        return self._decode(Event, stored)

    def event_with_id(self, event_id: str) -> Event:
        return self.event(self._run(select(events.c.position).filter_by(event_id=event_id)).scalar_one())

    def indexed(
        self, kind: str, entity_id: str = "", period: Period = ALWAYS, limit: int | None = None
    ) -> list[Dated]:
        """Return the events of a type that the index has, oldest first. With a limit, the latest."""
        query = (
            select(events.c.record, events.c.wall_ns)
            .join_from(event_index, events, event_index.c.position == events.c.position)
            .where(event_index.c.kind == kind, event_index.c.entity_id == entity_id)
            .where(*period.holds(events.c.wall_ns))
            .order_by(event_index.c.position.desc())
            .limit(limit)
        )
        return [Dated(self._decode(Event, record), wall_ns) for record, wall_ns in self._run(query)][::-1]

    def task(self, rollout_id: str) -> Task | None:
        column = schema.rollouts.c
        stored = self._run(select(column.task).where(column.rollout_id == rollout_id)).scalar()
        return self._decode(Task, stored) if stored else None

    def blind_spell(self, wall_ns: int) -> Period | None:
        """Return the gap in the sightings that includes this time, if there is one and it is over."""
        column = schema.blind_spells.c
        after = select(column.since_ns, column.until_ns).where(column.until_ns > wall_ns)
        spell = self._run(after.order_by(column.until_ns).limit(1)).first()
        return Period(*spell) if spell and spell.since_ns < wall_ns else None

    def stored_frames(self, frame_ids: Iterable[str]) -> set[str]:
        column = schema.frames.c.frame_id
        return set(self._run(select(column).where(column.in_(frame_ids))).scalars())

    def dropped_frames(self) -> set[str]:
        drops = (event.metadata.get("frames", "") for event, _ in self.indexed(FILES_DROPPED))
        return {frame_id for listed in drops for frame_id in listed.splitlines()}

    def rules(self) -> list[Rule]:
        withdrawn = {event.metadata.get("rule_id") for event, _ in self.indexed(RULE_WITHDRAWN)}
        stated = (
            Rule(
                rule_id=f"rule_{number}",
                text=event.metadata.get("text", event.summary),
                author=event.metadata.get("author", event.actor),
                event_id=event.event_id,
                wall_ns=wall_ns,
            )
            for number, (event, wall_ns) in enumerate(self.indexed(RULE_STATED), start=1)
        )
        return [rule for rule in stated if rule.rule_id not in withdrawn]

    def past(self) -> Past:
        moved = select(places).where(MOVED).order_by(places.c.sequence.desc())
        latest = self._places(moved.limit(_PAST_MOVES + 1))
        held = [row for row in self.present.values() if row.predicate == "held_by"]
        tracked = (name for name in self.present if name not in self.retired)
        resting = [places.c.predicate.in_(RESTING)]
        firsts = (row for name in tracked for row in self.rows([name], only=resting, limit=1, earliest=True))
        return Past(
            tasks=self._ended_tasks(),
            moves=tuple(map(self._move, sorted([*latest[:_PAST_MOVES], *held]))),
            has_all_moves=len(latest) <= _PAST_MOVES,
            first_places=tuple(self._place(row, self.event(row.position)) for row in sorted(firsts)),
            rules=tuple(self.rules()),
        )

    def _ended_tasks(self) -> tuple[PastTask, ...]:
        started = self.indexed(TASK_STARTED, limit=_PAST_TASKS)
        tasks = ((self.task(event.trajectory_id), wall_ns) for event, wall_ns in started)
        return tuple(
            PastTask(
                rollout_id=task.rollout_id,
                instruction=task.instruction,
                status=task.status,
                reason=task.reason,
                wall_ns=wall_ns,
            )
            for task, wall_ns in tasks
            if task and task.status in ENDED
        )

    def _move(self, row: PlaceRow) -> PastMove:
        event, origin = self.event(row.position), self.origin(row)
        return PastMove(
            origin=self._place(origin, self.event(origin.position)) if origin else None,
            destination=self._place(row, event),
            mover=row.actor,
            rollout_id=event.trajectory_id,
        )

    def _place(self, row: PlaceRow, event: Event) -> PastPlace:
        return PastPlace(
            entity_id=row.entity_id,
            predicate=row.predicate,
            object_id=row.object_id,
            position=row.xyz,
            event_id=event.event_id,
            wall_ns=row.wall_ns,
        )

    def _places(self, query: Select[Any]) -> list[PlaceRow]:
        return [self._renamed(PlaceRow._make(row)) for row in self._run(query)]

    def _renamed(self, row: PlaceRow) -> PlaceRow:
        entity_id, object_id = (self.merged.get(name, name) for name in (row.entity_id, row.object_id))
        return row._replace(entity_id=entity_id, object_id=object_id)
