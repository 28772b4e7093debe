"""Camera frames, paired with their calibration and the arm's joint positions."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Frame:
    frame_id: str
    camera: str
    stamp_ns: int
    rgb: NDArray[np.uint8]  # rows, columns, 3
    depth_m: NDArray[np.float32]  # along the optical axis; 0 where there is no reading
    intrinsics: tuple[float, float, float, float]  # fx, fy, cx, cy in pixels
    camera_to_base: NDArray[np.float64]  # 4x4, from the optical frame (x right, y down, z forward)
    has_depth: bool = True  # if not, the camera measures none, and `depth_m` is that of the bare table


@dataclass(frozen=True, eq=False)
class FrameSet:
    """What all cameras saw at one time. The first frame is the lead camera's."""

    frames: tuple[Frame, ...]
    joints: Mapping[str, float]

    @property
    def stamp_ns(self) -> int:
        return self.frames[0].stamp_ns
