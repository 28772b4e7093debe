"""Follows a thing that has moved a little, by its colours and its size, though most of it is hidden."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.geometry import thinned
from robomem.perception.segmenting.segmenter import Instance
from robomem.perception.tracking.appearance import closeness, difference, resembles
from robomem.perception.tracking.cameras import CameraState
from robomem.perception.tracking.detection import Detection
from robomem.perception.tracking.matching import look_alike, moved_to_show
from robomem.perception.tracking.occlusion import seen_through
from robomem.perception.tracking.track import Track
from robomem.records import SECOND_NS, Entity
from robomem.robot.transforms import vector
from robomem.volumes import distance_to, on_material

_REACH_M = 0.03  # how far from where it was expected a thing is sought
_SPEED_M_S, _LOST_S = 0.15, 0.6  # and farther, for a while, if it has slid out of sight
_SNUG_M = 0.008
_FEWEST_PX = 12
_SAME_SIDE = 0.62  # between appearances, of a thing that has hardly turned
_SEARCH_M, _STEPS = (0.012, 0.004), np.array(list(itertools.product(range(-2, 3), repeat=3)))
_CLOSE = 0.4
_SPECK = np.ones((2, 2), np.uint8)


class Followed(NamedTuple):
    """A thing that was found near its last place."""

    track: Track
    entity: Entity  # at its new place
    detection: Detection


def follow(tracks: Sequence[Track], camera: CameraState, new: Instance) -> list[Followed]:
    """Find moving things in the new matter. Each pixel goes to the nearest thing that has its colour."""
    now_ns = camera.view.frame.stamp_ns
    alike = {track: _alike_near(track, new, now_ns) for track in tracks}
    expected = {track: track.predicted(now_ns) for track in tracks if len(alike[track]) >= _FEWEST_PX}
    found = _fit_all(expected, alike, camera, new)
    if len(expected) > 1:  # where they touch, the first shares were only roughly right
        found = _fit_all(expected | {each.track: each.entity for each in found}, alike, camera, new)
    return found


def mixed_up(found: Sequence[Followed]) -> set[Track]:
    """Return the look-alikes that were fitted into the same space, so that one has the other's pixels."""
    return {
        each.track
        for pair in itertools.combinations(found, 2)
        if math.dist(pair[0].entity.position, pair[1].entity.position) < 0.7 * min(pair[0].entity.size)
        and look_alike(pair[0].entity, pair[1].entity)
        for each in pair
    }


def _alike_near(track: Track, new: Instance, now_ns: int) -> NDArray[np.intp]:
    unseen_s = (now_ns - track.entity.seen_ns) / SECOND_NS - 0.1
    lost = track.is_restless(now_ns) and 0 < unseen_s < _LOST_S
    near = np.flatnonzero(
        on_material(track.predicted(now_ns), new.points, _REACH_M + lost * _SPEED_M_S * unseen_s)
    )
    return near[resembles(track.entity.appearance, new.tones[near])] if len(near) >= _FEWEST_PX else near


def _fit_all(
    expected: Mapping[Track, Entity],
    alike: Mapping[Track, NDArray[np.intp]],
    camera: CameraState,
    new: Instance,
) -> list[Followed]:
    distances = np.full((len(expected) + 1, len(new)), np.inf)
    for row, (track, entity) in enumerate(expected.items(), start=1):
        distances[row, alike[track]] = distance_to(entity, new.points[:, alike[track]])
    owners = distances.argmin(axis=0)
    fits = (
        _fit(track, entity, new.part(owners == row), camera)
        for row, (track, entity) in enumerate(expected.items(), start=1)
    )
    return [each for each in fits if each]


def _fit(track: Track, expected: Entity, share: Instance, camera: CameraState) -> Followed | None:
    view = camera.view
    share = share.part(
        cv2.morphologyEx(view.mask_of(share.pixels), cv2.MORPH_OPEN, _SPECK).ravel()[share.pixels] > 0
    )
    if len(share) < _FEWEST_PX:
        return None
    if track in camera.kept:
        share += camera.instance_of(camera.kept[track])
    detection = Detection(share, is_cropped=True)
    # A hand that pushes it may have some of its colours, and so may what it has been put against.
    doubtful = (closeness(track.entity.appearance, detection.instance.tones) < _CLOSE).mean() > 0.25
    if not _fits_within(detection, expected) or (doubtful and not track.handled):
        expected = _best_place(track, expected, share)
        snug = distance_to(expected, share.points) < _SNUG_M
        if snug.sum() < _FEWEST_PX:
            return None
        detection = Detection(share.part(snug), is_cropped=True)
    entity = moved_to_show(expected, detection)
    if _is_too_small(detection, entity) and not track.is_restless(view.frame.stamp_ns):
        return None
    there = (
        np.asarray(thinned(track.points, 60)) + np.subtract(entity.position, track.entity.position)[:, None]
    )
    if (
        not _is_plausible(track, detection)
        or seen_through(view, there[:, there[2] >= np.median(there[2])]) > 0.5
    ):
        return None
    return Followed(track, entity, detection)


def _is_plausible(track: Track, detection: Detection) -> bool:
    """Return whether the detection looks enough like the thing.

    A glimpse will do for a thing that is already moving. One that has just begun to move must look much as it
    did.
    """
    known = track.entity.appearance or detection.appearance
    if track.handled or track.is_restless(detection.view.frame.stamp_ns) or not (track.loose or track.fading):
        return difference(known, detection.appearance, partly=detection.is_partial) < 2 * _SAME_SIDE
    area_m2 = len(detection.instance) * detection.pitch_m**2
    return area_m2 > 0.3 * track.shown_m2 and difference(known, detection.appearance) < _SAME_SIDE


def _best_place(track: Track, expected: Entity, share: Instance) -> Entity:
    """Return the entity at the nearby place that best fits its share of the pixels, by a grid search."""
    view = share.view
    weights = np.zeros_like(view.depth)
    weights[share.pixels] = closeness(track.entity.appearance, share.tones)
    points = np.asarray(thinned(track.points, 50)) - np.array(track.entity.position)[:, None]
    some = share.part(np.asarray(thinned(np.arange(len(share)), 50)))
    worth = weights[some.pixels].clip(0.01) ** 2
    best = np.array(expected.position)
    for step_m in _SEARCH_M:
        places = best + step_m * _STEPS
        places[:, 2] = places[:, 2].clip(view.table.z_m)
        tried = (points[:, None] + places.T[:, :, None]).reshape(3, -1)
        gaps_m, own = view.gaps(tried), weights[view.pixels_at(tried)]
        votes = own * (np.abs(gaps_m) < step_m + 0.002) - 0.5 * (gaps_m > 2 * step_m + 0.004)
        moved_back = (some.points[:, None] - (places - expected.position).T[:, :, None]).reshape(3, -1)
        taken_in = (
            (distance_to(expected, moved_back) < step_m / 2).reshape(len(places), -1) @ worth / worth.sum()
        )
        strayed_m = np.linalg.norm(places - expected.position, axis=1)
        scores = votes.reshape(len(places), -1).mean(axis=1) + 0.4 * taken_in - strayed_m
        best = places[scores.argmax()]
    return expected.but(position=vector(best))


def _fits_within(detection: Detection, entity: Entity) -> bool:
    footprint = detection.footprint
    sides = np.array([footprint.width_m, footprint.length_m, detection.top_m - detection.low_m])
    longest_m = max(entity.size[:2]) * (1.0 if entity.is_round else 1.15)  # a part may show its diagonal
    return bool((sides < 1.05 * np.array([min(entity.size[:2]), longest_m, entity.size[2]]) + _SNUG_M).all())


def _is_too_small(detection: Detection, entity: Entity) -> bool:
    """Whether the camera sees through much of the room that the entity would take up there."""
    if (
        detection.footprint.length_m > max(entity.size[:2]) - 2 * _SNUG_M
        and detection.top_m > entity.top_m - _SNUG_M
    ):
        return detection.footprint.width_m < 0.6 * min(entity.size[:2]) and not detection.is_partial
    return not detection.is_partial
