"""What a motion planner is to keep clear of: the table, the remembered entities, and the one in the hand."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from robomem.config import Box
from robomem.drawers import parts_of
from robomem.records import ARM, Entity, MemoryState, Vector
from robomem.robot.transforms import Array, transform, vector

_TABLE_THICK_M = 0.04
_TABLE_SUNK_M = 0.01  # so that neither the robot's base nor fingers at a flat thing count as hitting it
_HAND_REACH_M = 0.12  # of an open hand, sideways from the tool
_GRIPPED_M = 0.01  # a thing is held at least this far below its top
_TOUCH_M = 0.01


@dataclass(frozen=True, eq=False)
class CollisionShape:
    """A box, or a cylinder about z whose diameter is the box's first side."""

    centre: Array  # 4x4
    size: Vector
    round: bool = False

    def reaches(self, point: Array) -> bool:
        offset = self.centre[:3, :3].T @ (point - self.centre[:3, 3])
        return bool((np.abs(offset) < np.array(self.size) / 2 + _TOUCH_M).all())


@dataclass(frozen=True)
class Obstacles:
    standing: tuple[CollisionShape, ...]  # in the base frame; the first is the table
    held: CollisionShape | None = None  # in the tool's frame


def all_obstacles(workspace: Box, state: MemoryState | None, tool: Array) -> Obstacles:
    """Return all that a free motion must avoid.

    A thing that the tool is in now is left out, such as one whose pick is not yet verified, since no path
    could start there.
    """
    standing, held = _entities(state)
    apart = [solid for solid in map(_solid, standing) if not solid.reaches(tool)]
    return Obstacles((_table(workspace), *apart), _in_hand(held) if held else None)


def obstacles_beside(workspace: Box, state: MemoryState | None, start: Array, end: Array) -> Obstacles:
    """Return the obstacles for a line on which the hand is meant to touch things.

    Those near the line are left out, as grounding has checked them.
    """
    line = np.linspace(start[:2], end[:2], 20)
    far = [
        entity
        for entity in _entities(state)[0]
        if np.hypot(*(line - entity.position[:2]).T).min() > _HAND_REACH_M + np.hypot(*entity.size[:2]) / 2
    ]
    return Obstacles((_table(workspace), *map(_solid, far)))


def _entities(state: MemoryState | None) -> tuple[list[Entity], Entity | None]:
    """Return the entities that stand in the scene, and the one in the hand. Its contents are in neither."""
    if state is None:
        return [], None
    carried = [ARM]
    for carrier in carried:
        carried += {
            belief.subject
            for belief in state.beliefs
            if belief.predicate in ("held_by", "inside", "on") and belief.object == carrier
        }.difference(carried)
    known = {e.entity_id: e for e in state.entities if e.state != "gone" and min(e.size) > 0}
    held = known.get(carried[1]) if carried[1:] else None
    return [part for name, e in known.items() if name not in carried for part in parts_of(e)], held


def _table(workspace: Box) -> CollisionShape:
    low, high = np.array(workspace.min), np.array(workspace.max)
    centre = [*(low + high)[:2] / 2, low[2] - _TABLE_SUNK_M - _TABLE_THICK_M / 2]
    return CollisionShape(transform(centre, np.eye(3)), vector([*(high - low)[:2], _TABLE_THICK_M]))


def _solid(entity: Entity) -> CollisionShape:
    x, y, z = entity.position
    turn = Rotation.from_euler("z", entity.yaw).as_matrix()
    size = (2 * entity.radius_m, 2 * entity.radius_m, entity.size[2]) if entity.is_round else entity.size
    return CollisionShape(transform((x, y, z + size[2] / 2), turn), size, entity.is_round)


def _in_hand(entity: Entity) -> CollisionShape:
    """Return a box around a held thing, however it is held.

    A container may hang by its rim to either side.
    """
    length, width = max(entity.size[:2]), min(entity.size[:2])
    hanging_m = max(entity.size[2] - _GRIPPED_M, _GRIPPED_M)
    size = (length, 2 * width if entity.is_container else width, hanging_m)
    return CollisionShape(transform((0, 0, hanging_m / 2), np.eye(3)), size)
