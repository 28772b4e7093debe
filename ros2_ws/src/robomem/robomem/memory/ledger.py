"""Appends events, and stores the facts that each one makes and ends."""

from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import bindparam, func, insert, select, update

from robomem.errors import RefusedError
from robomem.memory.database import Database
from robomem.memory.graph import FactGraph
from robomem.memory.nesting import refuse_deep_nesting
from robomem.memory.projector import AppliedEvent, Changes, project
from robomem.memory.schema import events, facts, rollouts
from robomem.memory.timeline import TimelineWriter
from robomem.memory.world_model import WorldModel
from robomem.records import GOALS_SET, Event, Fact
from robomem.records.past import THING_RETIRED, THINGS_MERGED

# Built once, since building a statement costs more than running it.
_FIND_EVENT = select(events.c.record).where(events.c.event_id == bindparam("event_id"))
_ADD_EVENT = insert(events)
_ADD_FACT = insert(facts)
_END_FACT = update(facts).where(facts.c.sequence == bindparam("ended"))


@dataclass
class Head:
    """The state of a rollout that its next event builds on: its active facts and its last timestamp."""

    graph: FactGraph
    timestamp_ns: int


class Ledger:
    """Appends events and stores their facts.

    It works inside the caller's transaction and keeps caches, so make a new one after a rollback.
    """

    def __init__(self, database: Database) -> None:
        self._timeline = TimelineWriter(database)
        self._database = database
        self._run = database.connection.execute
        self._heads: dict[str, Head] = {}

    @cached_property
    def position(self) -> int:
        return self._run(select(func.max(events.c.position))).scalar() or 0

    @cached_property
    def _sequence(self) -> int:
        return self._run(select(func.max(facts.c.sequence))).scalar() or 0

    @cached_property
    def retired_ids(self) -> frozenset[str]:
        return WorldModel(self._database).retired

    def find(self, event_id: str) -> Event | None:
        stored = self._run(_FIND_EVENT, {"event_id": event_id}).scalar()
        return None if stored is None else self._database.decode(Event, stored)

    def head(self, rollout_id: str) -> Head:
        """Return a rollout's present state, and register the rollout if it is new."""
        if rollout_id not in self._heads:
            self._heads[rollout_id] = self._load(rollout_id)
        return self._heads[rollout_id]

    def forget_heads(self) -> None:
        """Free the cached rollouts. Any of them is read again when it is needed."""
        self._heads.clear()

    def append(self, event: Event, wall_ns: int | None, gate: str | None = None) -> bool:
        """Store an event with the facts that it makes and ends.

        Return False if it is in the ledger already.
        """
        if known := self.find(event.event_id):
            if known != event:
                raise RefusedError(f"event id '{event.event_id}' is taken by an event with another payload")
            return False
        head = self.head(event.trajectory_id)
        if event.timestamp_ns < head.timestamp_ns:
            raise RefusedError(
                f"event '{event.event_id}' is out of order: its timestamp {event.timestamp_ns} is older than "
                f"{head.timestamp_ns}, the last of rollout '{event.trajectory_id}'"
            )
        refuse_deep_nesting(head.graph, event)
        changes = project(head.graph, event, self._sequence)
        head.timestamp_ns = event.timestamp_ns
        self.position += 1
        self._sequence += len(changes.made)
        self._store(event, wall_ns, gate, changes)
        self._timeline.store(AppliedEvent(self.position, wall_ns, event, head.graph, changes))
        if event.event_type in (THING_RETIRED, THINGS_MERGED):
            self.retired_ids = WorldModel(self._database).retired
        return True

    def _store(self, event: Event, wall_ns: int | None, gate: str | None, changes: Changes) -> None:
        position, rollout_id = self.position, event.trajectory_id
        row = {"position": position, "event_id": event.event_id, "rollout_id": rollout_id, "gate": gate}
        self._run(_ADD_EVENT, {**row, "wall_ns": wall_ns, "record": event.model_dump_json()})
        if changes.made:
            made = {"rollout_id": rollout_id, "made_at": position}
            rows = [{**made, "sequence": f.sequence, "record": f.model_dump_json()} for f in changes.made]
            self._run(_ADD_FACT, rows)
        if changes.ended:
            rows = [{"ended": f.sequence, "ended_at": position, **end._asdict()} for f, end in changes.ended]
            self._run(_END_FACT, rows)
        if event.event_type == GOALS_SET:
            self._run(update(rollouts).where(rollouts.c.rollout_id == rollout_id).values(goals_at=position))

    def _load(self, rollout_id: str) -> Head:
        decode = self._database.decode
        rollout = self._run(select(rollouts.c.goals_at).where(rollouts.c.rollout_id == rollout_id)).first()
        if rollout is None:
            self._run(insert(rollouts), {"rollout_id": rollout_id})
            return Head(FactGraph(), 0)
        own_events = select(events.c.record).where(events.c.rollout_id == rollout_id)
        last = self._run(own_events.order_by(events.c.position.desc()).limit(1)).scalar()
        goals_set = self._run(own_events.where(events.c.position == (rollout.goals_at or 0))).scalar()
        active = select(facts.c.record).where(facts.c.rollout_id == rollout_id, facts.c.ended_at.is_(None))
        graph = FactGraph(
            (decode(Fact, stored) for stored in self._run(active.order_by(facts.c.sequence)).scalars().all()),
            decode(Event, goals_set).goals if goals_set else (),
        )
        return Head(graph, decode(Event, last).timestamp_ns if last else 0)
