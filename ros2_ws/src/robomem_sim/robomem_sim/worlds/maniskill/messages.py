"""What the world node and the simulator's process tell each other. No object's pose is among it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

STEP_S = 0.05  # ManiSkill's control period
STEP_LIMIT = 1300  # of a RoboMME episode
STEPS_A_FRAME = 2  # the steps between frames are not drawn

Ending = Literal["", "solved", "lost", "timeout"]


class RefusalError(Exception):
    """The task cannot run. The message names the mend."""


@dataclass(frozen=True)
class TaskSpec:
    world: str
    task: str
    seed: int
    split: str = ""


@dataclass(frozen=True, eq=False)
class CameraImage:
    rgb: NDArray[np.uint8]
    depth_mm: NDArray[np.int16]
    intrinsic: NDArray[np.float32]  # 3x3; the picture's corner is (0, 0)
    base_to_camera: NDArray[np.float64]  # 4x4


@dataclass(frozen=True, eq=False)
class SimObservation:
    joints: tuple[float, ...]  # seven of the arm, then the fingers if it has any
    front: CameraImage
    wrist: CameraImage


@dataclass(frozen=True)
class TaskBriefing:
    instruction: str
    demonstration_frames: int


@dataclass(frozen=True)
class TaskVerdict:
    success: bool = False
    ending: Ending = ""
    fault: str = "the task is not done"
    steps: int = 0
