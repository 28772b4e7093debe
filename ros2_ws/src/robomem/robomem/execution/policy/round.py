"""Runs a policy's chunks on the arm, and ends the round where the policy itself would go on."""

import numpy as np

from robomem.config import GripperConfig
from robomem.execution.arm import GuardedArm
from robomem.execution.policy.actions import Chunk, timed
from robomem.records import Skill
from robomem.robot.transforms import Array, vector
from robomem.skills.registry import definitions

_NEW_OPENING = 0.1  # of the gripper's travel; a smaller change is not passed on
_HELD_APART_M = 0.002  # fingers that stop this far short of their target have something between them
_LET_GO_M = 0.015  # the least that a release opens by
_LIFTED_M = 0.05


class Round:
    """Runs a policy's chunks until the hand lets go, a pick has lifted something, or the skill says stop."""

    def __init__(self, skill: Skill, arm: GuardedArm, gripper: GripperConfig, rate_hz: float) -> None:
        self._skill = skill
        self._arm = arm
        self._open_m = gripper.open_width_m
        self._rate_hz = rate_hz
        self._grasped_z: float | None = None
        definition = definitions().get(skill.kind)
        self._must_stop = definition.policy_stop(skill) if definition else None
        self.over = False

    def run(self, chunk: Chunk) -> None:
        path = chunk.path[: self._steps_until_stop(chunk.path)]
        done = 0
        for count, opening in enumerate(chunk.openings[: len(path)], start=1):
            if opening is not None and self._is_new(width_m := opening * self._open_m):
                self._follow(path[done:count])
                done = count
                if self._releases_at(width_m):
                    self._arm.grip(max(width_m, self._arm.gripper_width_m + _LET_GO_M))
                    self.over = True
                    return
                self._arm.grip(width_m)
        self._follow(path[done:])
        self.over |= self._skill.kind == "pick" and self._has_lifted(path)

    @property
    def _holds(self) -> bool:
        """Whether something is between the fingers.

        Before the first command, any partly closed ones count.
        """
        width_m, target_m = self._arm.gripper_width_m, self._arm.grip_target_m or 0.0
        return target_m + _HELD_APART_M < width_m < self._open_m - _HELD_APART_M

    def _is_new(self, width_m: float) -> bool:
        target_m = self._arm.grip_target_m
        return target_m is None or abs(width_m - target_m) > _NEW_OPENING * self._open_m

    def _releases_at(self, width_m: float) -> bool:
        return self._holds and width_m > self._arm.gripper_width_m

    def _follow(self, steps: Array) -> None:
        if len(steps):
            self._arm.follow(timed(np.vstack([self._arm.q, steps]), self._rate_hz, self._arm.max_speed))

    def _has_lifted(self, path: Array) -> bool:
        if not self._holds:
            self._grasped_z = None
            return False
        heights = [self._tool(q)[2] for q in path]
        self._grasped_z = min(heights if self._grasped_z is None else [*heights, self._grasped_z])
        return bool(heights[-1] - self._grasped_z > _LIFTED_M)

    def _steps_until_stop(self, path: Array) -> int:
        for index, q in enumerate(path):
            if self._must_stop and self._must_stop(vector(self._tool(q))):
                self.over = True
                return index
        return len(path)

    def _tool(self, q: Array) -> Array:
        return self._arm.kinematics.tool_pose(q)[:3, 3]
