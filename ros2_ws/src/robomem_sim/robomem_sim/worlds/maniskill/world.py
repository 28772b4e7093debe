"""A ManiSkill task as a `World`. Its demonstration is the show, and costs none of its steps."""

import time
from collections.abc import Mapping, Sequence

import numpy as np

from robomem.robot.transforms import Array
from robomem_sim.world import Click, RenderedView, RobotSpec, Score, Targets
from robomem_sim.worlds.maniskill.messages import (
    STEP_S,
    CameraImage,
    SimObservation,
    TaskBriefing,
    TaskSpec,
    TaskVerdict,
)
from robomem_sim.worlds.maniskill.process import SimulatorProcess

_LAG_S = 0.1  # of its joint drives: damping over stiffness. Targets are sent this far ahead.
_FINGER_RANGE_M = (-0.01, 0.04)  # what the gripper's actions of -1 and 1 aim for
_SHUT_M = 0.001
_AT_ARM_RAD = 0.05


class ManiSkillWorld:
    def __init__(self, simulator: SimulatorProcess, spec: TaskSpec, robot: RobotSpec) -> None:
        self._simulator, self._robot = simulator, robot
        self.briefing: TaskBriefing = simulator.call(spec)
        self.verdict = TaskVerdict()
        self.time_s = 0.0
        self.simulator_s = 0.0
        self._watched = self.briefing.demonstration_frames > 0
        self._shown = 0
        self._may_begin = False
        self._observation: SimObservation = simulator.call(("observation", 0))
        self._last_target: Array | None = None
        self._finger_m = robot.gripper_open

    def advance(self, duration_s: float, targets: Targets) -> None:
        """Play the demonstration, or step the task. Once the task has ended, the last picture stays."""
        times_s = self.time_s + STEP_S * np.arange(1, round(duration_s / STEP_S) + 1)
        self.time_s += duration_s
        if self._watched and self._may_begin and self._is_at_arm(targets(times_s[0])):
            self._watched = False
        if self._watched:
            self._shown += 1
            self._observation = self._simulator.call(("observation", self._shown))
        elif not self.verdict.ending:
            actions, start_s = [self._action(targets(time_s)) for time_s in times_s], time.monotonic()
            self._observation, self.verdict = self._simulator.call(("run", actions))
            self.simulator_s += time.monotonic() - start_s

    def joints(self) -> dict[str, float]:
        """Return the joint positions.

        A robot with a stick reports its missing fingers where they were sent.
        """
        names, positions = self._robot.arm_joints, self._observation.joints
        finger_m = float(np.mean(positions[len(names) :] or self._finger_m))
        return {**dict(zip(names, positions, strict=False)), self._robot.gripper_joint: finger_m}

    def render(self) -> list[RenderedView]:
        return [_view("front", self._observation.front), _view("wrist", self._observation.wrist)]

    def start_show(self) -> None:
        """Do nothing, as the demonstration plays from the start."""

    def end_show(self) -> None:
        """Skip to the reset scene. Steps begin with the first target that is where its arm is.

        Until then, the stack is still holding a pose of the demonstration's, to which the arm would jump.
        """
        if self._watched and not self._may_begin:
            self._may_begin, self._shown = True, self.briefing.demonstration_frames
            self._observation = self._simulator.call(("observation", self._shown))

    def plan(self, start: Sequence[float], tool_to_base: Array) -> tuple[Array, Array] | None:
        return self._simulator.call(("plan", list(start), tool_to_base))

    def next_task(self) -> None:
        """Do nothing, as there is only one task."""

    def score(self) -> Score:
        faults = () if self.verdict.success else (self.verdict.fault,)
        show_over = self._shown >= self.briefing.demonstration_frames
        return Score(self.verdict.success, faults, 0, (), show_over, ending=self.verdict.ending)

    def clicks(self) -> list[Click]:
        return []

    def close(self) -> None:
        self._simulator.close()

    def _is_at_arm(self, targets: Mapping[str, float]) -> bool:
        joints = self.joints()
        return all(abs(targets[name] - joints[name]) < _AT_ARM_RAD for name in self._robot.arm_joints)

    def _action(self, targets: Mapping[str, float]) -> Array:
        target = np.array([targets[name] for name in self._robot.arm_joints])
        speed = (target - (target if self._last_target is None else self._last_target)) / STEP_S
        self._last_target, self._finger_m = target, targets[self._robot.gripper_joint]
        grip = np.interp(self._finger_m, _FINGER_RANGE_M, (-1, 1)) if self._finger_m > _SHUT_M else -1.0
        return np.append(target + speed * _LAG_S, grip)


def _view(camera: str, picture: CameraImage) -> RenderedView:
    (fx, _, cx), (_, fy, cy), _ = picture.intrinsic.tolist()
    depth_mm = picture.depth_mm.clip(0).astype(np.uint16)
    lens = (fx, fy, cx - 0.5, cy - 0.5)
    return RenderedView(camera, picture.rgb, depth_mm, lens, np.linalg.inv(picture.base_to_camera))
