"""Which frames need no reading: it is far cheaper to tell that nothing has stirred."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.records import FrameSet

_AFTER_NS, _FOR_NS = 1_000_000_000, 4_000_000_000
_CELLS = (40, 30)
_LEVELS = 8  # of a cell's mean, in any channel
_JOINT = 0.001  # radians or metres


class IdleSkipper:
    def __init__(self, max_gap_ns: int) -> None:
        self._max_gap_ns = max_gap_ns
        self._stillness: _Stillness | None = None
        self._skipped: FrameSet | None = None

    def reset(self) -> None:
        self._stillness = None

    def skips(self, frames: FrameSet, read_ns: int, has_news: Callable[[], bool]) -> bool:
        """`read_ns` is the stamp of the last frames that were read."""
        gap_ns = frames.stamp_ns - (self._skipped.stamp_ns if self._skipped else read_ns)
        if not (0 <= gap_ns <= self._max_gap_ns and self._stillness and self._stillness.holds_in(frames)):
            self._stillness = _Stillness(frames)
            return False
        is_idle = read_ns - self._stillness.stamp_ns >= _AFTER_NS and frames.stamp_ns - read_ns < _FOR_NS
        if not is_idle or (not self._skipped and has_news()):
            return False
        self._skipped = frames
        return True

    def wake(self) -> FrameSet | None:
        """The last frames that were skipped, from which tracking can go on without a gap."""
        skipped, self._skipped = self._skipped, None
        return skipped


class _Stillness:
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
