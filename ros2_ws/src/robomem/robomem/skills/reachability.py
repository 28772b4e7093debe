"""Where an arm can work from above. A small one cannot point down far over the table, so it leans there."""

import math
from collections.abc import Sequence

from robomem.robot.kinematics import Kinematics
from robomem.robot.transforms import Array, from_pose, pointing_down

MAX_LEAN_RAD = 0.8
_GRASP_M, _LIFTED_M = 0.04, 0.1  # of the tool over the table, as it takes a small thing and carries it


def can_point_down(kinematics: Kinematics, position: Sequence[float], yaw: float) -> bool:
    return kinematics.solve(from_pose(pointing_down(position, yaw)), kinematics.home) is not None


def leaning(
    kinematics: Kinematics, tool_to_base: Array, seed: Array, max_lean_rad: float = MAX_LEAN_RAD
) -> Array | None:
    """Return the pose, turned as little as the arm needs to reach it, or None if that is too much."""
    if kinematics.solve(tool_to_base, seed) is not None:
        return tool_to_base
    nearest = kinematics.nearest(tool_to_base, seed)
    return kinematics.tool_pose(nearest.q) if nearest and nearest.error_rad <= max_lean_rad else None


def can_pick_at(kinematics: Kinematics, x: float, y: float, table_z_m: float) -> bool:
    """Whether the arm can take a small thing from this spot of the table, and lift it."""
    yaw = math.atan2(y, x)
    lifted = from_pose(pointing_down((x, y, table_z_m + _LIFTED_M), yaw))
    return (
        can_point_down(kinematics, (x, y, table_z_m + _GRASP_M), yaw)
        and leaning(kinematics, lifted, kinematics.home) is not None
    )
