"""Plane geometry of things seen from above: footprints, and the points that they are measured from."""

import math
from typing import Any, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.records import Entity
from robomem.robot.transforms import Array

Floats = NDArray[np.floating[Any]]
ScalarT = TypeVar("ScalarT", bound=np.generic)

WALL_M = 0.005  # taken for the wall of a container or a cover, which is too thin to measure
MARGIN_M = 0.006  # by which a measured point may miss its surface


def quantile(values: NDArray[Any], share: float) -> float:
    """Return a quantile with no interpolation; np.quantile takes ten times as long on small arrays."""
    rank = int(share * (len(values) - 1))
    return float(np.partition(values, rank)[rank])


def thinned(points: NDArray[ScalarT], count: int) -> NDArray[ScalarT]:
    """Return about `count` of the points (..., n), evenly spread."""
    return points[..., :: max(points.shape[-1] // count, 1)]


def turned(xy: Floats, yaw: float) -> Array:
    """Return points (..., 2) turned about the origin."""
    cos, sin = math.cos(yaw), math.sin(yaw)
    return xy @ np.array([[cos, sin], [-sin, cos]])


def hull_of(points: Floats) -> Array:
    """Return the corners (n, 2) of the convex hull of points (2 or 3, n), anticlockwise."""
    millimetres = np.ascontiguousarray(points[:2].T * 1000, np.float32)  # OpenCV's tolerances suit pixels
    return np.asarray(cv2.convexHull(millimetres), float)[:, 0] / 1000


def area_of(hull: Array) -> float:
    return cv2.contourArea((hull * 1000).astype(np.float32)) / 1e6


def edges_of(hull: Array) -> Array:
    """Return a row (a, b, c) for each edge: a x + b y + c is a point's distance outside it."""
    along = np.concatenate([hull[1:], hull[:1]]) - hull
    outwards = along[:, ::-1] * (1, -1) / np.maximum(np.hypot(*along.T), 1e-9)[:, None]
    return np.column_stack([outwards, -(outwards * hull).sum(axis=1)])


def beyond(edges: Array, points: Floats) -> Array:
    """Return how far points (2 or 3, n) lie outside a hull with these edges; negative inside."""
    return (edges[:, :2] @ points[:2] + edges[:, 2:]).max(axis=0)


def outside_by(entity: Entity, xy: Floats) -> Array:
    """Return how far points (..., 2) lie outside the entity's footprint; negative inside."""
    offset = xy - entity.position[:2]
    if entity.is_round:
        return np.asarray(np.hypot(offset[..., 0], offset[..., 1]) - entity.radius_m)
    over = np.abs(turned(offset, -entity.yaw)) - np.array(entity.size[:2]) / 2
    along, across = over[..., 0], over[..., 1]
    return np.asarray(
        np.hypot(np.maximum(along, 0), np.maximum(across, 0)) + np.minimum(np.maximum(along, across), 0)
    )
