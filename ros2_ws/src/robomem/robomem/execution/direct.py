"""The `direct` back end: skills from inverse kinematics, with no motion planner."""

import math

import numpy as np

from robomem.config import RobotConfig
from robomem.execution.arm import GuardedArm
from robomem.execution.fault import SkillFaultError
from robomem.execution.trajectory import through
from robomem.records import Skill, SkillError
from robomem.robot.transforms import Array, from_pose

_LINE_STEP_M = 0.02
_REACHED_M = 0.004
_GIVE_M = 0.012  # how far short of its target a press or a place may be stopped by what it meets
_SETTLE_TRIES = 5
_PRESS_S = 0.2
_CLEAR_OF_TABLE_M = 0.18


class Direct:
    chunks = 0

    def __init__(self, robot: RobotConfig, arm: GuardedArm) -> None:
        self._robot = robot
        self._arm = arm
        self._kinematics = arm.kinematics

    def run(self, skill: Skill) -> None:
        match skill.kind:
            case "wait":
                self._arm.hold(skill.duration_s)
            case "retract":
                self._travel(self._kinematics.home, self._robot.workspace.min[2] + _CLEAR_OF_TABLE_M)
            case "pick" | "place" | "press":
                self._reach_and_act(skill)
            case _:
                raise SkillFaultError(SkillError.UNSUPPORTED, f"the direct executor cannot '{skill.kind}'")

    def _reach_and_act(self, skill: Skill) -> None:
        if skill.target.pose is None or not skill.waypoints:
            raise SkillFaultError(
                SkillError.UNSUPPORTED, f"'{skill.kind}' needs a pose and a waypoint above it"
            )
        target, waypoints = from_pose(skill.target.pose), [from_pose(pose) for pose in skill.waypoints]
        # All is solved before anything moves. Seeding from home keeps the elbow from wandering over a task.
        stops = [self._solve(waypoint, self._kinematics.home) for waypoint in waypoints]
        descent = self._line(stops[-1], target[:3, 3])
        if skill.kind != "place":
            self._arm.start_grip(skill.width_m)
        for q, waypoint in zip(stops, waypoints, strict=True):
            self._travel(q, waypoint[2, 3])
        self._approach(descent)
        self._settle(target, _REACHED_M if skill.kind == "pick" else _GIVE_M)
        if skill.kind == "press":
            self._arm.hold(_PRESS_S)
        else:
            self._arm.grip(0.0 if skill.kind == "pick" else skill.width_m)
        self._approach(self._line(self._arm.q, waypoints[-1][:3, 3]))

    def _travel(self, q: Array, clear_z: float) -> None:
        """Straight up first, if the tool is down among the objects."""
        x, y, z = self._kinematics.tool_pose(self._arm.q)[:3, 3]
        if z < clear_z - _LINE_STEP_M:
            self._approach(self._line(self._arm.q, np.array([x, y, clear_z])))
        if np.abs(q - self._arm.q).max() > 0.01:
            self._arm.follow(through(np.array([self._arm.q, q]), self._arm.max_speed))

    def _approach(self, path: Array) -> None:
        start, end = (self._kinematics.tool_pose(q)[:3, 3] for q in path[[0, -1]])
        at_least_s = math.dist(start, end) / self._robot.approach_speed_m_s
        self._arm.follow(through(path, self._arm.max_speed, at_least_s))

    def _settle(self, target: Array, within_m: float) -> None:
        for _ in range(_SETTLE_TRIES):
            miss_m = math.dist(self._kinematics.tool_pose(self._arm.q)[:3, 3], target[:3, 3])
            if miss_m < within_m:
                return
            self._arm.hold(0.1)
        raise SkillFaultError(
            SkillError.NOT_REACHED, f"the tool stopped {miss_m * 1000:.0f} mm from its target"
        )

    def _line(self, q: Array, to: Array) -> Array:
        pose = self._kinematics.tool_pose(q).copy()
        steps = math.ceil(math.dist(pose[:3, 3], to) / _LINE_STEP_M) or 1
        path = [q]
        for position in np.linspace(pose[:3, 3], to, steps + 1)[1:]:
            pose[:3, 3] = position
            path.append(self._solve(pose, path[-1]))
        return np.array(path)

    def _solve(self, pose: Array, seed: Array) -> Array:
        q = self._kinematics.solve(pose, seed)
        if q is None:
            x, y, z = pose[:3, 3]
            raise SkillFaultError(
                SkillError.UNREACHABLE, f"({x:.2f}, {y:.2f}, {z:.2f}) is out of the arm's reach"
            )
        return q
