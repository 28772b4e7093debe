"""The safety guard: the limits that every trajectory and every command must keep."""

import numpy as np

from robomem.config import RobotConfig
from robomem.execution.fault import SkillFaultError
from robomem.execution.progress import max_lag
from robomem.execution.trajectory import BRAKE_S, Trajectory, eased
from robomem.records import SkillError
from robomem.robot.kinematics import Kinematics
from robomem.robot.self_collision import SelfCollision
from robomem.robot.transforms import Array

_MAX_START_GAP_RAD = 0.05
_CHECK_EVERY_RAD = 0.01  # of all joints' travel together: 1 m from a joint, twice the links' clearance
_TABLE_GIVE_M = 0.005  # for calibration error, when fingers take something flat
_ROUNDING = 1.001
_RESAMPLING = 1.3  # the most by which cutting a segment makes its trajectory's acceleration read higher
_IN_SPACE = (
    *(f"the tool would leave the workspace along {axis}" for axis in "xyz"),
    "the fingertips would go below the table",
)


class Guard:
    """Checks motions against the limits of the joints and the workspace, and for self-collision.

    An arm that is out of bounds or touches itself may stay or come back, but go no further.
    """

    def __init__(self, robot: RobotConfig, kinematics: Kinematics) -> None:
        self._robot = robot
        self.kinematics = kinematics
        self._low, self._high = np.array(robot.workspace.min), np.array(robot.workspace.max)
        self._in_space = (*_IN_SPACE, *(f"{name} would go below the table" for name in kinematics.names))
        self._self_collision = SelfCollision(robot, kinematics)
        self.max_speed = kinematics.max_speed * robot.speed_fraction
        self._max_acceleration = np.array(robot.max_acceleration_rad_s2)

    def eased(self, trajectory: Trajectory) -> Trajectory:
        """Slow and smooth a trajectory that is too abrupt. One with another fault is left to be refused."""
        if self._malformed(trajectory) or self._too_fast(trajectory).any() or self._leaps(trajectory).any():
            return trajectory
        return eased(trajectory, self._max_acceleration) if self._too_abrupt(trajectory).any() else trajectory

    def check(self, trajectory: Trajectory, *starts: Array) -> None:
        if reason := self.violation(trajectory, *starts):
            raise SkillFaultError(SkillError.SAFETY_VIOLATION, reason)

    def violation(self, trajectory: Trajectory, *starts: Array) -> str | None:
        """Return which limit a trajectory would break, or None.

        `starts` are where the arm is measured to be, then where it was last sent, if that is close by.
        """
        if reason := self._malformed(trajectory, *starts):
            return reason
        path, limits = trajectory.positions, (self.kinematics.lower, self.kinematics.upper)
        faults = {
            "would jump at the start": np.abs(path[0] - starts[0]) > _MAX_START_GAP_RAD,
            "would pass its position limit": _worsens(
                _excess(path, *limits), _excess(np.array(starts), *limits)
            ),
            "would pass its speed limit": self._too_fast(trajectory),
            "would pass the step limit": self._leaps(trajectory),
            "would pass its acceleration limit": self._too_abrupt(trajectory),
        }
        if reason := self._first_of(faults):
            return reason
        travel = np.concatenate([[0.0], np.abs(np.diff(path, axis=0)).sum(axis=1).cumsum()])
        checks = np.linspace(0.0, travel[-1], int(travel[-1] / _CHECK_EVERY_RAD) + 2)
        postures = Trajectory(travel, path).at(checks)
        if (outside := _worsens(self._outside(postures), self._outside(np.array(starts)))).any():
            return self._in_space[int(outside.argmax())]
        links = self._self_collision.colliding_links(postures, np.array(starts))
        return f"{links[1]} would collide with {links[0]}" if links else None

    def segment_violation(self, segment: Trajectory, q: Array | None) -> str | None:
        """Return which limit a segment for the driver would break, or None.

        It may lead `q`, where the arm is measured to be, by no more than an arm that follows can lag. A stop
        is never drawn out, so braking may add to the acceleration that the path has already.
        """
        if reason := self._malformed(segment):
            return reason
        lead = np.abs(segment.positions[0] - (segment.positions[0] if q is None else q))
        braking = self._max_acceleration * _RESAMPLING + self.max_speed * _ROUNDING / BRAKE_S
        return self._first_of(
            {
                "would jump": lead > max_lag(self.max_speed),
                "would pass its speed limit": self._too_fast(segment),
                "would pass its acceleration limit": segment.peak_acceleration(at_rest=False) > braking,
            }
        )

    def grip_violation(self, position: float) -> str | None:
        gripper = self._robot.gripper
        within = abs(gripper.width_at(position) / gripper.open_width_m - 0.5) <= 0.5 * _ROUNDING
        return None if within else f"{gripper.joint} would leave its travel"

    def _malformed(self, trajectory: Trajectory, *starts: Array) -> str | None:
        times, path, names = trajectory.times_s, trajectory.positions, self.kinematics.names
        if times.ndim != 1 or len(times) < 2 or path.shape != (len(times), len(names)):
            return f"the trajectory has the shape {path.shape} for {times.size} times and {len(names)} joints"
        if not (np.isfinite(path).all() and np.isfinite(times).all() and np.isfinite(starts).all()):
            return "the trajectory has a value that is not a number"
        if times[0] != 0 or (np.diff(times) <= 0).any():
            return "the trajectory's times do not rise from 0"
        return None

    def _too_fast(self, trajectory: Trajectory) -> Array:
        allowed = np.outer(np.diff(trajectory.times_s), self.max_speed * _ROUNDING)
        return np.asarray((np.abs(np.diff(trajectory.positions, axis=0)) > allowed).any(axis=0))

    def _too_abrupt(self, trajectory: Trajectory) -> Array:
        return np.asarray(trajectory.peak_acceleration() > self._max_acceleration * _ROUNDING)

    def _leaps(self, trajectory: Trajectory) -> Array:
        steps = np.abs(np.diff(trajectory.positions, axis=0))
        return np.asarray((steps > self._robot.max_step_rad * _ROUNDING).any(axis=0))

    def _first_of(self, faults: dict[str, Array]) -> str | None:
        """Describe the first of these faults that any joint has."""
        for fault, joints in faults.items():
            if joints.any():
                return f"{self.kinematics.names[int(joints.argmax())]} {fault}"
        return None

    def _outside(self, path: Array) -> Array:
        """Return, for each posture, by how many metres it breaks each of the limits in space."""
        poses = self.kinematics.joint_and_tool_poses(path)
        joints, tool, table_z = poses[:, :-1, :3, 3], poses[:, -1, :3, 3], self._low[2]
        fingertips_z = tool[:, 2] + poses[:, -1, 2, 2] * self._robot.gripper.fingertip_m
        over_table = ~_excess(joints[..., :2], self._low[:2], self._high[:2]).any(axis=-1)
        return np.column_stack(
            [
                _excess(tool, self._low, self._high),
                np.maximum(table_z - _TABLE_GIVE_M - fingertips_z, 0.0),
                np.maximum(table_z - joints[..., 2], 0.0) * over_table,
            ]
        )


def _excess(values: Array, low: Array, high: Array) -> Array:
    return np.maximum(np.maximum(low - values, values - high), 0.0)


def _worsens(excess: Array, at_starts: Array) -> Array:
    """Which columns go further out of bounds than they start."""
    return np.asarray((excess > at_starts.max(axis=0) + 1e-4).any(axis=0))
