"""The pinhole model: pixels to rays and points, and points to pixels. A pixel is (column, row)."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from robomem.records import Frame, Vector
from robomem.robot.transforms import Array, vector

_PINHOLE_PX = 2  # a depth hole is bridged from readings this near
_SAME_SURFACE_M = 0.02
_FARTHEST_M = 10.0
_AT_REST = 0.002  # in metres and radians


def point_at(frame: Frame, pixel: Sequence[float]) -> Vector | None:
    """What a pixel shows, in the base frame. None outside the picture, or on a hole in the depth.

    A speck of a hole is bridged if the readings around it lie on one surface.
    """
    if not is_inside(frame, pixel):
        return None
    column, row = (int(value + 0.5) for value in pixel)
    depth_m = float(frame.depth_m[row, column])
    if depth_m <= 0:
        rows, columns = (slice(max(at - _PINHOLE_PX, 0), at + _PINHOLE_PX + 1) for at in (row, column))
        around = frame.depth_m[rows, columns]
        readings = around[around > 0]
        if readings.size < around.size / 3 or np.ptp(readings) > _SAME_SURFACE_M:
            return None
        depth_m = float(np.median(readings))
    fx, fy, cx, cy = frame.intrinsics
    in_camera = [(pixel[0] - cx) / fx * depth_m, (pixel[1] - cy) / fy * depth_m, depth_m, 1.0]
    return vector((frame.camera_to_base @ in_camera)[:3])


def pixel_of(frame: Frame, point_in_base: Sequence[float]) -> tuple[float, float] | None:
    """Where a point would show, whether or not something hides it. None if it is out of view."""
    column, row = project(frame, np.array(point_in_base, dtype=float)[:, None])[:, 0].tolist()
    ahead_m = frame.camera_to_base[:3, 2] @ (point_in_base - frame.camera_to_base[:3, 3])
    return (column, row) if ahead_m > 0 and is_inside(frame, (column, row)) else None


def is_inside(frame: Frame, pixel: Sequence[float]) -> bool:
    height, width = frame.depth_m.shape
    return bool(-0.5 <= pixel[0] < width - 0.5 and -0.5 <= pixel[1] < height - 0.5)


def has_same_view(first: Frame, second: Frame) -> bool:
    """Whether each pixel of two frames looks along the same ray."""
    same_lens = first.intrinsics == second.intrinsics and first.depth_m.shape == second.depth_m.shape
    return same_lens and bool(np.abs(first.camera_to_base - second.camera_to_base).max() < _AT_REST)


def depth_of_plane(frame: Frame, z_m: float) -> NDArray[np.float32]:
    """The depth image of a level plane; 0 above its horizon."""
    rises = frame.camera_to_base[2, :3].astype(np.float32) @ rays_of(frame, 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        depth_m = np.float32(z_m - frame.camera_to_base[2, 3]) / rises
    return np.where((depth_m > 0) & (depth_m < _FARTHEST_M), depth_m, 0).reshape(frame.depth_m.shape)


def rays_of(frame: Frame, stride: int) -> NDArray[np.float32]:
    """For every `stride`-th pixel, its ray (3, pixels) in the optical frame, with z = 1."""
    return _rays(frame.intrinsics, frame.depth_m.shape, stride)


@lru_cache(maxsize=32)
def _rays(intrinsics: tuple[float, ...], shape: tuple[int, int], stride: int) -> NDArray[np.float32]:
    fx, fy, cx, cy = intrinsics
    rows, columns = np.mgrid[0 : shape[0] : stride, 0 : shape[1] : stride].reshape(2, -1)
    return np.array([(columns - cx) / fx, (rows - cy) / fy, np.ones(rows.size)], dtype=np.float32)


def project(frame: Frame, points: Array) -> Array:
    """Return the column and row (2, n) of points (3, n) in the base frame."""
    return project_optical(frame, frame.camera_to_base[:3, :3].T @ (points - frame.camera_to_base[:3, 3:]))


def project_optical(frame: Frame, points: Array) -> Array:
    """Return the column and row (2, n) of points (3, n) in the optical frame; far outside if behind it."""
    (fx, fy, cx, cy), (x, y, z) = frame.intrinsics, points
    z = np.maximum(z, 1e-6)
    return np.array([fx * x / z + cx, fy * y / z + cy])
