"""The `direct` back end's paths: inverse kinematics, with no motion planner and no collision checks."""

import math

import numpy as np

from robomem.config import RobotConfig
from robomem.execution.arm import GuardedArm
from robomem.execution.fault import SkillFaultError
from robomem.execution.trajectory import Trajectory, through
from robomem.records import SkillError
from robomem.robot.transforms import Array


class DirectPaths:
    def __init__(self, robot: RobotConfig, arm: GuardedArm) -> None:
        self._approach_speed_m_s = robot.approach_speed_m_s
        self._kinematics = arm.kinematics
        self._max_speed = arm.max_speed

    def to_pose(self, q: Array, tool_to_base: Array) -> Trajectory:
        # Seeding from home keeps the elbow from wandering over a task.
        goal = self._kinematics.solve(tool_to_base, self._kinematics.home)
        if goal is None:
            raise _out_of_reach(tool_to_base)
        return self.to_joints(q, goal)

    def to_joints(self, q: Array, goal: Array) -> Trajectory:
        return through(np.array([q, goal]), self._max_speed)

    def straight(self, q: Array, tool_to_base: Array, *, touching: bool = True) -> Trajectory:
        path = self._kinematics.line(q, tool_to_base)
        if path is None:
            raise _out_of_reach(tool_to_base)
        length_m = math.dist(self._kinematics.tool_pose(q)[:3, 3], tool_to_base[:3, 3])
        return through(path, self._max_speed, length_m / self._approach_speed_m_s)


def _out_of_reach(tool_to_base: Array) -> SkillFaultError:
    x, y, z = tool_to_base[:3, 3]
    return SkillFaultError(SkillError.UNREACHABLE, f"({x:.2f}, {y:.2f}, {z:.2f}) is out of the arm's reach")
