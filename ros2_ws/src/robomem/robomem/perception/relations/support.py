"""Works out what a thing rests on or in."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from robomem.geometry import MARGIN_M, WALL_M, outside_by
from robomem.perception.sensing.view import View
from robomem.perception.tracking.detection import Detection
from robomem.records import TABLE, Entity, Proposition
from robomem.volumes import edge_points, encloses, surface_z

RESTING_M = 0.009  # between a thing's underside and what it rests on
_UNDERCUT_M = 0.02  # a ball or a bowl shows nothing of itself below this
_UNSEEN_M = 0.3  # of a standing thing, below its lowest part that shows; an arm before the camera has more
_OVERLAP = 0.08  # of a thing's points, over something that bears it


def placement(entity: Entity, others: Iterable[Entity], table_z_m: float) -> Proposition | None:
    """Return what the entity rests in or on, or None if it is in the air."""
    bottom, centre = entity.position[2], np.array(entity.position[:2])
    near = [other for other in others if math.dist(centre, other.position[:2]) < _reach_m(entity, other)]
    off_m = {other: float(outside_by(other, centre)) for other in near}
    around = [other for other in near if off_m[other] < 0 and _holds(other, entity)]
    container = min(around, key=lambda other: other.radius_m, default=None)
    on_table = abs(bottom - table_z_m) < RESTING_M
    under = [
        other
        for other in near
        if abs(bottom - _bearing_z(other)) < RESTING_M
        and other.position[2] < bottom + WALL_M
        and other.top_m < entity.top_m
        and not (other.is_container and entity.radius_m < other.radius_m - 2 * WALL_M)
        and off_m[other] < (0 if on_table or container else entity.radius_m)
    ]
    if container:  # it is on another of the contents only if the two make a stack
        under = [
            other
            for other in under
            if other.top_m > surface_z(container) + RESTING_M
            and off_m[other] < -other.size[1] / 3
            and 0.75 < other.radius_m / entity.radius_m < 1.4
        ]
    if under:
        bearer = max(under, key=lambda other: (off_m[other] < 0, _bearing_z(other)))
        return Proposition.of("on", entity.entity_id, bearer.entity_id)
    if container:
        return Proposition.of("inside", entity.entity_id, container.entity_id)
    return Proposition.of("on", entity.entity_id, TABLE) if on_table else None


def underside_z(
    detection: Detection, others: Sequence[Entity], views: Sequence[View], height_m: float | None = None
) -> float | None:
    """Return the height of what a detection stands on, or None if it is seen to be in the air.

    No camera sees an underside. The thing's known `height_m` is used if it puts the thing on a surface.
    """
    table_z_m, seen = detection.view.table.z_m, detection.entity(detection.low_m)
    centre = detection.footprint.centre
    near = [other for other in others if math.dist(centre, other.position[:2]) < _reach_m(seen, other)]
    under = [other for other in near if outside_by(other, centre) < 0 and other.top_m > table_z_m]
    levels = [(table_z_m, None), *((_level_for(seen, other), other) for other in under)]
    if height_m is not None:
        bottom = detection.top_m - height_m
        if any(other.is_container and surface_z(other) < bottom < other.top_m for other in under):
            return bottom
        nearest = min((z for z, _ in levels), key=lambda z: abs(z - bottom))
        if abs(nearest - bottom) < RESTING_M:
            return nearest
    # What it lies all around and hides is under it as under a cup, and does not bear it.
    near = [other for other in near if other.state == "visible" or not encloses(seen, other, MARGIN_M)]
    highest_m = min(detection.low_m + MARGIN_M, detection.top_m - 0.002)
    z = max(z for z, other in levels if not other or (z < highest_m and other in near))
    if detection.low_m - z < _UNDERCUT_M:
        return z
    if detection.low_m - z > _UNSEEN_M * (0.4 if detection.is_partial else 1):
        return _top_beneath(detection, near)
    rounded = detection.low_m - z < 0.3 * seen.size[2]  # a wheel on its edge hides more of itself
    return _top_beneath(detection, near) or (z if rounded or not _is_empty_below(seen, z, views) else None)


def _level_for(seen: Entity, other: Entity) -> float:
    """Return the height at which `other` would support the thing: its rim, if the thing cannot go in."""
    too_large = seen.size[1] > other.size[1] - 2 * WALL_M or seen.size[0] > other.size[0]
    if other.is_container and too_large and seen.position[2] > other.top_m - MARGIN_M:
        return other.top_m
    return surface_z(other)


def _is_empty_below(seen: Entity, z: float, views: Sequence[View]) -> bool:
    share = 0.5 if seen.position[2] - z < 2 * _UNDERCUT_M else 0.8
    probes = [edge_points(seen, share, level) for level in (z + 0.011, (z + seen.position[2]) / 2)]
    return any((view.gaps(each) > MARGIN_M).mean() > 0.2 for view in views for each in probes)


def _top_beneath(detection: Detection, near: Sequence[Entity]) -> float | None:
    """Return the top of something that it overlaps at its own lowest height.

    Its middle need not be over that thing: it may lie across several, or hide the part that bears it.
    """
    points = detection.points[:2].T
    level = (other for other in near if -RESTING_M < detection.low_m - other.top_m < _UNDERCUT_M)
    return max((o.top_m for o in level if (outside_by(o, points) < 0).mean() > _OVERLAP), default=None)


def _holds(container: Entity, entity: Entity) -> bool:
    sunk_m = max(WALL_M, entity.size[2] / 2)  # a jostled container may last have been measured tipped up
    level = container.position[2] - sunk_m < entity.position[2] < container.top_m - 0.002
    return container.is_container and level and min(entity.size[:2]) < min(container.size[:2])


def _bearing_z(entity: Entity) -> float:
    return entity.top_m if entity.is_container else surface_z(entity)


def _reach_m(first: Entity, second: Entity) -> float:
    return first.radius_m + 1.42 * second.radius_m
