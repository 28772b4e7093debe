"""Watch points: detects real changes near given pixels, and ignores noise and changes of exposure."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.recording.exposure import CELL_PX, LUMA, Exposure, Levels, quartered, samples_of

_MIN_RADIUS_PX = 20
# Brightness and two colour differences, on the scale at which codecs round them.
_TO_YUV = np.array([LUMA, 0.564 * ([0, 0, 1] - LUMA), 0.713 * ([1, 0, 0] - LUMA)], np.float32)
# A change passes one of these limits, in one cell or in the mean of 3x3: (levels, times the noise).
_CELL_LIMIT, _AREA_LIMIT = (16.0, 7.5), (8.0, 3.5)
_FLASH = 24.0  # levels; when the whole picture jumps by more in one frame, it is no drift


@dataclass(frozen=True, eq=False)
class PixelChange:
    """A change that one picture shows around one watched point."""

    index: int  # of the picture
    point: int
    sudden: bool  # since the picture before; if not, it has built up since the last change
    before: NDArray[np.uint8]  # the cells around the point
    after: NDArray[np.uint8]


def default_radius_px(shape: Sequence[int]) -> int:
    return max(_MIN_RADIUS_PX, min(shape[:2]) // 20)


class Watch:
    """Detects changes in the square around each point, against the last picture and the last that changed.

    The second comparison finds what changes too slowly for the first. Exposure and noise are measured on the
    whole picture, and only when a square differs, so a quiet picture costs only its squares.
    """

    def __init__(
        self, first: NDArray[np.uint8], pixels: Sequence[Sequence[float]], radius_px: int | None = None
    ) -> None:
        """Watch these (column, row) pixels, which are inside the picture, from the `first` picture on.

        Pictures are not copied, so none may be written to once it is given.
        """
        radius_px = radius_px or default_radius_px(first.shape)
        cells = -(-2 * radius_px // CELL_PX)
        # Each square has a blank row of cells below it, so that an area never spans two.
        self._mosaic = np.zeros((len(pixels), (cells + 1) * CELL_PX, cells * CELL_PX, 3), np.uint8)
        self._squares = [
            (_span(row, cells, first.shape[0]), _span(column, cells, first.shape[1]))
            for column, row in pixels
        ]
        self._index, self._noise = 0, 0.0
        self._previous = self._kept = self._reduce(first)
        self._bounds = (self._kept.cells, self._kept.cells)

    def see(self, rgb: NDArray[np.uint8]) -> list[PixelChange]:
        """Take the next picture, which has the size of the first, and return what changed in it."""
        now, previous, kept = self._reduce(rgb), self._previous, self._kept
        self._previous, self._index = now, self._index + 1
        differs = self._exceeds(now.cells - previous.cells).any()
        if not differs and (kept is previous or not self._outside(now, self._bounds).any()):
            return []

        step = Exposure.between(previous.samples, now.samples)
        drift = step if kept is previous else Exposure.between(kept.samples, now.samples)
        self._noise = max(step.noise, drift.noise)
        flashed = np.abs(step.offset).max() > _FLASH
        self._bounds = (previous.cells, previous.cells) if flashed else step.bounds(previous.cells)
        changed = sudden = self._outside(now, self._bounds)
        if kept is not previous:
            self._bounds = drift.bounds(kept.cells)
            changed = sudden | self._outside(now, self._bounds)
        if not changed.any():
            return []
        self._kept, self._bounds, self._noise = now, (now.cells, now.cells), 0.0
        return [
            PixelChange(self._index, point, bool(sudden[point]), kept.around[point], now.around[point])
            for point in np.flatnonzero(changed).tolist()
        ]

    def _reduce(self, rgb: NDArray[np.uint8]) -> "_WatchedFrame":
        for tile, square in zip(self._mosaic, self._squares, strict=True):
            patch = rgb[square]
            tile[: patch.shape[0], : patch.shape[1]] = patch
        return _WatchedFrame(
            rgb, quartered(self._mosaic.reshape(-1, *self._mosaic.shape[2:])), len(self._squares)
        )

    def _outside(self, now: "_WatchedFrame", bounds: tuple[Levels, Levels]) -> NDArray[np.bool_]:
        return self._exceeds(now.cells - np.minimum(np.maximum(now.cells, bounds[0]), bounds[1]))

    def _exceeds(self, difference: Levels) -> NDArray[np.bool_]:
        """For each point, whether the difference is more than noise."""
        exceeds = np.zeros(len(self._squares), bool)
        if cv2.norm(difference, cv2.NORM_INF) <= _AREA_LIMIT[0]:  # nor can anything made from it be more
            return exceeds
        tiles = difference.reshape(len(exceeds), -1, *difference.shape[1:])
        stirred = np.flatnonzero(np.abs(tiles).reshape(len(tiles), -1).max(axis=1) > _AREA_LIMIT[0])
        cells = cv2.transform(np.concatenate(tiles[stirred]), _TO_YUV)
        areas = cv2.blur(cells, (3, 3), borderType=cv2.BORDER_CONSTANT)
        for values, (levels, times) in ((cells, _CELL_LIMIT), (areas, _AREA_LIMIT)):
            if cv2.norm(values, cv2.NORM_INF) > (limit := max(levels, times * self._noise)):
                exceeds[stirred] |= np.abs(values).reshape(len(stirred), -1).max(axis=1) > limit
        return exceeds


@dataclass(eq=False)
class _WatchedFrame:
    rgb: NDArray[np.uint8]
    cells: Levels  # all points' squares, one below the other
    points: int

    @cached_property
    def samples(self) -> Levels:
        return samples_of(self.rgb)

    @cached_property
    def around(self) -> NDArray[np.uint8]:
        return self.cells.astype(np.uint8).reshape(self.points, -1)


def _span(middle: float, cells: int, size: int) -> slice:
    """Return the rows or columns of a square around `middle`, cut to whole cells at the picture's edges."""
    start = round(middle) - cells * CELL_PX // 2
    stop = min(start + cells * CELL_PX, size)
    whole = (stop - max(start, 0)) // CELL_PX * CELL_PX
    return slice(0, whole) if start < 0 else slice(stop - whole, stop)
