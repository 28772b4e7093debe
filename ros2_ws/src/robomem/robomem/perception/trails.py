"""Collects the positions that things pass through, between two writes to the memory."""

import math
from collections.abc import Iterable, Sequence

from robomem.records import Entity

_STEP_M = 0.01
_MOST_SAMPLES = 200


class TrailBuffer:
    """Samples each entity whenever it has moved or its state has changed."""

    def __init__(self) -> None:
        self._samples: list[Entity] = []
        self._last: dict[str, Entity] = {}

    @property
    def is_due(self) -> bool:
        """Whether to store the samples now. A thing that is gone is urgent, as storing stamps it."""
        return len(self._samples) >= _MOST_SAMPLES or any(each.state == "gone" for each in self._samples)

    def add(self, entities: Iterable[Entity], stamp_ns: int) -> None:
        last, self._last = self._last, {}
        for entity in entities:
            before = last.get(entity.entity_id)
            is_news = before is None or before.state != entity.state
            if entity.state != "visible":
                self._samples += [entity] if before and is_news else []
            elif not before or is_news or math.dist(before.position, entity.position) > _STEP_M:
                is_news = True
                self._samples.append(entity.but(seen_ns=stamp_ns))  # a carried one moves unseen
            self._last[entity.entity_id] = entity if is_news else before or entity

    def take(self, entities: Sequence[Entity]) -> tuple[Entity, ...]:
        """Return the samples of these entities, oldest first, and empty the buffer."""
        samples, self._samples, tracked = self._samples, [], {entity.entity_id for entity in entities}
        return tuple(sample for sample in samples if sample.entity_id in tracked)
