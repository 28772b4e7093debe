"""Where an arm can work from above."""

import math
from collections.abc import Sequence

from robomem.robot.kinematics import Kinematics
from robomem.robot.transforms import from_pose, pointing_down

_GRASP_M = 0.04  # over the table: of the tool, as it takes a small thing


def can_point_down(kinematics: Kinematics, position: Sequence[float], yaw: float) -> bool:
    return kinematics.solve(from_pose(pointing_down(position, yaw)), kinematics.home) is not None


def can_pick_at(kinematics: Kinematics, x: float, y: float, table_z_m: float) -> bool:
    """Whether the arm can take a small thing from this spot of the table."""
    return can_point_down(kinematics, (x, y, table_z_m + _GRASP_M), math.atan2(y, x))
