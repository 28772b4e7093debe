"""Tells a thing that is out of sight from one that is not there. A missing detection is not absence."""

import math
from collections.abc import Sequence

import numpy as np

from robomem.geometry import WALL_M, outside_by, thinned
from robomem.perception.sensing.view import View
from robomem.perception.tracking.track import Track
from robomem.records import Entity
from robomem.robot.transforms import Array
from robomem.volumes import edge_points

_PAST_M = 0.008
_PROBES = 60


def seen_through(view: View, points: Array) -> float:
    """Return the share of points (3, n) that the camera sees past, in their pixels and those beside them."""
    pixels = view.pixels_at(points)
    camera_to_base = view.frame.camera_to_base
    distance = (camera_to_base[:3, 2] @ (points - camera_to_base[:3, 3:])).astype(np.float32)
    around = pixels + np.array([[0], [1], [-1], [view.shape[1]], [-view.shape[1]]])
    nearest = view.depth.take(around, mode="clip").min(axis=0)
    past = (pixels >= 0) & (nearest > distance + _PAST_M + 3 * view.noise_m(distance))
    return float(past.mean())


def is_absent(track: Track, views: Sequence[View]) -> bool:
    """Whether a camera looks through the thing's place, or sees bare table where a flat thing lay."""
    points = np.asarray(thinned(track.points, _PROBES))
    upper = points[:, points[2] >= np.median(points[2]) - 0.002]
    return any(seen_through(view, upper) > 0.3 or _is_bare(view, upper) for view in views)


def could_hide_in(container: Entity, track: Track, others: Sequence[Entity], views: Sequence[View]) -> bool:
    """Whether there is a free place in the container at which no camera would see the thing."""
    entity = track.entity
    share = max(1 - (min(entity.size[:2]) + 2 * WALL_M) / min(container.size[:2]), 0.0)
    points = np.asarray(thinned(track.points, _PROBES // 2))
    for place in np.asarray(thinned(edge_points(container, share, entity.position[2]), 8)).T:
        taken = any(outside_by(other, place[:2]) < min(entity.size[:2]) / 3 for other in others)
        there = points + (place - entity.position)[:, None]
        if not taken and all(seen_through(view, there) < 0.2 for view in views):
            return True
    return False


def is_in_view(entity: Entity, z: float, views: Sequence[View]) -> bool:
    """Whether nothing hides the entity's footprint at this height from one of the cameras."""
    return any((view.gaps(edge_points(entity, 0.6, z)) > -_PAST_M).mean() > 0.6 for view in views)


def robot_hides(entity: Entity, view: View) -> bool:
    pixels = view.pixels_at(edge_points(entity, 0.6, entity.top_m))
    return bool(view.robot[pixels[pixels >= 0]].sum() > 0.3 * len(pixels))


def is_displaced(entity: Entity, others: Sequence[Entity]) -> bool:
    """Return whether another thing now stands where the entity stood."""
    centre, middle_z = np.array(entity.position[:2]), entity.position[2] + min(entity.size[2] / 2, 0.02)
    return any(
        math.dist(centre, other.position[:2]) < 1.42 * other.radius_m
        and other.position[2] < middle_z < other.top_m
        and not other.is_container
        and outside_by(other, centre) < 0
        for other in others
    )


def _is_bare(view: View, points: Array) -> bool:
    pixels = view.pixels_at(points)
    level = np.abs(view.z[pixels] - view.table.z_m) < _PAST_M
    bare = (pixels >= 0) & (view.depth[pixels] > 0) & level & ~view.matter[pixels] & ~view.robot[pixels]
    return bool(bare.mean() > 0.7)
