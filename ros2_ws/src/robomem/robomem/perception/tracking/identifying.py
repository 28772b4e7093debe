"""Decides what each candidate is: a known thing that has moved, a new thing, or neither."""

import math
from collections.abc import Iterable, Sequence

from robomem.geometry import outside_by
from robomem.perception.relations import covers
from robomem.perception.relations.highlights import is_light
from robomem.perception.relations.support import underside_z
from robomem.perception.tracking import occlusion
from robomem.perception.tracking.appearance import has_hue_of
from robomem.perception.tracking.cameras import CameraState, Candidate
from robomem.perception.tracking.detection import Detection
from robomem.perception.tracking.explaining import give
from robomem.perception.tracking.matching import assign, look_alike, may_match, mismatch, moved_to_show
from robomem.perception.tracking.track import Track
from robomem.perception.tracking.tracks import Tracks
from robomem.records import MIN_CONFIDENCE, Entity
from robomem.robot.transforms import vector
from robomem.volumes import on_material

LARGEST_M = 0.7
NEW_AFTER_NS = 150_000_000
_PATIENCE_NS = 1_000_000_000  # before a look-alike is taken for a thing whose old place cannot be seen
_HAND_NS, _RAISED_M = 1_200_000_000, 0.03  # what lies on top of things more briefly may be a hand
_OVERHEAD = 0.3  # the tangent of the angle from straight above
_TOUCH_M = 0.02


def find_moved(tracks: Tracks, camera: CameraState, among: Sequence[Candidate]) -> None:
    """Re-identify the things that have left their places among the candidates.

    A support goes before what is on or in it, since its new place shows where those are.
    """
    for with_riders in (False, True):
        missing = [track for track in tracks.movable if _is_missing(track, tracks)]
        sought = [t for t in missing if with_riders or tracks.get(t.bearer_id or "") not in missing]
        for track, candidate in _likenesses(tracks, sought, [c for c in among if c in camera.candidates]):
            _recognise(tracks, track, candidate.detection, camera)
            tracks.doubt(covers.look_alikes_of(track, missing, tracks.values()))


def admit_new(tracks: Tracks, camera: CameraState, at_rest: Sequence[Candidate], *, at_once: bool) -> None:
    """Give ids to candidates, unless they look like a thing that is out of sight."""
    now_ns, new = tracks.now_ns, [candidate for candidate in at_rest if candidate in camera.candidates]
    unmoved = [track.entity for track in tracks.free if tracks.is_seen(track) and not at_once]
    hidden = [track for track in tracks.movable if _may_be_elsewhere(track, tracks)] if new else []
    # What looks like a thing in the hand may be that thing, dropped. The fingers will tell.
    for track, candidate in _likenesses(tracks, [*hidden, *tracks.carried], new):
        new.remove(candidate)
        if track in hidden and candidate.age_ns(now_ns) >= _PATIENCE_NS:
            _recognise(tracks, track, candidate.detection, camera)
    for candidate in sorted(new, key=lambda each: each.detection.floor_z or each.detection.top_m):
        detection, age_ns = candidate.detection, candidate.age_ns(now_ns)
        bottom_m = _resting_z(detection, tracks)
        if host := next(
            (t for t in camera.kept if not candidate.arrived and _lines(detection, t.entity)), None
        ):
            camera.remove(candidate)
            give(host, detection.instance, camera)
        elif bottom_m is None or detection.footprint.length_m > LARGEST_M or is_light(detection, unmoved):
            candidate.waiting = age_ns < NEW_AFTER_NS
        elif at_once or _stands_on_table(detection, bottom_m, tracks) or age_ns > _HAND_NS:
            _doubt_covers_of_likenesses(tracks.admit(candidate, camera, detection.entity(bottom_m)), tracks)


def _doubt_covers_of_likenesses(new: Track, tracks: Tracks) -> None:
    """Mark as unresolved any covered thing that looks like the new one, which may have slipped out."""
    alike = (t for t in tracks.values() if new.appeared and t.cover_id and look_alike(t.entity, new.entity))
    tracks.doubt([tracks[track.cover_id or ""] for track in alike])


def _stands_on_table(detection: Detection, bottom_m: float, tracks: Tracks) -> bool:
    """Return whether it is seen to reach down to the table. From straight above, its support decides."""
    view = detection.view
    x, y, z = view.frame.camera_to_base[:3, 3] - detection.middle
    from_above = view.frame.camera == next(iter(tracks.cameras)) and math.hypot(x, y) < _OVERHEAD * z
    return (bottom_m if from_above else detection.low_m) < view.table.z_m + _RAISED_M


def _lines(detection: Detection, container: Entity) -> bool:
    """Return whether a detection is the container's own inside: within it, of its hue, and nearly as wide."""
    if container.drawer or not container.is_container:
        return False
    if detection.footprint.length_m < 0.6 * min(container.size[:2]):
        return False
    within = detection.top_m < container.top_m + 0.003 and outside_by(container, detection.middle[:2]) < 0
    return bool(within and has_hue_of(container.appearance, detection.appearance))


def _resting_z(detection: Detection, tracks: Tracks) -> float | None:
    """Return the height of its underside, also if it leans or lies on a heap; None if it is in the air."""
    standing = tracks.standing()
    bottom_m = underside_z(detection, standing, tracks.views)
    return detection.low_m if bottom_m is None and _touches(detection, standing) else bottom_m


def _touches(detection: Detection, others: Iterable[Entity]) -> bool:
    return any(on_material(other, detection.points, _TOUCH_M).any() for other in others)


def _likenesses(
    tracks: Tracks, sought: Sequence[Track], among: Sequence[Candidate]
) -> list[tuple[Track, Candidate]]:
    among = [each for each in among if any(may_match(track, each.detection) for track in sought)]
    seen = [(tracks.as_entity(each.detection), each.detection) for each in among]
    return [(track, among[index]) for track, index in assign(sought, seen)]


def _recognise(tracks: Tracks, track: Track, detection: Detection, camera: CameraState) -> None:
    misfit = mismatch(track, tracks.as_entity(detection), detection)
    entity = moved_to_show(track.entity.but(position=vector([*detection.footprint.centre, 0.0])), detection)
    track.handled &= tracks.hand.has_passed(entity)
    track.confidence = 1 - (1 - MIN_CONFIDENCE) * misfit  # a misfit of 1 is another thing
    tracks.move(track, entity, detection, camera)


def _may_be_elsewhere(track: Track, tracks: Tracks) -> bool:
    if tracks.is_seen(track) or not covers.may_have_left(track, tracks.now_ns):
        return False
    return not (track.is_present and covers.has_sunk(track.entity, tracks.standing(but=[track])))


def _is_missing(track: Track, tracks: Tracks) -> bool:
    """Return whether the thing is known to have left its place, so that a match anywhere may be it."""
    if not _may_be_elsewhere(track, tracks) or tracks.drawer_hiding(track):
        return False
    if (
        not track.is_present
        or track.vacated
        or occlusion.is_displaced(track.entity, tracks.standing(but=[track]))
    ):
        return True
    return track.loose and (track.handled or occlusion.is_absent(track, tracks.views))
