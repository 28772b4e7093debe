"""Gives clean renders the faults of a real RGB-D sensor, from banks that are drawn once."""

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem_sim.scene import SceneConditions

_COLOR_SIGMA = 4.0  # of 255
_HOLE_SHARE = 0.03
_HOLE_WIDTH_PX = 4
_EDGE_STEP = 0.015  # between neighbouring pixels, as a share of their distance
# Shares of the pixels on either side of a depth edge, in each frame.
_OTHER_SIDE_SHARE, _IN_BETWEEN_SHARE, _DROPOUT_SHARE = 0.15, 0.15, 0.2
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class SensorNoise:
    """Adds noise and holes to rendered frames. Each takes a random window of noise that was drawn once."""

    def __init__(self, scene: SceneConditions, image_size: tuple[int, int]) -> None:
        self._width, self._height = image_size
        self._rng = np.random.default_rng(scene.seed)
        self._switches = scene.switches
        bank = (2 * self._height, 2 * self._width)
        self._color = self._depth = self._readable = None
        if scene.switches.color_noise:
            self._color = self._rng.normal(0, _COLOR_SIGMA, (*bank, 3)).round().astype(np.int16)
        if scene.switches.depth_noise:
            self._depth = self._rng.normal(0, scene.depth_sigma_m, bank).astype(np.float32)
        if scene.switches.depth_holes:
            coarse = self._rng.normal(size=[side // _HOLE_WIDTH_PX + 1 for side in bank])
            field = cv2.resize(coarse, bank[::-1], interpolation=cv2.INTER_CUBIC)
            self._readable = (field > np.quantile(field, _HOLE_SHARE)).astype(np.float32)

    def color(self, rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
        if self._color is None:
            return rgb
        return np.asarray(cv2.add(rgb, self._color[self._window()], dtype=cv2.CV_8U), dtype=np.uint8)

    def depth(self, depth_m: NDArray[np.float32]) -> NDArray[np.float32]:
        if self._switches.edge_flicker or self._switches.edge_dropout:
            depth_m = self._spoil_edges(depth_m)
        if self._depth is not None:  # it grows with the square of the distance, as a stereo camera's does
            depth_m = depth_m + depth_m * depth_m * self._depth[self._window()]
        if self._readable is not None:
            depth_m = depth_m * self._readable[self._window()]
        return depth_m

    def _spoil_edges(self, depth_m: NDArray[np.float32]) -> NDArray[np.float32]:
        """Give some pixels beside a depth step the other side's depth, one in between, or none."""
        spoilt = depth_m.flatten()
        nearest, farthest = (rank(depth_m, _NEIGHBOURS).ravel() for rank in (cv2.erode, cv2.dilate))
        edge = np.flatnonzero(farthest - nearest > _EDGE_STEP * spoilt)
        edge = edge[nearest[edge] > 0]  # where there is no reading, there is no other side
        own = spoilt[edge]
        down, up = nearest[edge] - own, farthest[edge] - own
        step = np.where(up > -down, up, down)
        step[np.abs(step) < _EDGE_STEP * own] = 0  # a steep surface, and no edge
        fate, share = self._rng.random((2, len(edge)), dtype=np.float32)
        if self._switches.edge_flicker:
            share[fate < _OTHER_SIDE_SHARE] = 1
            own += step * share * (fate < _OTHER_SIDE_SHARE + _IN_BETWEEN_SHARE)
        if self._switches.edge_dropout:
            own[(fate > 1 - _DROPOUT_SHARE) & (step != 0)] = 0
        spoilt[edge] = own
        return spoilt.reshape(depth_m.shape)

    def _window(self) -> tuple[slice, slice]:
        row, column = self._rng.integers((self._height, self._width))
        return slice(row, row + self._height), slice(column, column + self._width)
