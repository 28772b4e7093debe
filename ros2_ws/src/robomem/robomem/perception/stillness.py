"""Tells, far more cheaply than perception could, that nothing has stirred since some earlier frames."""

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.records import FrameSet

_CELLS = (40, 30)
_LEVELS = 8  # of a cell's mean, in any channel
_JOINT = 0.001  # radians or metres


class Stillness:
    def __init__(self, frames: FrameSet) -> None:
        self.stamp_ns, self._joints = frames.stamp_ns, frames.joints
        self._cells = _cells_of(frames)

    def holds_in(self, frames: FrameSet) -> bool:
        if any(abs(value - self._joints.get(name, value)) > _JOINT for name, value in frames.joints.items()):
            return False
        cells = _cells_of(frames)
        return cells.shape == self._cells.shape and cv2.norm(cells, self._cells, cv2.NORM_INF) <= _LEVELS


def _cells_of(frames: FrameSet) -> NDArray[np.uint8]:
    """Sixteen samples a cell, whatever the picture's size."""
    samples = (4 * _CELLS[0], 4 * _CELLS[1])
    thinned = (cv2.resize(frame.rgb, samples, interpolation=cv2.INTER_NEAREST) for frame in frames.frames)
    return np.vstack([cv2.resize(each, _CELLS, interpolation=cv2.INTER_AREA) for each in thinned]).astype(
        np.uint8
    )
