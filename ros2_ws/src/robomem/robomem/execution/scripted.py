"""Skills as fixed sequences of paths and grips. `direct` and MoveIt differ only in who finds the paths."""

import math
from collections.abc import Sequence

import numpy as np

from robomem.config import RobotConfig
from robomem.execution.arm import GuardedArm
from robomem.execution.fault import SkillFaultError
from robomem.execution.paths import Paths
from robomem.execution.trajectory import SAMPLE_S, Trajectory
from robomem.records import Pose, Skill, SkillError
from robomem.robot.transforms import Array, from_pose

_REACHED_M = 0.004
_GIVE_M = 0.012  # how far short of its target the tool may be stopped by what it meets
_SETTLE_TRIES = 15
_PRESS_S = 0.2
_BACK_OFF_M = 0.01  # after a push, so that the rising fingers do not tip the thing
_CLEAR_OF_TABLE_M = 0.18
_CLEAR_ENOUGH_M = 0.02
_THERE_RAD = 0.01
_OPEN_ENOUGH_M, _TOO_NARROW_M = 0.003, 0.008


class Scripted:
    """A skill's whole way in is planned and checked before anything moves."""

    chunks = 0

    def __init__(self, robot: RobotConfig, arm: GuardedArm, paths: Paths) -> None:
        self._robot = robot
        self._arm = arm
        self._paths = paths
        self._tool_pose = arm.kinematics.tool_pose

    def run(self, skill: Skill) -> None:
        waypoints = [_matrix(pose) for pose in skill.waypoints]
        target = _matrix(skill.target.pose) if skill.target.pose else None
        match skill.kind:
            case "wait":
                self._arm.hold(max(skill.duration_s, SAMPLE_S))
            case "gripper":
                self._arm.grip(skill.width_m)
            case "retract":
                self._retract()
            case "move" if waypoints or target is not None:
                self._move(waypoints if target is None else [*waypoints, target])
            case "pick" | "place" | "press" if waypoints and target is not None:
                self._reach_and_act(skill, waypoints, target)
            case "push" if len(waypoints) > 1 and target is not None:
                self._push(waypoints[0], target, waypoints[1:])
            case "move" | "pick" | "place" | "press" | "push":
                raise SkillFaultError(SkillError.UNSUPPORTED, f"'{skill.kind}' lacks a pose or a waypoint")
            case _:
                hint = "; it needs a learned policy" if skill.kind == "instruct" else ""
                raise SkillFaultError(SkillError.UNSUPPORTED, f"this back end cannot '{skill.kind}'{hint}")

    def _retract(self) -> None:
        legs, home = self._rise(self._robot.workspace.min[2] + _CLEAR_OF_TABLE_M), self._arm.kinematics.home
        if np.abs(home - self._end_of(legs)).max() > _THERE_RAD:
            legs.append(self._paths.to_joints(self._end_of(legs), home))
        self._follow(self._checked(legs))

    def _move(self, poses: Sequence[Array]) -> None:
        """In straight lines; only the way to the first pose may bend, where no line leads there."""
        try:
            legs = [self._paths.straight(self._arm.q, poses[0], touching=False)]
        except SkillFaultError as fault:
            if fault.code != SkillError.UNREACHABLE:
                raise
            legs = self._travel(poses[:1])
        for pose in poses[1:]:
            legs.append(self._paths.straight(self._end_of(legs), pose, touching=False))
        self._follow(self._checked(legs))
        self._settle(poses[-1], _GIVE_M)

    def _reach_and_act(self, skill: Skill, waypoints: Sequence[Array], target: Array) -> None:
        self._reach(waypoints, [target], None if skill.kind == "place" else skill.width_m)
        self._settle(target, _REACHED_M if skill.kind == "pick" else _GIVE_M)
        if skill.kind == "press":
            self._arm.hold(_PRESS_S)
        else:
            self._arm.grip(0.0 if skill.kind == "pick" else skill.width_m)
        self._arm.follow(self._shift_to(waypoints[-1][:3, 3]))

    def _push(self, hover: Array, start: Array, course: Sequence[Array]) -> None:
        self._reach([hover], [start, *course], 0.0)
        end = course[-1][:3, 3]
        self._settle(course[-1], _GIVE_M)
        back = [start, *course][-2][:3, 3] - end
        x, y, z = end + back * _BACK_OFF_M / max(float(np.linalg.norm(back)), _BACK_OFF_M)
        self._arm.follow(self._shift_to(np.array([x, y, z])))
        self._arm.follow(self._shift_to(np.array([x, y, hover[2, 3]])))

    def _reach(self, waypoints: Sequence[Array], line: Sequence[Array], width_m: float | None) -> None:
        """Freely through the waypoints while the fingers take their width, then straight along `line`."""
        legs = self._travel(waypoints)
        for pose in line:
            legs.append(self._paths.straight(self._end_of(legs), pose))
        self._checked(legs)
        if width_m is not None:
            self._arm.start_grip(width_m)
        self._follow(legs[: -len(line)])
        if width_m is not None:
            self._await_fingers(min(width_m, self._robot.gripper.open_width_m))
        self._follow(legs[-len(line) :])

    def _await_fingers(self, width_m: float) -> None:
        if self._arm.is_gripping or abs(self._arm.gripper_width_m - width_m) > _OPEN_ENOUGH_M:
            self._arm.finish_grip()
        if (short_m := width_m - self._arm.gripper_width_m) > _TOO_NARROW_M:  # they would land on the thing
            raise SkillFaultError(
                SkillError.NOT_REACHED, f"the gripper opened {short_m * 1000:.0f} mm less than it was told to"
            )

    def _travel(self, waypoints: Sequence[Array]) -> list[Trajectory]:
        legs = self._rise(waypoints[0][2, 3])
        for pose in waypoints:
            leg = self._paths.to_pose(self._end_of(legs), pose)
            if np.ptp(leg.positions, axis=0).max() > _THERE_RAD:
                legs.append(leg)
        return legs

    def _rise(self, clear_z: float) -> list[Trajectory]:
        """Straight up, if the tool is down among the objects."""
        x, y, z = self._tool_pose(self._arm.q)[:3, 3]
        return [self._shift_to(np.array([x, y, clear_z]))] if z < clear_z - _CLEAR_ENOUGH_M else []

    def _shift_to(self, position: Array) -> Trajectory:
        q = self._arm.q
        pose = self._tool_pose(q).copy()
        pose[:3, 3] = position
        return self._paths.straight(q, pose)

    def _end_of(self, legs: Sequence[Trajectory]) -> Array:
        return legs[-1].positions[-1] if legs else self._arm.q

    def _checked(self, legs: Sequence[Trajectory]) -> Sequence[Trajectory]:
        for leg in legs[1:]:  # `follow` checks the first in time
            self._arm.guard.check(leg, leg.positions[0])
        return legs

    def _follow(self, legs: Sequence[Trajectory]) -> None:
        for leg in legs:
            self._arm.follow(leg)

    def _settle(self, target: Array, within_m: float) -> None:
        for _ in range(_SETTLE_TRIES):
            miss_m = math.dist(self._tool_pose(self._arm.q)[:3, 3], target[:3, 3])
            if miss_m < within_m:
                return
            self._arm.hold(0.1)
        raise SkillFaultError(
            SkillError.NOT_REACHED, f"the tool stopped {miss_m * 1000:.0f} mm from its target"
        )


def _matrix(pose: Pose) -> Array:
    if not 0.5 < math.hypot(*pose.orientation) < 2:
        raise SkillFaultError(SkillError.UNSUPPORTED, "a pose's orientation is not a unit quaternion")
    return from_pose(pose)
