"""Assigns newly visible pixels to the known things that they belong to, and segments the rest."""

import math
from collections.abc import Sequence

import numpy as np

from robomem.perception.segmenting.segmenter import Instance, Segmenter
from robomem.perception.sensing.view import Mask
from robomem.perception.tracking.appearance import resembles, share_alike
from robomem.perception.tracking.cameras import CameraState, Candidate
from robomem.perception.tracking.detection import Detection
from robomem.perception.tracking.imprint import Imprint
from robomem.perception.tracking.matching import mismatch
from robomem.perception.tracking.measuring import grown
from robomem.perception.tracking.track import Track
from robomem.records import Entity
from robomem.volumes import on_material

_FEWEST_PX = 8
_AROUND_LOAD_M = 0.02  # what the hand carries swings and tilts
_HANDLE_M = 0.035  # by which a hidden part may lengthen a thing that seemed to show whole
_AROUND_PX = 12
_SLIVER_M = 0.017
_MOSTLY = 0.75
_IN_PLACE_M = 0.012


def claim(
    camera: CameraState, new: Instance, at_rest: Sequence[Track], carried: Sequence[Entity]
) -> Instance:
    """Give each thing the new matter that lies on it and has its colours, and return the rest."""
    free = np.ones(len(new), bool)
    for entity in carried:
        free &= ~on_material(entity, new.points, _AROUND_LOAD_M)
    for track in _smallest_first(at_rest):
        own = np.flatnonzero(track.holds(new.points) & free)
        if len(own) >= _FEWEST_PX:
            own = own[resembles(track.entity.appearance, new.tones[own])]
            if imprint := track.imprints.get(camera.name):
                own = own[~imprint.was_empty(new.part(own))]
            if len(own) >= _FEWEST_PX:
                free[own] = False
                give(track, new.part(own), camera)
    return new.part(free)


def claim_whole(
    camera: CameraState, new: Instance, recalled: Sequence[Track], segmenter: Segmenter
) -> list[Track]:
    """Match things restored from the database with whole instances in their places, and return those found.

    Such a thing is known only as a box or a cylinder. That lacks the slope of a bowl, so `claim` would give
    it only a part.
    """
    shown = [track for track in recalled if np.count_nonzero(track.holds(new.points)) >= _FEWEST_PX]
    among = camera.view.mask_of(new.pixels).ravel().view(bool)
    detections = [Detection(each) for each in segmenter.segment(camera.view, among)] if shown else []
    found = []
    for track in _smallest_first(shown):
        if detection := next((each for each in detections if _is_whole_of(each, track)), None):
            detections.remove(detection)
            give(track, detection.instance, camera)
            track.unmeasured = detection
            found.append(track)
    return found


def _is_whole_of(detection: Detection, track: Track) -> bool:
    known = track.entity
    in_place = math.dist(detection.footprint.centre, known.position[:2]) < _IN_PLACE_M
    in_place &= abs(detection.top_m - known.top_m) < _IN_PLACE_M
    return in_place and mismatch(track, detection.entity(known.position[2]), detection) < 1


def segment(camera: CameraState, among: Mask, at_rest: Sequence[Track], segmenter: Segmenter) -> None:
    """Make candidates of these pixels, except of those that turn out to be parts of known things."""
    for candidate in camera.replace_candidates(among, segmenter.segment(camera.view, among)):
        owners = (t for t in _smallest_first(at_rest) if _is_part_of(candidate, t, camera, segmenter))
        if track := next(owners, None):
            camera.remove(candidate)
            give(track, candidate.detection.instance, camera)
            if not (track.has_moved and track.measured_whole) and not _lies_within(candidate, track):
                track.entity, points = grown(track, candidate.detection)
                track.keep_points(points)
                if not track.measured_whole:
                    track.unmeasured = Detection(camera.instance_of(camera.kept[track]))


def segment_afresh(track: Track, camera: CameraState, segmenter: Segmenter) -> Detection | None:
    """Segment a followed thing again, with any matter that adjoins it, and return its detection."""
    view, own = camera.view, camera.view.mask_of(camera.kept[track])
    around = view.widened(camera.kept[track], _AROUND_PX)
    among = (around & view.matter & ~camera.explained) | own.ravel().view(bool)
    shares = {
        each: own.ravel()[each.pixels].sum() / len(camera.kept[track])
        for each in segmenter.segment(view, among)
    }
    return next((Detection(each) for each, share in shares.items() if share > _MOSTLY), None)


def _smallest_first(tracks: Sequence[Track]) -> list[Track]:
    return sorted(tracks, key=lambda track: math.prod(track.entity.size))


def give(track: Track, instance: Instance, camera: CameraState) -> None:
    """Add pixels to those that show a thing at rest."""
    if imprint := track.imprints.get(camera.name):
        imprint.add(instance)
    else:
        track.imprints[camera.name] = Imprint(instance)
        if not track.is_measured:
            track.unmeasured = Detection(instance)
    camera.keep(track, instance.pixels)


def _lies_within(candidate: Candidate, track: Track) -> bool:
    return bool(track.holds(candidate.detection.points, 0.008).mean() > _MOSTLY)


def _is_part_of(candidate: Candidate, track: Track, camera: CameraState, segmenter: Segmenter) -> bool:
    """Return whether a candidate lies within the thing, or is a part that was hidden until now."""
    detection, imprint, view = candidate.detection, track.imprints.get(camera.name), camera.view
    if math.dist(detection.middle[:2], track.entity.position[:2]) > 1.42 * track.entity.radius_m + 0.15:
        return False
    if imprint and imprint.was_empty(detection.instance).mean() > 0.3:
        return False
    if _lies_within(candidate, track):
        return True
    if share_alike(track.entity.appearance, detection.instance.tones) < 0.4:
        return False
    if detection.footprint.width_m < _SLIVER_M and track.holds(detection.points, _HANDLE_M).all():
        return True
    if track not in camera.kept:
        return False
    if detection.top_m > track.entity.top_m + 0.01 and detection.footprint.length_m > _HANDLE_M:
        return False
    if track.measured_whole and grown(track, detection)[0].radius_m > track.entity.radius_m + _HANDLE_M / 2:
        return False
    own, theirs = view.mask_of(detection.instance.pixels), view.mask_of(camera.kept[track])
    if not view.widened(detection.instance.pixels, 2)[camera.kept[track]].any():
        return False
    return any(
        own.ravel()[each.pixels].sum() > _MOSTLY * len(detection.instance)
        and theirs.ravel()[each.pixels].sum() > 0.5 * len(camera.kept[track])
        for each in segmenter.segment(view, (own | theirs).ravel().view(bool))
    )
