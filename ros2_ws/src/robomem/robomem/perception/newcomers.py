"""Detections that match no entity. One that keeps still, on something, becomes an entity."""

import itertools
import math
import re
from collections.abc import Collection, Container, Sequence

from robomem.perception.detection import Detection
from robomem.perception.geometry import outside_by, supports_under, surface_z
from robomem.records import Entity

# Height over width. Anything else is in the air, or a part of something larger.
_PROPORTIONS = {
    "block": (0.6, 1.5),
    "bowl": (0.15, 0.7),
    "tray": (0.02, 0.15),
    "cup": (0.8, 1.8),
    "button": (0.3, 1.0),
    "card": (0.05, 0.3),
    "bin": (0.3, 3.0),
    "target": (0.02, 0.2),
}
_STILL_M = 0.008


class Newcomers:
    def __init__(self) -> None:
        self._since_ns: dict[Detection, int] = {}

    def __bool__(self) -> bool:
        return bool(self._since_ns)

    def update(self, detections: Sequence[Detection], now_ns: int) -> None:
        before, self._since_ns = self._since_ns, {}
        for new in detections:
            same = (
                ns
                for old, ns in before.items()
                if old.shape == new.shape and math.dist(old.top, new.top) < _STILL_M
            )
            self._since_ns[new] = next(same, now_ns)

    def still_since(self, stamp_ns: int) -> list[Detection]:
        """Lowest first, so that a support is known before what it carries."""
        still = [detection for detection, since_ns in self._since_ns.items() if since_ns <= stamp_ns]
        return sorted(
            still,
            key=lambda detection: (
                detection.shape not in ("tray", "bowl", "bin", "target"),
                detection.top[2],
            ),
        )

    def remove(self, detection: Detection) -> None:
        del self._since_ns[detection]


def as_entity(detection: Detection, known: Collection[Entity], table_z_m: float) -> Entity | None:
    """The detection with the next free id, unless its height over its support does not suit its shape."""
    entity = standing_as(detection, known, table_z_m)
    low, high = _PROPORTIONS[entity.shape]
    if not low < entity.size[2] / max(detection.size_m) < high:
        return None
    if any(_is_part_of(other, detection) for other in known):
        return None
    return entity.but(entity_id=free_id(entity.shape, {other.entity_id for other in known}))


def _is_part_of(entity: Entity, detection: Detection) -> bool:
    """Two solid things cannot be in one place; one that is half hidden may be read as two smaller ones."""
    solid = entity.state in ("visible", "hidden") and not entity.is_container
    if detection.shape == "card":  # what lies flat around a thing is its plate, or light on the table
        return solid and math.dist(entity.position[:2], detection.top[:2]) < min(detection.size_m) / 4
    level = abs(detection.top[2] - entity.top_m) < _STILL_M
    return bool(
        solid and level and entity.color == detection.color and outside_by(entity, detection.top[:2]) < 0
    )


def free_id(name: str, taken: Container[str]) -> str:
    stem = re.sub(r"\W+", "_", name.lower()).strip("_") or "object"
    return next(entity_id for n in itertools.count(1) if (entity_id := f"{stem}_{n}") not in taken)


def standing_as(detection: Detection, known: Collection[Entity], table_z_m: float) -> Entity:
    """The detection with no id, reaching down to what is under it."""
    x, y, top_z = detection.top.tolist()
    present = [entity for entity in known if entity.state in ("visible", "hidden")]
    if detection.shape in ("cup", "target"):  # a block in the same place is under the one, and on the other
        present = [entity for entity in present if entity.shape != "block"]
    surfaces = map(surface_z, supports_under(detection.top[:2], max(detection.size_m) / 2, present))
    bottom_z = next((z for z in surfaces if z < top_z - 0.004), table_z_m)
    return Entity(
        entity_id="",
        shape=detection.shape or "",
        color=detection.color,
        position=(x, y, bottom_z),
        size=(*detection.size_m, top_z - bottom_z),
        yaw=detection.yaw,
        knob=detection.knob,
        floor_m=max(top_z - bottom_z - detection.depth_m, 0.0) if detection.depth_m else 0.0,
    )
