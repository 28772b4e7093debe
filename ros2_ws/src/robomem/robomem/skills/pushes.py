"""A straight push with the fingers shut: where it starts and ends, and where that leaves the thing."""

import math

import numpy as np

from robomem.geometry import turned
from robomem.records import Entity, Vector
from robomem.robot.transforms import Array
from robomem.skills.grasp_scene import (
    PALM_HALF_M,
    PALM_UP_M,
    TIGHTEST_M,
    GraspScene,
    GroundingError,
    Reach,
    bearing,
    yaws,
)
from robomem.skills.grasps import FINGER_HALF_M
from robomem.volumes import outline

_RUN_UP_M = 0.012
_SHORTEST_M = 0.005
_TIP_UP_M = 0.004  # a low push topples nothing


def push(scene: GraspScene, entity: Entity | None, contact: Vector, goal: Vector) -> tuple[Reach, Vector]:
    """The tool's start and end, so that the point of contact, with its entity if any, arrives at the goal."""
    shift = np.subtract(goal[:2], contact[:2])
    if (length_m := math.hypot(*shift)) < _SHORTEST_M:
        raise GroundingError("the push would end where it begins")
    direction = shift / length_m
    middle = np.array((entity.position if entity else contact)[:2])
    touching = middle - direction * (standoff_m(entity, direction) if entity else FINGER_HALF_M)
    start, end = touching - direction * _RUN_UP_M, touching + shift
    floor_z = entity.position[2] if entity else max(contact[2], scene.table_z_m)
    z = floor_z + scene.robot.gripper.fingertip_m + _TIP_UP_M
    (yaw,) = yaws(start, bearing(direction), 1)
    others = [other for other in scene.standing if other is not entity]
    if scene.hand_clearance(start[None], yaw, z, 0.0, others)[0] < TIGHTEST_M:
        raise GroundingError(
            f"there is no room for the fingers behind the {entity.label if entity else 'point'}"
        )
    return Reach([*start.tolist(), z], yaw, 0.0), (float(end[0]), float(end[1]), z)


def standoff_m(entity: Entity, direction: Array) -> float:
    """From the tool to the middle of an entity that it is pushing. The palm meets a tall one first."""
    behind_m = float((turned(outline(entity), entity.yaw) @ -direction).max())
    return behind_m + (PALM_HALF_M[0] if entity.size[2] > PALM_UP_M + _TIP_UP_M else FINGER_HALF_M)
