"""How each shape is gripped from above."""

from dataclasses import dataclass

from robomem.perception.geometry import WALL_M
from robomem.records import Entity

_LOWEST_M = 0.012  # keeps the fingertips off what a flat thing lies on


@dataclass(frozen=True)
class Grasp:
    width_m: float  # of what the fingers close on
    opening_m: float
    height_m: float  # of the tool over the entity's underside
    offset_m: float  # of the entity's middle from the tool, along the fingers' travel


def grasp_of(entity: Entity) -> Grasp | None:
    if entity.pointed:
        return _pointed_grasp(entity)
    width, height = sum(entity.size[:2]) / 2, entity.size[2]
    match entity.shape:
        case "block":
            return Grasp(width, width + 0.018, height - min(0.012, height / 2), 0.0)
        case "cup" if entity.knob:
            return Grasp(entity.knob[0], entity.knob[0] + 0.022, height - entity.knob[1] + _LOWEST_M, 0.0)
        case "cup":
            return Grasp(width, width + 0.02, height - 0.018, 0.0)
        case "bowl":
            return Grasp(WALL_M, WALL_M + 0.02, height - 0.011, entity.radius_m - WALL_M / 2)
    return None


def _pointed_grasp(entity: Entity) -> Grasp:
    """Across its narrow side, or by the rim of its long one."""
    width, height = entity.size[1:]
    if entity.is_container:
        return Grasp(WALL_M, WALL_M + 0.024, max(height - 0.014, _LOWEST_M), (width - WALL_M) / 2)
    return Grasp(width, width + 0.022, max(height - 0.018, height / 2, _LOWEST_M), 0.0)
