"""A stock ManiSkill task, played by the Panda with a wrist camera."""

import difflib
import re
from typing import Any

import gymnasium
import numpy as np
from mani_skill.utils.registration import REGISTERED_ENVS
from numpy.typing import NDArray

from robomem_sim.worlds.maniskill.host.adjustments import lighten_wrist_camera
from robomem_sim.worlds.maniskill.host.task import HostedTask
from robomem_sim.worlds.maniskill.messages import (
    CameraImage,
    RefusalError,
    SimObservation,
    TaskBriefing,
    TaskSpec,
    TaskVerdict,
)

_INSTRUCTIONS = {"StackCube-v1": "Stack the red cube on the green cube."}
# At the stock 128 pixels a cube is seven across.
_CAMERAS = {"base_camera": {"width": 320, "height": 320}, "hand_camera": {"width": 128, "height": 128}}


class StockTask(HostedTask):
    """One of ManiSkill's own tasks.

    It has no step limit, and is judged as it stands when the stack is done.
    """

    def __init__(self, spec: TaskSpec) -> None:
        if spec.task not in REGISTERED_ENVS:
            (near,) = difflib.get_close_matches(spec.task, REGISTERED_ENVS, 1, 0.0)
            raise RefusalError(f"it has no task '{spec.task}'; the nearest id is {near}")
        kind = REGISTERED_ENVS[spec.task].cls
        if not {"panda", "panda_wristcam"} & set(kind.SUPPORTED_ROBOTS or ()):
            raise RefusalError(f"{spec.task} is not for a Panda with a gripper; choose another task")
        lighten_wrist_camera()
        env = gymnasium.make(
            spec.task,
            robot_uids="panda_wristcam",
            obs_mode="rgb+depth",
            control_mode="pd_joint_pos",
            reward_mode="none",
            sensor_configs=_CAMERAS,
        )
        self._seen, _ = env.reset(seed=spec.seed)
        if not _CAMERAS.keys() <= self._seen["sensor_data"].keys():
            raise RefusalError(f"{spec.task} has no fixed camera; choose another task")
        super().__init__(env)
        self._steps = 0
        self.briefing = TaskBriefing(_INSTRUCTIONS.get(spec.task) or _description(kind.__doc__ or ""), 0)

    def observation(self, index: int) -> SimObservation:
        return SimObservation(tuple(self._seen["agent"]["qpos"][0].tolist()), *map(self._camera, _CAMERAS))

    def _camera(self, name: str) -> CameraImage:
        images, lens = self._seen["sensor_data"][name], self._seen["sensor_param"][name]
        parts = (images["rgb"], images["depth"], lens["intrinsic_cv"], lens["extrinsic_cv"])
        return self._picture(*(part[0].cpu().numpy() for part in parts))

    def _step(self, action: NDArray[np.float64]) -> TaskVerdict:
        info: dict[str, Any]
        self._seen, *_, info = self._env.step(action)
        self._steps += 1
        fault = "ManiSkill's own check does not find the task done"
        return TaskVerdict(bool(info.get("success", False)), "", fault, self._steps)


def _description(docstring: str) -> str:
    """Return the task's description from its docstring, as stock tasks have no instruction."""
    found = re.search(r"Task Description:\*\*(.*?)(\*\*|$)", docstring, re.DOTALL)
    return " ".join(found[1].split()) if found else ""
