"""Brings a track's size, pose and appearance up to date from a sighting at rest."""

from collections.abc import Sequence

import numpy as np

from robomem.geometry import WALL_M, outside_by, thinned
from robomem.perception.relations.support import RESTING_M, underside_z
from robomem.perception.sensing.view import View
from robomem.perception.tracking.detection import Detection
from robomem.perception.tracking.track import Track
from robomem.records import Entity
from robomem.robot.transforms import Array, vector
from robomem.volumes import footprint_of

_SAME_M = 0.007  # sizes that differ by less are one measurement and its noise
_MEASURED = ("position", "size", "yaw", "circular", "floor_m")


def measure(
    track: Track, detection: Detection, others: Sequence[Entity], views: Sequence[View], *, loaded: bool
) -> None:
    """Update a track from a detection at rest.

    A thing keeps its size unless more of it shows now, or it has been turned onto another side. `loaded` says
    that something is in or on it, which hides its form.
    """
    known, whole = track.entity, not detection.is_partial
    bottom = underside_z(detection, others, views, known.size[2])
    if bottom is None:
        return
    seen = detection.entity(bottom)
    growth = np.append(np.sort(seen.size[:2]) - np.sort(known.size[:2]), seen.size[2] - known.size[2])
    as_large = bool(growth[:2].min() > -_SAME_M)
    flipped = (detection.is_closed and not loaded) if known.is_container else seen.is_container
    same_sides = bool(
        np.abs(np.sort(seen.size) - np.sort(known.size)).max() < _SAME_M + 0.15 * max(known.size)
    )
    tipped = abs(growth[2]) > RESTING_M and same_sides and not (known.is_container and as_large)
    turned = flipped or tipped
    if known.is_container and not (turned or seen.is_container):  # its contents hide its floor
        seen = seen.but(floor_m=known.floor_m or WALL_M)
    contained = any(
        other.is_container and outside_by(other, detection.footprint.centre) < 0 for other in others
    )
    if not known.appearance:
        is_new = True
    elif detection.is_cropped:
        is_new = whole and flipped and as_large
    elif contained and track.has_moved:  # it leans on the wall, and on its neighbours
        is_new = whole and turned and same_sides
    elif not track.measured_whole:
        larger = growth.min() > -_SAME_M / 2 and growth.max() > _SAME_M / 2
        is_new = (whole or larger or tipped) and (seen.is_container or turned or not known.is_container)
    else:
        other_size = max(growth[0], abs(growth[1]), 1.5 * abs(growth[2])) > _SAME_M
        is_new = (turned and (whole or same_sides)) or (whole and other_size and same_sides and not loaded)
    if is_new:
        track.entity = known.but(knob=(), **{name: getattr(seen, name) for name in _MEASURED})
        if turned or not track.measured_whole:
            track.entity = detection.describe(track.entity)
        track.measured_whole = detection.shows_size
    elif growth[2] < RESTING_M:
        track.entity = known.but(position=(*known.position[:2], bottom))
    track.placed_whole = whole or as_large
    if is_new or not track.is_measured or (as_large and (whole or not detection.is_cropped)):
        track.keep_points(detection.all_round)
    if not known.appearance or ((whole or is_new) and not detection.is_cropped):
        track.keep_appearance(detection.appearance)
    if detection.embedding is not None:
        track.embedding = detection.embedding


def grown(track: Track, part: Detection) -> tuple[Entity, Array]:
    """Return the entity and its points, enlarged by a part that was hidden, such as its far side."""
    known = track.entity
    points = np.hstack([track.points, thinned(part.points, 150)])
    centre, length_m, width_m, yaw, circular = footprint_of(points)
    size = (length_m, width_m, max(known.top_m, part.top_m) - known.position[2])
    entity = known.but(position=vector([*centre, known.position[2]]), size=size, yaw=yaw, circular=circular)
    return entity, np.asarray(thinned(points, 500))
