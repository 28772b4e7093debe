"""The space that entities take up: a box or a cylinder each, which is hollow if it has a floor."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.geometry import MARGIN_M, WALL_M, Floats, outside_by, turned
from robomem.records import Entity
from robomem.robot.transforms import Array

_YAWS = np.radians(np.arange(0, 180, 3))
_DIRECTIONS = np.column_stack([np.cos(_YAWS), np.sin(_YAWS)])
_STRAYS = 0.012  # the share of points on each side that a footprint leaves out
_ROUND = 1.08  # the area of the circle around a round thing, over that of the rectangle, at most
_SECTORS, _HALF_ROUND = 32, 0.47  # the share of that circle that the near side of a round thing lies on
_SMALL_M = 0.044
_FALSE_FLOOR_M = 0.017


class Footprint(NamedTuple):
    centre: Array  # x, y
    length_m: float
    width_m: float
    yaw: float  # of its length
    circular: bool


def footprint_of(points: Floats) -> Footprint:
    """Fit a rectangle or a circle around points (2 or 3, n).

    The circle also completes a ball or a can whose far side the camera cannot see.
    """
    projected = _DIRECTIONS @ points[:2]
    stray = int(_STRAYS * points.shape[1])
    lows, highs = np.sort(projected, axis=1)[:, [stray, -1 - stray]].T
    spans, quarter = highs - lows, len(_YAWS) // 2
    perimeters = spans[:quarter] + spans[quarter:]
    best = int((np.roll(perimeters, 1) + 2 * perimeters + np.roll(perimeters, -1)).argmin())
    axes = sorted((best, best + quarter), key=lambda axis: -spans[axis])
    length_m, width_m = spans[axes].tolist()
    if width_m > 0.45 * length_m:
        kept = points[:2, ((projected >= lows[:, None]) & (projected <= highs[:, None])).all(axis=0)]
        middle_mm, radius_mm = cv2.minEnclosingCircle((kept.T * 1000).astype(np.float32, order="C"))
        centre, radius_m = np.array(middle_mm) / 1000, radius_mm / 1000
        x, y = kept - centre[:, None]
        on_circle = np.hypot(x, y) > 0.93 * radius_m - 0.0007
        arc = len(np.unique(np.arctan2(y, x)[on_circle] * (_SECTORS / math.tau) // 1)) / _SECTORS
        is_small = length_m < _SMALL_M  # noise rounds its corners
        half_round = arc > _HALF_ROUND and width_m < 0.85 * length_m and not is_small
        if half_round or math.pi / 4 * spans.max() ** 2 < (_ROUND - 0.14 * is_small) * length_m * width_m:
            return Footprint(centre, 2 * radius_m, 2 * radius_m, 0.0, True)
    middle = (lows + highs)[axes] / 2 @ _DIRECTIONS[axes]
    return Footprint(middle, length_m, width_m, float(_YAWS[axes[0]]), False)


def is_hollow(entity: Entity) -> bool:
    """Whether the entity has walls around a floor, as a bowl and a tray do."""
    return entity.floor_m > 0 or entity.is_container


def has_false_floor(entity: Entity) -> bool:
    """Whether a container's floor is so high that it must be a filling or a flap, which may give way."""
    return entity.is_container and entity.floor_m > _FALSE_FLOOR_M


def surface_z(entity: Entity) -> float:
    """Return the height at which something put in or on the entity comes to rest."""
    return entity.position[2] + (entity.floor_m or WALL_M) if is_hollow(entity) else entity.top_m


def clear_by(entity: Entity, xy: Floats) -> Array:
    """Return how far points (..., 2) lie from the entity's sides. Only the walls of a hollow thing count."""
    distance = outside_by(entity, xy)
    return np.abs(distance + WALL_M / 2) - WALL_M / 2 if is_hollow(entity) else distance


def distance_to(entity: Entity, points: Floats) -> Array:
    """Return how far points (3, n) lie from the entity's material; zero or less within it."""
    outside = outside_by(entity, points[:2].T)
    distance = np.maximum(outside, np.maximum(entity.position[2] - points[2], points[2] - entity.top_m))
    if is_hollow(entity):
        return np.maximum(distance, np.minimum(-outside - WALL_M, points[2] - surface_z(entity)))
    return distance


def on_material(entity: Entity, points: Floats, margin_m: float = MARGIN_M) -> NDArray[np.bool_]:
    """Return which points (3, n) lie in or on the entity's material."""
    (x, y, _), reach = entity.position, 1.42 * entity.radius_m + margin_m
    near = (np.abs(points[0] - x) < reach) & (np.abs(points[1] - y) < reach)
    near[near] = distance_to(entity, points[:, near]) < margin_m
    return near


def outline(entity: Entity) -> Array:
    """Return points (n, 2) along the footprint's edge, about its middle and at no yaw."""
    if entity.is_round:
        angles = np.linspace(0, math.tau, 32 if entity.is_container else 12, endpoint=False)
        return entity.radius_m * np.column_stack([np.cos(angles), np.sin(angles)])
    steps = np.linspace(-0.5, 0.5, 3 if entity.radius_m < 0.04 else 7)
    return np.array([(x, y) for x in steps for y in steps if 0.5 in (abs(x), abs(y))]) * entity.size[:2]


def edge_points(entity: Entity, share: float, z: float) -> Array:
    """Return points (3, n) along the footprint's edge, shrunk about its middle to a share of its size."""
    xy = turned(outline(entity) * share, entity.yaw) + entity.position[:2]
    return np.vstack([xy.T, np.full(len(xy), z)])


def encloses(outer: Entity, inner: Entity, slack_m: float) -> bool:
    """Whether `outer`'s footprint is longer and wider than `inner`'s and lies around it, within the slack."""
    if math.dist(outer.position[:2], inner.position[:2]) > 1.42 * outer.radius_m:
        return False
    larger = (np.sort(outer.size[:2]) > np.sort(inner.size[:2]) + WALL_M).all()
    return bool(larger and outside_by(outer, edge_points(inner, 0.7, 0.0)[:2].T).max() < slack_m)
