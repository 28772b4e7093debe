"""Runs the skills' scripts as paths and grips. `direct` and MoveIt differ only in who finds the paths."""

import math
from collections.abc import Sequence

import numpy as np

from robomem.config import RobotConfig
from robomem.execution.arm import GuardedArm
from robomem.execution.fault import SkillFaultError
from robomem.execution.paths import Paths
from robomem.execution.trajectory import SAMPLE_S, Trajectory, samples
from robomem.records import Pose, Skill, SkillError, Vector
from robomem.robot.transforms import Array, from_pose, transform
from robomem.skills.reachability import leaning
from robomem.skills.registry import definitions

_SETTLE_TRIES = 15
_CLEAR_OF_TABLE_M = 0.18
_CLEAR_ENOUGH_M = 0.02
_RISE_STEP_M = 0.01
_THERE_RAD = 0.01
_OPEN_ENOUGH_M, _TOO_NARROW_M = 0.003, 0.008


class ScriptedBackEnd:
    """Runs a skill's script, as its `Script`.

    A whole approach is planned and checked before anything moves.
    """

    chunks = 0

    def __init__(self, robot: RobotConfig, arm: GuardedArm, paths: Paths) -> None:
        self._robot = robot
        self._arm = arm
        self._paths = paths
        self._tool_pose = arm.kinematics.tool_pose

    def run(self, skill: Skill) -> None:
        for pose in (*skill.waypoints, *filter(None, [skill.target.pose])):
            if not 0.5 < math.hypot(*pose.orientation) < 2:
                raise SkillFaultError(SkillError.UNSUPPORTED, "a pose's orientation is not a unit quaternion")
        definition = definitions().get(skill.kind)
        if not definition or not definition.has_script:
            hint = "; it needs a learned policy" if definition else ""
            raise SkillFaultError(SkillError.UNSUPPORTED, f"this back end cannot '{skill.kind}'{hint}")
        if not definition.has_poses(skill):
            raise SkillFaultError(SkillError.UNSUPPORTED, f"'{skill.kind}' lacks a pose or a waypoint")
        definition.script(self, skill)

    def hold(self, duration_s: float) -> None:
        self._arm.hold(max(duration_s, SAMPLE_S))

    def grip(self, width_m: float) -> None:
        self._arm.grip(width_m)

    def retract(self) -> None:
        home = self._arm.kinematics.home
        legs = self._rise(min(self._robot.workspace.min[2] + _CLEAR_OF_TABLE_M, self._tool_pose(home)[2, 3]))
        if np.abs(home - self._end_of(legs)).max() > _THERE_RAD:
            legs.append(self._paths.to_joints(self._end_of(legs), home))
        self._follow(self._checked(legs))

    def move(self, poses: Sequence[Pose], *, touching: bool = False, at_least_s: float = 0.0) -> None:
        """Go through the poses in straight lines.

        Out of contact, the first leg may bend if no line leads there.
        """
        first, *rest = map(from_pose, poses)
        try:
            legs = [self._paths.straight(self._arm.q, first, touching=touching)]
        except SkillFaultError as fault:
            if touching or fault.code != SkillError.UNREACHABLE:
                raise
            legs = self._travel([first])
        for pose in rest:
            legs.append(self._paths.straight(self._end_of(legs), pose, touching=touching))
        self._follow(self._checked([_slowed(leg, at_least_s) for leg in legs]))

    def reach(self, waypoints: Sequence[Pose], line: Sequence[Pose], width_m: float | None = None) -> None:
        legs = self._travel([from_pose(pose) for pose in waypoints])
        free = len(legs)
        for pose in line:
            legs.append(self._paths.straight(self._end_of(legs), from_pose(pose)))
        self._checked(legs)
        if width_m is not None:
            self._arm.start_grip(width_m)
        self._follow(legs[:free])
        if width_m is not None:
            self._await_fingers(min(width_m, self._robot.gripper.open_width_m))
        self._follow(legs[free:])

    def shift_to(self, position: Vector) -> None:
        self._arm.follow(self._line_to(position))

    def settle(self, pose: Pose, within_m: float) -> None:
        for _ in range(_SETTLE_TRIES):
            miss_m = math.dist(self._tool_pose(self._arm.q)[:3, 3], pose.position)
            if miss_m < within_m:
                return
            self._arm.hold(0.1)
        raise SkillFaultError(
            SkillError.NOT_REACHED, f"the tool stopped {miss_m * 1000:.0f} mm from its target"
        )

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
        """Plan a move straight up if the tool is down among the objects.

        A small arm goes as high as it can.
        """
        q = self._arm.q
        tool = self._tool_pose(q)
        if tool[2, 3] >= clear_z - _CLEAR_ENOUGH_M:
            return []
        heights = np.arange(clear_z, tool[2, 3], -_RISE_STEP_M)
        poses = [transform((*tool[:2, 3], z), tool[:3, :3]) for z in heights]
        reachable = (leaning(self._arm.kinematics, pose, q) for pose in poses)
        return [self._paths.straight(q, next((pose for pose in reachable if pose is not None), poses[0]))]

    def _line_to(self, position: Vector) -> Trajectory:
        q = self._arm.q
        pose = self._tool_pose(q).copy()
        rises = position[2] > pose[2, 3] + _CLEAR_ENOUGH_M
        pose[:3, 3] = position
        if rises and (reachable := leaning(self._arm.kinematics, pose, q)) is not None:
            pose = reachable
        return self._paths.straight(q, pose)

    def _end_of(self, legs: Sequence[Trajectory]) -> Array:
        return legs[-1].positions[-1] if legs else self._arm.q

    def _checked(self, legs: Sequence[Trajectory]) -> Sequence[Trajectory]:
        for leg in legs[1:]:  # `follow` checks the first in time
            self._arm.guard.check(self._arm.guard.eased(leg), leg.positions[0])
        return legs

    def _follow(self, legs: Sequence[Trajectory]) -> None:
        for leg in legs:
            self._arm.follow(leg)


def _slowed(leg: Trajectory, at_least_s: float) -> Trajectory:
    if leg.duration_s >= at_least_s:
        return leg
    times_s = samples(at_least_s)
    return Trajectory(times_s, leg.at(times_s * leg.duration_s / at_least_s))
