"""Template matching for things at rest, which is cheaper and steadier than segmenting each frame."""

from typing import NamedTuple

import cv2
import numpy as np

from robomem.perception.segmenting.segmenter import Instance
from robomem.perception.sensing.view import Mask, Pixels, View

_SAME_M = 0.005  # beyond the sensor's noise
_OTHER_TONE = 0.3
_SHADED = np.array([0.6, 1, 1], np.float32)
_FLICKER = 0.1
_GLIMPSE_PX = 6


class Comparison(NamedTuple):
    """The result of comparing a view with an imprint."""

    kept: Pixels  # that still show the thing
    area_m2: float  # of those
    moved: bool  # the camera sees past it, or sees another colour there

    @property
    def seen(self) -> bool:
        return len(self.kept) > 0 and not self.moved


class Imprint:
    """A template of a thing at rest in one still camera: the depth and the tone of each of its pixels."""

    def __init__(self, instance: Instance) -> None:
        self._scene_depth = instance.view.depth
        self.pixels = np.empty(0, np.intp)
        self._readings = np.empty((0, 6), np.float32)
        self.add(instance)

    def add(self, instance: Instance) -> None:
        """Add a part of the thing that has come into view."""
        view = instance.view
        old = view.mask_of(instance.pixels).ravel()[self.pixels] == 0
        if len(instance) < _FLICKER * len(self.pixels) and len(instance) < 2 * np.count_nonzero(~old):
            return  # these are mostly its own edge, flickering
        # Beside an edge, a pixel may flicker to the depth of any of its neighbours.
        around = instance.pixels + np.add.outer(view.shape[1] * np.arange(-1, 2), np.arange(-1, 2)).reshape(
            -1, 1
        )
        farthest = np.maximum(view.depth.take(around, mode="clip").max(axis=0), instance.depth)
        tolerance = _SAME_M + 4 * view.noise_m(instance.depth)
        readings = np.column_stack([instance.depth, tolerance, farthest + tolerance - 0.002, instance.tones])
        self.pixels = np.append(self.pixels[old], instance.pixels)
        self._readings = np.vstack([self._readings[old], readings])
        self._depth, self._tolerance, self._farthest = np.ascontiguousarray(self._readings[:, :3].T)
        inner = cv2.erode(view.mask_of(self.pixels), np.ones((3, 3), np.uint8)).ravel()[self.pixels] > 0
        self._inner = inner if inner.mean() > 0.2 else np.ones(len(inner), bool)

    def compare(self, view: View) -> Comparison:
        """Return which pixels still show the thing, and whether it has moved.

        Pixels that something hides, or that have no depth, count neither way.
        """
        depth = view.depth[self.pixels]
        same = (np.abs(depth - self._depth) < self._tolerance) & ~view.robot[self.pixels]
        past = np.count_nonzero(depth > self._farthest)
        sure = np.flatnonzero(same & self._inner)
        some = sure[:: len(sure) // 60 + 1]
        changes = (view.tones[self.pixels[some]] - self._readings[some, 3:]) * _SHADED
        recoloured = np.count_nonzero((changes * changes).sum(axis=1) > _OTHER_TONE**2) > 0.4 * len(some)
        moved = past > 3 + 0.6 * np.sqrt(len(self.pixels)) or (recoloured and len(sure) > 0.3 * len(same))
        # Another thing in its place meets its surface too, but only along a line.
        glimpsed = len(sure) >= max(_GLIMPSE_PX, 1.5 * np.sqrt(len(same)) - 12) and not recoloured
        kept = self.pixels[same & glimpsed]
        pitch_m = float(self._depth[0]) * view.stride / view.frame.intrinsics[0]
        return Comparison(kept, len(kept) * pitch_m**2, bool(moved))

    def was_empty(self, instance: Instance) -> Mask:
        """Return which of an instance's points the camera saw through when this imprint was made."""
        margin_m = _SAME_M + 4 * instance.view.noise_m(instance.depth)
        return self._scene_depth[instance.pixels] > instance.depth + margin_m
