"""What a live stack keeps beside the ledger: its task, its entities, and how fresh its evidence is."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from sqlalchemy import Table, delete, func, insert, select, update

from robomem.memory import schema
from robomem.memory.database import Database
from robomem.records import SECOND_NS, Entity, Task

_CHANGES = "changes"
SUPERSEDED = "superseded_rollouts"  # the facts of the tasks before this position are no longer beliefs
_BLIND_NS = 120 * SECOND_NS  # the observer reports at least twice a minute while it sees a thing


class LiveState:
    """Stores the current task, the entities and their sightings.

    It works inside the caller's transaction and keeps caches, so make a new one after a rollback.
    """

    def __init__(self, database: Database) -> None:
        self._decode = database.decode
        self._run = database.connection.execute

    @cached_property
    def task(self) -> Task | None:
        """The task of the rollout that was opened last."""
        column = schema.rollouts.c
        last = select(column.task).where(column.task.is_not(None)).order_by(column.position.desc()).limit(1)
        stored = self._run(last).scalar()
        return None if stored is None else self._decode(Task, stored)

    @cached_property
    def entities(self) -> dict[str, Entity]:
        rows = self._run(select(schema.entities)).all()
        return {row.entity_id: self._decode(Entity, row.record) for row in rows}

    @cached_property
    def placed_ns(self) -> dict[str, int]:
        """By entity, the stamp of the newest evidence of its placement."""
        return {row.entity_id: row.stamp_ns for row in self._run(select(schema.placement_evidence))}

    @cached_property
    def changes(self) -> int:
        """How often the task or the entities have changed."""
        column = schema.counters.c
        return self._run(select(column.value).where(column.name == _CHANGES)).scalar() or 0

    def save_task(self, task: Task, ledger_position: int) -> None:
        if task != self.task:
            if (outline := _outline(task)) != (self.task and _outline(self.task)):
                row = {"rollout_id": task.rollout_id, "made_at": ledger_position}
                self._run(insert(schema.queues), {**row, "record": outline.model_dump_json()})
            own_row = update(schema.rollouts).where(schema.rollouts.c.rollout_id == task.rollout_id)
            self._run(own_row, {"task": task.model_dump_json()})
            self.task = task
            self._count_change()

    def supersede_earlier_tasks(self) -> None:
        """Mark the facts of all earlier tasks as past, so that only the last rollout holds beliefs."""
        last = self._run(select(func.max(schema.rollouts.c.position))).scalar()
        self._upsert(schema.counters, [{"name": SUPERSEDED, "value": last}])

    def save_entities(self, entities: Iterable[Entity], now_ns: int, wall_ns: int) -> None:
        latest = {entity.entity_id: entity for entity in entities}
        changed = {name: entity for name, entity in latest.items() if entity != self.entities.get(name)}
        if changed:
            self._note_sightings(changed.values(), now_ns, wall_ns)
            rows = [{"entity_id": name, "record": e.model_dump_json()} for name, e in changed.items()]
            self._upsert(schema.entities, rows)
            self.entities.update(changed)
            self._count_change()

    def note_placements(self, entity_ids: Iterable[str], stamp_ns: int) -> None:
        newer = {name: stamp_ns for name in entity_ids if stamp_ns > self.placed_ns.get(name, 0)}
        if newer:
            self._upsert(schema.placement_evidence, [{"entity_id": e, "stamp_ns": stamp_ns} for e in newer])
            self.placed_ns.update(newer)

    def forget_placements(self) -> None:
        self._run(delete(schema.placement_evidence))
        self.placed_ns = {}

    def _note_sightings(self, entities: Iterable[Entity], now_ns: int, wall_ns: int) -> None:
        """Keep the wall time of each new sighting, as the stack's own clock may start anew."""
        known = {row.entity_id: row.wall_ns for row in self._run(select(schema.sightings))}
        rows = []
        for entity in entities:
            before = self.entities.get(entity.entity_id)
            if entity.seen_ns and not (before and before.seen_ns == entity.seen_ns):
                age_ns = 0 if entity.state == "visible" else max(now_ns - entity.seen_ns, 0)
                seen_ns = max(wall_ns - age_ns, min(known.get(entity.entity_id, 0), wall_ns))
                rows.append({"entity_id": entity.entity_id, "wall_ns": seen_ns})
        if rows:
            self._upsert(schema.sightings, rows)
            if wall_ns - (last_ns := max(known.values(), default=wall_ns)) > _BLIND_NS:
                self._upsert(schema.blind_spells, [{"since_ns": last_ns, "until_ns": wall_ns}])

    def _count_change(self) -> None:
        self.changes += 1
        self._upsert(schema.counters, [{"name": _CHANGES, "value": self.changes}])

    def _upsert(self, table: Table, rows: Sequence[Mapping[str, object]]) -> None:
        self._run(insert(table).prefix_with("OR REPLACE"), rows)


def _outline(task: Task) -> Task:
    subgoals = tuple(subgoal.but(skills=(), skills_done=0) for subgoal in task.subgoals)
    return task.but(subgoals=subgoals, attempt=None, epoch=0)
