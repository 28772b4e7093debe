"""The pinhole model: pixels to rays, and points to pixels."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from robomem.records import Frame
from robomem.robot.transforms import Array


def rays_of(frame: Frame, stride: int) -> NDArray[np.float32]:
    """For every `stride`-th pixel, its ray (3, pixels) in the optical frame, with z = 1."""
    return _rays(frame.intrinsics, frame.depth_m.shape, stride)


@lru_cache(maxsize=32)
def _rays(intrinsics: tuple[float, ...], shape: tuple[int, int], stride: int) -> NDArray[np.float32]:
    fx, fy, cx, cy = intrinsics
    rows, columns = np.mgrid[0 : shape[0] : stride, 0 : shape[1] : stride].reshape(2, -1)
    return np.array([(columns - cx) / fx, (rows - cy) / fy, np.ones(rows.size)], dtype=np.float32)


def project(frame: Frame, points: Array) -> Array:
    """The column and row (2, n) of points (3, n) in the base frame; far outside if behind the camera."""
    fx, fy, cx, cy = frame.intrinsics
    x, y, z = frame.camera_to_base[:3, :3].T @ (points - frame.camera_to_base[:3, 3:])
    z = np.maximum(z, 1e-6)
    return np.array([fx * x / z + cx, fy * y / z + cy])
