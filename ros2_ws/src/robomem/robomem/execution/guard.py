"""The safety guard: the limits that every trajectory must keep."""

import numpy as np

from robomem.config import RobotConfig
from robomem.execution.fault import SkillFaultError
from robomem.execution.trajectory import Trajectory
from robomem.records import SkillError
from robomem.robot.kinematics import Kinematics
from robomem.robot.transforms import Array

_MAX_START_GAP_RAD = 0.05
_CHECK_EVERY_RAD = 0.05  # of joint travel, between checks of the tool's position
_ROUNDING = 1.001


class Guard:
    def __init__(self, robot: RobotConfig, kinematics: Kinematics) -> None:
        self._kinematics = kinematics
        self._low, self._high = np.array(robot.workspace.min), np.array(robot.workspace.max)
        self.max_speed = kinematics.max_speed * robot.speed_fraction

    def check(self, trajectory: Trajectory, q_now: Array) -> None:
        if reason := self._violation(trajectory, q_now):
            raise SkillFaultError(SkillError.SAFETY_VIOLATION, reason)

    def _violation(self, trajectory: Trajectory, q_now: Array) -> str | None:
        times, path, names = trajectory.times_s, trajectory.positions, self._kinematics.names
        if len(times) < 2 or path.shape != (len(times), len(names)):
            return f"the trajectory has the shape {path.shape} for {len(times)} times and {len(names)} joints"
        if not (np.isfinite(path).all() and np.isfinite(times).all() and (np.diff(times) > 0).all()):
            return "the trajectory has a value that is not a number, or times that do not rise"
        speeds = np.abs(np.diff(path, axis=0)) / np.diff(times)[:, None]
        faults = {
            "would jump at the start": np.abs(path[0] - q_now) > _MAX_START_GAP_RAD,
            "would pass its position limit": _worsens(path, self._kinematics.lower, self._kinematics.upper),
            "would pass its speed limit": (speeds > self.max_speed * _ROUNDING).any(axis=0),
        }
        for fault, joints in faults.items():
            if joints.any():
                return f"{names[int(joints.argmax())]} {fault}"
        travel = np.concatenate([[0.0], np.abs(np.diff(path, axis=0)).max(axis=1).cumsum()])
        checks = np.linspace(0.0, travel[-1], int(travel[-1] / _CHECK_EVERY_RAD) + 2)
        tool = np.array([self._kinematics.tool_pose(q)[:3, 3] for q in Trajectory(travel, path).at(checks)])
        if (axes := _worsens(tool, self._low, self._high)).any():
            return f"the tool would leave the workspace along {'xyz'[int(axes.argmax())]}"
        return None


def _worsens(path: Array, low: Array, high: Array) -> Array:
    """Which columns go further out of bounds than they start. An arm that is outside may come back."""
    excess = np.maximum(np.maximum(low - path, path - high), 0.0)
    return np.asarray((excess > excess[0] + 1e-4).any(axis=0))
