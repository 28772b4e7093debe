"""Works out which thing covers which, and when look-alike covers may have been swapped unseen."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from robomem.geometry import MARGIN_M, outside_by
from robomem.perception.sensing.view import View
from robomem.perception.tracking.matching import look_alike
from robomem.perception.tracking.occlusion import robot_hides
from robomem.perception.tracking.track import Track
from robomem.records import Entity, FrameSet, Proposition
from robomem.volumes import encloses, has_false_floor, is_hollow

COVER_GAP_M = 0.015  # under a cover
_LIFTED_M = 0.022
_SWAP_NS = 500_000_000  # two things out of sight for this long may have changed places
_DOUBT_NS = 1_500_000_000  # for which a thing may yet turn up elsewhere, after a cover has come to its place
_OVER_RIM_M = 0.03


def keep_covered(track: Track, tracks: Mapping[str, Track], frames: FrameSet) -> bool:
    """Return whether a thing that is out of sight is under a cover; if so it goes where the cover goes."""
    if track.cover_id is None:
        is_measured = any(frame.has_depth for frame in frames.frames)
        over = (other.id for other in tracks.values() if _is_over(other, track, is_measured=is_measured))
        track.cover_id = next(over, None)
        if track.cover_id is None:
            return False
        track.covered_ns = frames.stamp_ns
    cover = tracks[track.cover_id]
    track.loosen((*cover.entity.position[:2], track.entity.position[2]))
    track.vacated = False
    track.lifted_frames = (track.lifted_frames + 1) * (abs(gap_m(track, cover)) > _LIFTED_M)
    lifted = (
        track.lifted_frames > 2 or abs(gap_m(track, cover)) > 2 * _LIFTED_M
    )  # one frame may mismeasure it
    if cover.entity.state == "gone" or lifted or is_hollow(cover.entity):
        track.cover_id, track.handled = None, cover.handled
        track.forget()
        return False
    track.entity = track.entity.but(state="hidden")
    if cover.entity.seen_ns == frames.stamp_ns and abs(gap_m(track, cover)) <= COVER_GAP_M:
        track.confidence = min(track.confidence or 1.0, cover.confidence)
        track.read(Proposition.of("covered_by", track.id, cover.id), frames)
    return True


def may_have_left(track: Track, now_ns: int) -> bool:
    """Return whether the thing may have gone elsewhere. It cannot leave a cover that is being watched."""
    return not track.cover_id or now_ns - track.covered_ns < _DOUBT_NS


def note_jump(cover: Track, tracks: Iterable[Track], now_ns: int) -> None:
    """Note that a cover moved unseen. It may have been lifted, and have left behind what it hid."""
    for track in tracks:
        if track.cover_id == cover.id:
            track.covered_ns = now_ns


def lost_together(tracks: Collection[Track], view: View, now_ns: int) -> set[Track]:
    """Return the look-alikes that something other than the robot has hidden for long enough to swap them."""
    lost = [t for t in tracks if now_ns - t.entity.seen_ns > _SWAP_NS and t.entity.state == "hidden"]
    if len(lost) < 2 or not any(track.cover_id for track in tracks):
        return set()
    return look_alikes([t for t in lost if not t.cover_id and not robot_hides(t.entity, view)], tracks)


def look_alikes(among: Collection[Track], tracks: Iterable[Track]) -> set[Track]:
    """Return the covers that could be taken for another of these."""
    tracks = list(tracks)
    return {cover for track in among for cover in look_alikes_of(track, among, tracks)}


def look_alikes_of(track: Track, among: Iterable[Track], tracks: Iterable[Track]) -> set[Track]:
    """Return the track and its look-alikes, if it has any and anything is covered."""
    if not any(other.cover_id for other in tracks):
        return set()
    alike = {
        t for t in among if t is not track and t.entity.state != "gone" and look_alike(t.entity, track.entity)
    }
    return {track, *alike} if alike else set()


def container_under(entity: Entity, others: Sequence[Entity]) -> Entity | None:
    """Return the container in or just over whose mouth the entity was last known."""
    centre, bottom = np.array(entity.position[:2]), entity.position[2]
    for other in others:
        level = other.is_container and other.position[2] - MARGIN_M < bottom < other.top_m + _OVER_RIM_M
        if level and outside_by(other, centre) < -min(entity.size[:2]) / 2:
            return other
    return None


def has_sunk(entity: Entity, others: Sequence[Entity]) -> bool:
    """Return whether the thing was last known over a container's false floor, through which things sink."""
    container = container_under(entity, others)
    return container is not None and has_false_floor(container)


def gap_m(track: Track, cover: Track) -> float:
    """Return the height of the cover's underside above that of the thing."""
    return cover.entity.position[2] - track.entity.position[2]


def _is_over(cover: Track, track: Track, *, is_measured: bool) -> bool:
    outer = cover.entity
    if cover is track or outer.state != "visible" or cover.cover_id or cover.vacated or is_hollow(outer):
        return False
    level = abs(gap_m(track, cover)) <= COVER_GAP_M and outer.top_m > track.entity.top_m
    if is_measured:
        return level and encloses(outer, track.entity, MARGIN_M)
    # Places and sizes that are estimated from silhouettes are rougher.
    is_larger = outer.radius_m > 1.2 * track.entity.radius_m
    return level and is_larger and encloses(outer, track.entity, MARGIN_M + outer.radius_m / 2)
