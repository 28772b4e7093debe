"""Collects where things were on their way, until the memory is next written to."""

import math
from collections.abc import Iterable, Sequence

from robomem.records import Entity, Vector

_STEP_M = 0.01
_MOST_SAMPLES = 200


class Trails:
    def __init__(self) -> None:
        self._samples: list[Entity] = []
        self._last: dict[str, Vector] = {}

    @property
    def is_full(self) -> bool:
        return len(self._samples) >= _MOST_SAMPLES

    def add(self, entities: Iterable[Entity], stamp_ns: int) -> None:
        last, self._last = self._last, {}
        for entity in (entity for entity in entities if entity.state == "visible"):
            position = last.get(entity.entity_id)
            if position is None or math.dist(position, entity.position) > _STEP_M:
                self._samples.append(entity.but(seen_ns=stamp_ns))  # a carried one moves unseen
                position = entity.position
            self._last[entity.entity_id] = position

    def take(self, entities: Sequence[Entity]) -> tuple[Entity, ...]:
        """Return the samples of those entities, oldest first, and forget all."""
        samples, self._samples, tracked = self._samples, [], {entity.entity_id for entity in entities}
        return tuple(sample for sample in samples if sample.entity_id in tracked)
