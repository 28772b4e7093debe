"""Replays the ledger from nothing, and reports where the database differs from the result."""

from collections.abc import Iterator

from sqlalchemy import bindparam, func, select

from robomem.errors import RobomemError
from robomem.memory.database import Database
from robomem.memory.graph import FactGraph
from robomem.memory.migration import is_outdated
from robomem.memory.places import PlaceProjector
from robomem.memory.projector import AppliedEvent, Ending
from robomem.memory.replay import replay
from robomem.memory.schema import event_index, facts, frames, places, rollouts
from robomem.memory.timeline import index_entries
from robomem.memory.world_model import WorldModel
from robomem.records import GOALS_SET, Fact

_FIND_FACT = select(facts).where(facts.c.sequence == bindparam("sequence"))
_FIND_PLACE = select(places).where(places.c.sequence == bindparam("sequence"))
_FIND_FRAME = select(frames.c.frame_id).where(frames.c.frame_id == bindparam("frame_id"))


class Audit:
    """Compares a database with a replay of its ledger.

    It holds only the active facts, so any length will do.
    """

    def __init__(self, database: Database) -> None:
        self._database, self._has_timeline = database, not is_outdated(database)
        self._run = database.connection.execute
        self._graphs: dict[str, FactGraph] = {}
        self._timestamps_ns: dict[str, int] = {}
        self._goals_at: dict[str, int] = {}
        self._made_at: dict[int, int] = {}
        self._places = PlaceProjector(lambda _: None, 0)
        self._sequence = self._indexed = 0

    def differences(self) -> Iterator[str]:
        verdicts = self._database.connection.exec_driver_sql("PRAGMA integrity_check").scalars().all()
        if verdicts != ["ok"]:
            yield from (f"the file is damaged: {verdict}" for verdict in verdicts)
            return
        try:
            yield from self._replay()
            yield from self._compare_outcome()
        except RobomemError as error:
            yield f"the replay stopped: {error}"

    def _replay(self) -> Iterator[str]:
        position, dropped = 0, WorldModel(self._database).dropped_frames() if self._has_timeline else set()
        for row, applied in replay(self._database):
            event = applied.event
            if row.position != position + 1:
                yield f"the ledger lacks {row.position - position - 1} before event '{event.event_id}'"
            if (row.event_id, row.rollout_id) != (event.event_id, event.trajectory_id):
                yield f"event '{event.event_id}' is filed under another id or rollout"
            for frame_id in event.evidence_refs if row.gate else ():
                if not (frame_id in dropped or self._run(_FIND_FRAME, {"frame_id": frame_id}).first()):
                    yield f"frame '{frame_id}', cited by event '{event.event_id}', is gone"
            position = row.position
            yield from self._compare_facts(applied)
            yield from self._compare_timeline(applied) if self._has_timeline else ()

    def _compare_timeline(self, applied: AppliedEvent) -> Iterator[str]:
        event_id = applied.event.event_id
        for place in self._places.project(applied):
            if self._run(_FIND_PLACE, {"sequence": place.sequence}).first() != place:
                yield f"the history of '{place.entity_id}' differs from the ledger at event '{event_id}'"
        for entry in index_entries(applied):
            self._indexed += 1
            if not self._run(select(event_index).filter_by(**entry)).first():
                yield f"event '{event_id}' is missing from the index"

    def _compare_facts(self, applied: AppliedEvent) -> Iterator[str]:
        position, _, event, graph, changes = applied
        rollout_id = event.trajectory_id
        self._graphs[rollout_id] = graph
        if event.timestamp_ns < self._timestamps_ns.get(rollout_id, 0):
            yield f"event '{event.event_id}' is older than the one before it"
        self._timestamps_ns[rollout_id] = event.timestamp_ns
        if event.event_type == GOALS_SET:
            self._goals_at[rollout_id] = position
        self._sequence += len(changes.made)
        self._made_at.update((fact.sequence, position) for fact in changes.made)
        for fact, ending in changes.ended:
            yield from self._compare(fact, position, ending)

    def _compare_outcome(self) -> Iterator[str]:
        goals_at = {row.rollout_id: row.goals_at for row in self._run(select(rollouts))}
        for rollout_id, graph in self._graphs.items():
            if rollout_id not in goals_at:
                yield f"rollout '{rollout_id}' is not listed"
            elif goals_at[rollout_id] != self._goals_at.get(rollout_id):
                yield f"rollout '{rollout_id}' has other goals than the ledger gives"
            for fact in graph:
                yield from self._compare(fact, None, None)
        if extra := self._run(select(func.count()).where(facts.c.sequence > self._sequence)).scalar():
            yield f"the ledger accounts for no fact after f{self._sequence}, yet the database has {extra}"
        row_counts = ((places, self._places.sequence), (event_index, self._indexed))
        for table, expected in row_counts if self._has_timeline else ():
            if (count := self._run(select(func.count()).select_from(table)).scalar_one()) > expected:
                yield f"the table '{table.name}' has {count} rows, where the ledger gives {expected}"

    def _compare(self, fact: Fact, ended_at: int | None, ending: Ending | None) -> Iterator[str]:
        name = f"{fact.fact_id} {fact.proposition}"
        made_at = self._made_at.pop(fact.sequence)
        row = self._run(_FIND_FACT, {"sequence": fact.sequence}).first()
        if row is None:
            yield f"{name} is missing"
            return
        stored = {**row._asdict(), **dict(self._database.decode(Fact, row.record))}
        stored.update({field: getattr(row, field) for field in Ending._fields})
        replayed = {**dict(fact), "rollout_id": fact.trajectory_id, "made_at": made_at, "ended_at": ended_at}
        replayed.update(ending._asdict() if ending else dict.fromkeys(Ending._fields))
        for field, value in replayed.items():
            if stored[field] != value:
                yield f"{name} has {field} {stored[field]!r}, where the ledger gives {value!r}"
                return
