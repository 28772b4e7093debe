"""Rigid transforms as 4x4 matrices."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.transform import Rotation

from robomem.records import Pose, Vector

Array = NDArray[np.float64]


def transform(position: ArrayLike, rotation: ArrayLike) -> Array:
    matrix = np.eye(4)
    matrix[:3, :3] = rotation
    matrix[:3, 3] = position
    return matrix


def from_pose(pose: Pose) -> Array:
    return transform(pose.position, Rotation.from_quat(pose.orientation).as_matrix())


def to_pose(matrix: Array) -> Pose:
    return Pose(
        position=vector(matrix[:3, 3]), orientation=Rotation.from_matrix(matrix[:3, :3]).as_quat().tolist()
    )


def vector(values: ArrayLike) -> Vector:
    x, y, z = np.asarray(values).tolist()
    return (x, y, z)


def pointing_down(position: ArrayLike, yaw: float) -> Pose:
    """Return a pose with the tool straight down, its x axis along `yaw` and its fingers opening across it."""
    return Pose(position=vector(position), orientation=(math.cos(yaw / 2), math.sin(yaw / 2), 0.0, 0.0))


def yaw_of(matrix: Array) -> float:
    return math.atan2(matrix[1, 0], matrix[0, 0])
