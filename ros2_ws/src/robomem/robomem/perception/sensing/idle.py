"""Skips the frames of a still scene. Comparing thumbnails is far cheaper than tracking."""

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
    """Decides which frames to skip once the pictures and the joints have been still for a while."""

    def __init__(self, max_gap_ns: int) -> None:
        self._max_gap_ns = max_gap_ns
        self._stillness: _Stillness | None = None
        self._skipped: FrameSet | None = None

    def reset(self) -> None:
        self._stillness = None

    def skips(self, frames: FrameSet, read_ns: int, has_news: Callable[[], bool]) -> bool:
        """Return whether to skip these frames. `read_ns` is the stamp of the last that were processed."""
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
        """Return the last skipped frames, if any, from which tracking can go on without a gap."""
        skipped, self._skipped = self._skipped, None
        return skipped


class _Stillness:
    """The thumbnails and joint positions at the start of a still spell, to compare later frames with."""

    def __init__(self, frames: FrameSet) -> None:
        self.stamp_ns, self._joints = frames.stamp_ns, frames.joints
        self._cells = _cells_of(frames)

    def holds_in(self, frames: FrameSet) -> bool:
        if any(abs(value - self._joints.get(name, value)) > _JOINT for name, value in frames.joints.items()):
            return False
        cells = _cells_of(frames)
        return cells.shape == self._cells.shape and cv2.norm(cells, self._cells, cv2.NORM_INF) <= _LEVELS


def _cells_of(frames: FrameSet) -> NDArray[np.uint8]:
    """Return a thumbnail of each picture, stacked. Each cell is the mean of sixteen samples."""
    samples = (4 * _CELLS[0], 4 * _CELLS[1])
    thinned = (cv2.resize(frame.rgb, samples, interpolation=cv2.INTER_NEAREST) for frame in frames.frames)
    return np.vstack([cv2.resize(each, _CELLS, interpolation=cv2.INTER_AREA) for each in thinned]).astype(
        np.uint8
    )
