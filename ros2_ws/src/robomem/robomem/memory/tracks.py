"""Stores each thing's path over time, for reports. No fact rests on it."""

import math
from collections.abc import Iterable

from sqlalchemy import insert

from robomem.memory import schema
from robomem.memory.database import Database
from robomem.records import Entity

_CHANGE_M = 0.005
_A_FRAME_NS = 20_000_000
_ADD = insert(schema.tracks)


class TrackLog:
    """Stores a sample of a thing whenever it has moved or changed.

    It works inside the caller's transaction and keeps caches, so make a new one after a rollback.
    """

    def __init__(self, database: Database) -> None:
        self._run = database.connection.execute
        self._last: dict[str, Entity] = {}

    def begin(self, rollout_id: str, entities: Iterable[Entity]) -> None:
        """Store how things stand as a rollout begins."""
        self._last = {entity.entity_id: entity for entity in entities if entity.state != "gone"}
        self._store(rollout_id, [(0, entity) for entity in self._last.values()])

    def add(self, rollout_id: str, entities: Iterable[Entity], now_ns: int) -> None:
        """Store the entities that have changed. One thing may come several times, oldest first."""
        changed, until_ns = [], dict[str, int]()
        for entity in entities:
            if _differs(entity, last := self._last.get(entity.entity_id)):
                self._last[entity.entity_id] = entity
                stamp_ns = max(_since_ns(entity, last, now_ns), until_ns.get(entity.entity_id, 0))
                changed.append((stamp_ns, entity))
                until_ns[entity.entity_id] = stamp_ns
        self._store(rollout_id, changed)

    def _store(self, rollout_id: str, samples: list[tuple[int, Entity]]) -> None:
        if samples:
            rows = [{"rollout_id": rollout_id, "stamp_ns": at, "record": _record(e)} for at, e in samples]
            self._run(_ADD, rows)


def _differs(entity: Entity, last: Entity | None) -> bool:
    if last is None or last.state != entity.state:
        return True
    return max(math.dist(entity.position, last.position), math.dist(entity.size, last.size)) > _CHANGE_M


def _since_ns(entity: Entity, last: Entity | None, now_ns: int) -> int:
    """Return when the entity's present state began. A hidden thing is reported late, so it is backdated."""
    if entity.state == "visible":
        return entity.seen_ns
    return min(entity.seen_ns + _A_FRAME_NS, now_ns) if last and last.state == "visible" else now_ns


def _record(entity: Entity) -> str:
    kept = {"entity_id", "shape", "state", "position", "size", "yaw", "circular"}
    return entity.but(circular=entity.is_round).model_dump_json(include=kept)
