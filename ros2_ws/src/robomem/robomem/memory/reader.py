"""Reads a memory database, while it is being written or after."""

import os
import re
import time
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from sqlalchemy import ColumnElement, Row, Table, func, select, true

from robomem.errors import RobomemError, StorageError
from robomem.memory import jsonl, migration, schema
from robomem.memory.audit import Audit
from robomem.memory.database import Database
from robomem.memory.history import FactLifetime, RolloutHistory
from robomem.memory.live_state import SUPERSEDED
from robomem.memory.projector import Ending
from robomem.memory.questions import ask
from robomem.memory.questions.answers import answer
from robomem.memory.world_model import WorldModel
from robomem.records import Entity, Event, EvidenceFrame, Explanation, Fact, Rejection, Task
from robomem.records.past import Past, Rule
from robomem.records.queries import Query, QueryResult

if TYPE_CHECKING:
    from robomem.models import Model

_FACTS_AN_EVENT, _FEWEST_FACTS = 4, 2000  # bound the facts of a part of a history


class MemoryReader:
    """Read-only access to a memory database. Wherever a rollout is optional, None means all of them."""

    _writable: ClassVar[bool] = False

    def __init__(self, path: str | os.PathLike[str]) -> None:
        try:
            self._database = Database(Path(path), writable=self._writable)
        except StorageError:
            if self._writable:  # it would keep every reader out for as long as it runs
                raise
            self._database = Database(Path(path), writable=False, exclusive=True)
        self._run = self._database.connection.execute
        try:
            if migration.is_outdated(self._database):
                (migration.migrate if self._writable else migration.overlay)(self._database)
            self._lacks_tables = migration.is_format_1(self._database)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def rollouts(self) -> list[str]:
        """Return the rollouts' ids, oldest first."""
        column = schema.rollouts.c
        return list(self._run(select(column.rollout_id).order_by(column.position)).scalars())

    def task(self, rollout_id: str) -> Task:
        """Return a rollout's task as it was last saved. A rollout that was only imported has an idle one."""
        stored = self._rollout(rollout_id).task
        return self._database.decode(Task, stored) if stored else Task(rollout_id=rollout_id)

    def facts(
        self, rollout_id: str | None = None, *, include_inactive: bool = False, as_of: str | None = None
    ) -> list[Fact]:
        """Return the facts, oldest first.

        `as_of` takes an event's id, and gives them as they stood just after it.
        """
        return list(self.iter_facts(rollout_id, include_inactive=include_inactive, as_of=as_of))

    def iter_facts(
        self, rollout_id: str | None = None, *, include_inactive: bool = False, as_of: str | None = None
    ) -> Iterator[Fact]:
        """Return the same as `facts`, read one at a time."""
        column = schema.facts.c
        query = select(schema.facts).where(self._within(schema.facts, rollout_id)).order_by(column.sequence)
        position = None if as_of is None else self._event(as_of).position
        if position is not None:
            query = query.where(column.made_at <= position)
            if not include_inactive:
                query = query.where(column.ended_at.is_(None) | (column.ended_at > position))
        elif not include_inactive:
            # Naming the rollouts lets SQLite go straight to the active facts, past all history.
            every_rollout = column.rollout_id.in_(select(schema.rollouts.c.rollout_id))
            query = query.where(column.ended_at.is_(None), every_rollout if rollout_id is None else true())
        return (self._to_fact(row, position) for row in self._run(query))

    def events(self, rollout_id: str | None = None, *, after: str | None = None) -> list[Event]:
        """Return the events, oldest first. `after` takes an event's id, and gives only the later ones."""
        return list(self._events(rollout_id, 0 if after is None else self._event(after).position))

    def export(self, rollout_id: str | None = None) -> Iterator[str]:
        """The ledger as JSON Lines, without line ends."""
        return map(jsonl.to_line, self._events(rollout_id, 0))

    def why(self, fact_id: str) -> Explanation:
        """Explain a fact: all that it rests on, the events behind it, and what ended it."""
        with self._database.transaction():
            row = self._fact(fact_id)
            found = [self._to_fact(row)]
            seen = {fact_id}
            for fact in found:
                parent_ids = [name for name in fact.depends_on_fact_ids if name not in seen]
                seen.update(parent_ids)
                found.extend(self._to_fact(self._fact(name)) for name in parent_ids)
            cause_id = row.invalidated_by_fact_id
            felled_by = self._to_fact(self._fact(cause_id)) if cause_id else None
            stored = {event.position: event for event in map(self._event, found[0].evidence_ids)}
            if row.ended_at is not None:
                ending = select(schema.events).where(schema.events.c.position == row.ended_at)
                stored.update((event.position, event) for event in self._run(ending))
        events = tuple(self._database.decode(Event, stored[position].record) for position in sorted(stored))
        return Explanation(fact=found[0], support=tuple(found[1:]), felled_by=felled_by, events=events)

    def frame(self, frame_id: str) -> EvidenceFrame:
        row = self._run(select(schema.frames).where(schema.frames.c.frame_id == frame_id)).first()
        if row is None:
            cause = (
                ": it was dropped to keep within the disk budget" if self.dropped_frames([frame_id]) else ""
            )
            raise RobomemError(f"no frame '{frame_id}' is stored in {self._database.path}{cause}")
        return EvidenceFrame(**row._asdict())

    def rejections(self, rollout_id: str | None = None) -> list[Rejection]:
        """Return the rejected proposals, oldest first.

        Each is under the rollout that was current at the time.
        """
        table = schema.rejections
        query = select(table.c.record).where(self._within(table, rollout_id)).order_by(table.c.position)
        return [self._database.decode(Rejection, stored) for stored in self._run(query).scalars().all()]

    def count_events(self, rollout_id: str) -> int:
        query = select(func.count()).select_from(schema.events).where(self._within(schema.events, rollout_id))
        return self._run(query).scalar_one()

    def history(self, rollout_id: str, *, last: int | None = None) -> RolloutHistory:
        """Return a consistent snapshot of one rollout: all of it, or only its `last` events."""
        with self._database.transaction():
            events, decode = self._latest(schema.events, rollout_id, last), self._database.decode
            positions, ended_at = [row.position for row in events], schema.facts.c.ended_at
            was_active = ended_at.is_(None) | (ended_at >= min(positions, default=0))

            def step(position: int) -> int:
                return bisect_right(positions, position) - 1

            return RolloutHistory(
                task=self.task(rollout_id),
                events=[decode(Event, row.record) for row in events],
                lives=[
                    FactLifetime(self._to_fact(row), step(row.made_at), row.ended_at and step(row.ended_at))
                    for row in self._latest(
                        schema.facts,
                        rollout_id,
                        last and max(last * _FACTS_AN_EVENT, _FEWEST_FACTS),
                        was_active,
                    )
                ],
                queues=[
                    (step(row.made_at), decode(Task, row.record))
                    for row in self._latest(schema.queues, rollout_id, last)
                ],
                rejections=[
                    decode(Rejection, row.record) for row in self._latest(schema.rejections, rollout_id, last)
                ],
                entities=[decode(Entity, row.record) for row in self._run(select(schema.entities))],
            )

    def tracks(self, rollout_id: str, *, last: int | None = None) -> list[tuple[int, Entity]]:
        """Return each thing as it was whenever it had moved or changed, with the stamp. Oldest first."""
        rows = self._latest(schema.tracks, rollout_id, last)
        return [(row.stamp_ns, self._database.decode(Entity, row.record)) for row in rows]

    def present_facts(self) -> list[Fact]:
        """Return the active facts, but for those of tasks whose beliefs a later task has taken over."""
        column, counter = schema.rollouts.c, schema.counters.c
        with self._database.transaction():
            first = self._run(select(counter.value).where(counter.name == SUPERSEDED)).scalar() or 0
            present = select(column.rollout_id).where(column.task.is_(None) | (column.position >= first))
            active = select(schema.facts).where(schema.facts.c.ended_at.is_(None))
            rows = self._run(active.where(schema.facts.c.rollout_id.in_(present)).order_by("sequence"))
            return [self._to_fact(row) for row in rows.all()]

    def ask(self, question: str, model: "Model | None" = None) -> QueryResult:
        """Answer a question in everyday words. A model may help to read it, but never gives the answer."""
        return ask(question, self.query, model)

    def query(self, query: Query) -> QueryResult:
        """Answer a typed query."""
        with self._world() as world:
            return answer(query, world, time.time_ns())

    def past(self) -> Past:
        """Return what a planner needs of earlier tasks."""
        with self._world() as world:
            return world.past()

    def rules(self) -> list[Rule]:
        """Return the standing rules that are in force, oldest first."""
        with self._world() as world:
            return world.rules()

    def labels(self) -> dict[str, str]:
        """Return, by id, each tracked or retired thing's name, or else its colour and form."""
        return {entity.entity_id: entity.label for entity in self.entities()}

    def entities(self) -> list[Entity]:
        """Return each tracked or retired thing as it was last stored."""
        return [self._database.decode(Entity, row.record) for row in self._run(select(schema.entities)).all()]

    def dropped_frames(self, frame_ids: Iterable[str]) -> set[str]:
        """Return those of the frames that were dropped to keep within the disk budget."""
        return (
            set()
            if self._lacks_tables
            else WorldModel(self._database).dropped_frames().intersection(frame_ids)
        )

    def check(self) -> list[str]:
        """Replay the ledger, and return a line for each difference from what is stored."""
        with self._database.transaction():
            return list(Audit(self._database).differences())

    @contextmanager
    def _world(self) -> Iterator[WorldModel]:
        if self._lacks_tables:
            migration.overlay_tables(self._database)
            self._lacks_tables = False
        with self._database.transaction():
            yield WorldModel(self._database)

    def _events(self, rollout_id: str | None, after_position: int) -> Iterator[Event]:
        table = schema.events
        query = select(table.c.record).where(
            self._within(table, rollout_id), table.c.position > after_position
        )
        rows = self._run(query.order_by(table.c.position)).scalars()
        return (self._database.decode(Event, stored) for stored in rows)

    def _latest(
        self, table: Table, rollout_id: str, count: int | None, *conditions: ColumnElement[bool]
    ) -> Sequence[Row[Any]]:
        """Return that many of the rollout's latest rows, or all of them, oldest first."""
        (key,) = table.primary_key
        query = select(table).where(self._within(table, rollout_id), *conditions)
        return self._run(query.order_by(key.desc()).limit(count)).all()[::-1]

    def _within(self, table: Table, rollout_id: str | None) -> ColumnElement[bool]:
        return true() if rollout_id is None else table.c.rollout_id == self._rollout(rollout_id).rollout_id

    def _rollout(self, rollout_id: str) -> Row[Any]:
        row = self._run(select(schema.rollouts).where(schema.rollouts.c.rollout_id == rollout_id)).first()
        if row is None:
            latest = ", ".join(self.rollouts()[-5:]) or "none"
            raise RobomemError(f"no rollout '{rollout_id}' in {self._database.path}; the latest: {latest}")
        return row

    def _event(self, event_id: str) -> Row[Any]:
        row = self._run(select(schema.events).where(schema.events.c.event_id == event_id)).first()
        if row is None:
            raise RobomemError(f"no event '{event_id}' in {self._database.path}; `memory export` lists them")
        return row

    def _fact(self, fact_id: str) -> Row[Any]:
        sequence = int(fact_id[1:]) if re.fullmatch(r"f[1-9][0-9]{0,17}", fact_id) else 0
        row = self._run(select(schema.facts).where(schema.facts.c.sequence == sequence)).first()
        if row is None:
            raise RobomemError(
                f"no fact '{fact_id}' in {self._database.path}; `memory facts --all` lists them"
            )
        return row

    def _to_fact(self, row: Row[Any], position: int | None = None) -> Fact:
        fact = self._database.decode(Fact, row.record)
        if row.ended_at is None or (position is not None and row.ended_at > position):
            return fact
        return fact.but(**{field: getattr(row, field) for field in Ending._fields})
