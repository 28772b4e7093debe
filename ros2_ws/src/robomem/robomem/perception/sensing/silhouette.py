"""The silhouettes that convex bodies, such as the robot's links, have in a picture."""

import itertools
from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.robot.body import Posture
from robomem.robot.transforms import Array

_CORNERS = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))
_EDGES = np.array([(a, b) for a, b in itertools.permutations(range(8), 2) if (a ^ b).bit_count() == 1])
_NEAREST_M = 0.005  # to the lens
_SHIFT = 4  # bits of a pixel's fraction, in OpenCV's drawing


class Silhouette:
    """The convex hull of some columns and rows (n, 2)."""

    def __init__(self, pixels: Array) -> None:
        self._hull = cv2.convexHull((pixels * (1 << _SHIFT)).round().astype(np.int32))
        left, top, width, height = cv2.boundingRect(self._hull)
        self.box = (
            left >> _SHIFT,
            top >> _SHIFT,
            ((left + width) >> _SHIFT) + 2,
            ((top + height) >> _SHIFT) + 2,
        )

    @property
    def area_px(self) -> float:
        return cv2.contourArea(self._hull) / (1 << 2 * _SHIFT)

    def draw(self, mask: NDArray[np.uint8], origin: tuple[int, int] = (0, 0), wider_px: int = 0) -> None:
        """Set its pixels to 1, in a mask whose first pixel is at `origin`."""
        hull = self._hull - np.array((origin[0] << _SHIFT, origin[1] << _SHIFT), np.int32)
        cv2.fillConvexPoly(mask, hull, (1,), cv2.LINE_8, _SHIFT)
        if wider_px:
            cv2.polylines(mask, [hull], True, (1,), 2 * wider_px, cv2.LINE_8, _SHIFT)


def projected(projection: Array, points: Array) -> Array:
    """Return the columns and rows (..., 2) of points (..., 3), by a camera's 3×4 matrix."""
    scaled = points @ projection[:, :3].T + projection[:, 3]
    return np.asarray(scaled[..., :2] / np.maximum(scaled[..., 2:], _NEAREST_M)).clip(-4000, 4000)


def robot_silhouettes(posture: Posture, projection: Array) -> Iterator[Silhouette]:
    """Yield the silhouette of the box around each link. An edge is cut where it passes the lens."""
    boxes = posture.boxes_to_base
    corners = _CORNERS * posture.half_sizes[:, None] @ boxes[:, :3, :3].swapaxes(1, 2) + boxes[:, None, :3, 3]
    ends = corners[:, _EDGES]
    ahead_m = ends @ projection[2, :3] + projection[2, 3] - _NEAREST_M
    share = (-ahead_m[..., 0]).clip(0) / np.maximum(ahead_m[..., 1] - ahead_m[..., 0], 1e-9)
    cut = projected(projection, ends[:, :, 0] + share[..., None] * (ends[:, :, 1] - ends[:, :, 0]))
    for pixels, is_ahead in zip(cut, ahead_m.max(axis=2) > 0, strict=True):
        if is_ahead.any():
            yield Silhouette(pixels[is_ahead])
