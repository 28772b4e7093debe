"""Gives clean renders the faults of a real RGB-D sensor, from banks that are drawn once."""

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem_sim.scene import Scene

_COLOR_SIGMA = 4.0  # of 255
_DEPTH_SIGMA_AT_1_M = 0.0015  # grows with the square of the distance, as a stereo camera's does
_HOLE_SHARE = 0.03
_HOLE_WIDTH_PX = 4


class SensorNoise:
    """Each frame takes a window of every bank, at a random offset."""

    def __init__(self, scene: Scene, image_size: tuple[int, int]) -> None:
        self._width, self._height = image_size
        self._rng = np.random.default_rng(scene.seed)
        bank = (2 * self._height, 2 * self._width)
        self._color = self._depth = self._readable = None
        if scene.switches.color_noise:
            self._color = self._rng.normal(0, _COLOR_SIGMA, (*bank, 3)).round().astype(np.int16)
        if scene.switches.depth_noise:
            self._depth = self._rng.normal(0, _DEPTH_SIGMA_AT_1_M, bank).astype(np.float32)
        if scene.switches.depth_holes:
            coarse = self._rng.normal(size=[side // _HOLE_WIDTH_PX + 1 for side in bank])
            field = cv2.resize(coarse, bank[::-1], interpolation=cv2.INTER_CUBIC)
            self._readable = (field > np.quantile(field, _HOLE_SHARE)).astype(np.float32)

    def color(self, rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
        if self._color is None:
            return rgb
        return np.asarray(cv2.add(rgb, self._color[self._window()], dtype=cv2.CV_8U), dtype=np.uint8)

    def depth(self, depth_m: NDArray[np.float32]) -> NDArray[np.float32]:
        if self._depth is not None:
            depth_m = depth_m + depth_m * depth_m * self._depth[self._window()]
        if self._readable is not None:
            depth_m = depth_m * self._readable[self._window()]
        return depth_m

    def _window(self) -> tuple[slice, slice]:
        row, column = self._rng.integers((self._height, self._width))
        return slice(row, row + self._height), slice(column, column + self._width)
