"""How the exposure of a whole picture has changed, judged from small blocks spread over it."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

Levels = NDArray[np.float32]  # ..., 3: red, green and blue from 0 to 255

CELL_PX = 4  # pictures are compared as means of squares this wide, which quarters the noise
LUMA = np.array([0.299, 0.587, 0.114], np.float32)

_GRID = 12  # blocks each way
_BLACK, _WHITE = 6.0, 249.0  # beyond these a level is clipped, and says nothing of exposure or noise
_MIN_SAMPLES = 8
_SLACK = 0.35  # of the predicted shift: tone curves bend, and part of a cell may clip
_MAX_NOISE = 7.0  # more than this is another scene, not a noisy one


def quartered(picture: NDArray[np.uint8]) -> Levels:
    """Shrink a picture to the mean of each 4x4 cell. OpenCV halves much faster than it scales otherwise."""
    half = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(half, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA).astype(np.float32)


def samples_of(picture: NDArray[np.uint8]) -> Levels:
    """The means (n, 3) of cells on a sparse grid."""
    down, across = (min(_GRID, side // CELL_PX) for side in picture.shape[:2])
    tall, wide = picture.shape[0] // down, picture.shape[1] // across
    tiles = picture[: down * tall, : across * wide].reshape(down, tall, across, wide, 3)
    top, left = (tall - CELL_PX) // 2, (wide - CELL_PX) // 2
    blocks = tiles[:, top : top + CELL_PX, :, left : left + CELL_PX]
    return quartered(blocks.reshape(down * CELL_PX, across * CELL_PX, 3)).reshape(-1, 3)


@dataclass(frozen=True, eq=False)
class Exposure:
    """A change of exposure and white balance, as both a gain and an offset, since either may explain it."""

    gain: Levels
    offset: Levels
    noise: float  # the standard deviation of a cell's brightness that neither explains

    @classmethod
    def between(cls, before: Levels, after: Levels) -> "Exposure":
        """Estimate the change between two pictures' samples.

        Medians ignore motion in under half the picture.
        """
        unclipped = (np.minimum(before, after) > _BLACK) & (np.maximum(before, after) < _WHITE)
        usable = unclipped.all(axis=1)
        if np.count_nonzero(usable) >= _MIN_SAMPLES:
            before, after = before[usable], after[usable]
        gain, offset = _median((after + 1) / (before + 1)), _median(after - before)
        misfits = np.abs(np.array([after - before * gain, after - before - offset]) @ LUMA)
        noise = 1.48 * float(_median(misfits.T).min())
        return cls(gain, offset, noise if noise < _MAX_NOISE else 0.0)

    def bounds(self, cells: Levels) -> tuple[Levels, Levels]:
        """The lowest and highest that these cells may have become with nothing but the exposure changed."""
        # Broadcasting over a last axis of three is ten times slower than a whole row.
        gain, offset = (np.tile(values, cells.shape[1]).reshape(-1, 3) for values in (self.gain, self.offset))
        scaled = cells * (gain - 1)
        slack = _SLACK * np.maximum(np.abs(scaled), np.abs(offset))
        lowest = cells + np.minimum(scaled, offset) - slack
        highest = cells + np.maximum(scaled, offset) + slack
        # What was clipped may have been far past the limit, and so may not move at all.
        highest[cells > _WHITE] = 255
        return np.minimum(lowest, 255), np.maximum(highest, 0)


def _median(values: Levels) -> Levels:
    """Return the median along the first axis. On arrays this small, numpy's takes five times as long."""
    return np.partition(values, len(values) // 2, axis=0)[len(values) // 2]
