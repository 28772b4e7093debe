"""The scene as grounding sees it, and the room that the hand has there."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from robomem.config import RobotConfig
from robomem.errors import RobomemError
from robomem.geometry import WALL_M, outside_by, turned
from robomem.records import Entity
from robomem.robot.body import Posture
from robomem.robot.kinematics import Kinematics
from robomem.robot.transforms import Array
from robomem.skills.grasps import FINGER_HALF_M, to_middle
from robomem.volumes import clear_by

ROOMY_M = 0.014  # clearance beyond which more is no better
TIGHTEST_M = -0.002  # fingers nudge a light thing aside by this much
BLIND_HEIGHT_M = 0.015  # of the tool over a surface, for a thing whose size is not known
# A stout finger, as a Panda's: how thick it is at its tip, and from some way up.
_FINGER_THICK_M = 0.016
_KNUCKLE_THICK_M, _KNUCKLE_UP_M = 0.027, 0.03


class GroundingError(RobomemError):
    """The skill cannot be done in the scene as it is."""


class Reach(NamedTuple):
    """Where the tool goes, pointing down, and how far the fingers are open there."""

    position: Sequence[float]
    yaw: float
    opening_m: float


@dataclass(frozen=True)
class GraspScene:
    """All that grounding needs to choose a skill's poses: the things, their points, and the robot."""

    robot: RobotConfig
    standing: Sequence[
        Entity
    ]  # all that is in the scene and not in the hand; what is not understood has no id
    points: Mapping[str, Array]  # the surface (3, n) of each that has an id
    held: Entity | None
    posture: Posture
    table_z_m: float
    kinematics: Kinematics

    @property
    def load(self) -> Array:
        """The offset from the tool to the middle of the held thing's underside, with the tool pointing down.

        x is along the tool's yaw, and z is up.
        """
        assert self.held
        tool = self.posture.tool_to_base
        return np.asarray((self.held.position - tool[:3, 3]) @ tool[:3, :3] * (1, -1, -1))

    def reach_around(self, middle: Sequence[float], yaw: float, opening_m: float) -> Reach:
        """Return the reach that has this point halfway between the open fingers."""
        x, y = (middle[:2] - to_middle(self.robot.gripper, opening_m, yaw)).tolist()
        return Reach([x, y, middle[2]], yaw, opening_m)

    def find(self, entity_id: str) -> Entity:
        for entity in self.standing:
            if entity.entity_id == entity_id:
                return entity
        raise GroundingError(f"{entity_id} is not on the table")

    def hand_clearance(
        self,
        tools: Array,
        yaw: float,
        z: float,
        opening_m: float,
        others: Sequence[Entity],
        within: Entity | None = None,
    ) -> Array:
        """Return, for each place of the tool (n, 2), the least distance from the hand to anything else.

        What reaches below the rim of `within` must be inside its wall, and not astride it.
        """
        gripper, inner = self.robot.gripper, opening_m / 2
        middle, (palm_x, palm_y) = to_middle(gripper, opening_m, 0.0), gripper.palm_m
        tips = (inner, inner + _FINGER_THICK_M / 2, inner + _FINGER_THICK_M)
        parts = (
            (0.0, middle + _mirrored(FINGER_HALF_M, tips)),
            (_KNUCKLE_UP_M, middle + _mirrored(FINGER_HALF_M, (inner + _KNUCKLE_THICK_M,))),
            (gripper.finger_length_m, _mirrored(palm_x / 2, np.linspace(0, palm_y / 2, 5).tolist())),
        )
        clearance = np.full(len(tools), np.inf)
        for up_m, part in parts:
            points = tools[:, None] + turned(part, yaw)
            for other in others:
                if other.top_m > z - gripper.fingertip_m + up_m:
                    room = -outside_by(other, points) - WALL_M if other is within else clear_by(other, points)
                    clearance = np.minimum(clearance, room.min(axis=1))
        return clearance


def bearing(position: Sequence[float] | Array) -> float:
    return math.atan2(position[1], position[0])


def yaws(position: Array, aligned: float, count: int) -> list[float]:
    """Return `count` evenly spread yaws, one in line with `aligned`.

    All are in the half turn that faces away from the base, to keep the wrist off its limits.
    """
    start = bearing(position) - math.pi / 2
    return [start + (aligned + i * math.pi / count - start) % math.pi for i in range(count)]


def _mirrored(half_width_m: float, along: Sequence[float]) -> Array:
    return np.array(
        [(x, side * y) for x in (-half_width_m, 0.0, half_width_m) for y in along for side in (-1, 1)]
    )
