"""What a live stack keeps beside the ledger: its task, its entities, and how fresh its evidence is."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from sqlalchemy import Table, delete, insert, select, update

from robomem.memory import schema
from robomem.memory.database import Database
from robomem.records import Entity, Task

_CHANGES = "changes"


class Present:
    """Works inside the caller's transaction, and caches: after a rollback, make a new one."""

    def __init__(self, database: Database) -> None:
        self._decode = database.decode
        self._run = database.connection.execute

    @cached_property
    def task(self) -> Task | None:
        """That of the rollout opened last."""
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

    def save_entities(self, entities: Iterable[Entity]) -> None:
        changed = {e.entity_id: e for e in entities if e != self.entities.get(e.entity_id)}
        if changed:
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

    def _count_change(self) -> None:
        self.changes += 1
        self._upsert(schema.counters, [{"name": _CHANGES, "value": self.changes}])

    def _upsert(self, table: Table, rows: Sequence[Mapping[str, object]]) -> None:
        self._run(insert(table).prefix_with("OR REPLACE"), rows)


def _outline(task: Task) -> Task:
    subgoals = tuple(subgoal.but(skills=(), skills_done=0) for subgoal in task.subgoals)
    return task.but(subgoals=subgoals, attempt=None, epoch=0)
