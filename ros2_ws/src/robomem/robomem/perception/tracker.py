"""Keeps lasting ids, and reads each entity's placement from every set of frames."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from robomem.perception import covers
from robomem.perception.detection import Detection
from robomem.perception.geometry import outside_by, placement, surface_z, top_points
from robomem.perception.hand import Hand
from robomem.perception.matching import fit, match_far, match_near
from robomem.perception.newcomers import Newcomers, as_entity
from robomem.perception.patches import without_patches
from robomem.perception.pointed import PointedTracker
from robomem.perception.shapes import detect
from robomem.perception.track import Track
from robomem.perception.view import View
from robomem.records import Entity, FrameSet, Proposition

_NEW_AFTER_NS = 150_000_000
_PATIENCE_NS = 1_000_000_000  # before a look-alike is taken for an entity whose old place cannot be seen
_GLIMPSE_POINTS = 6
_SHOVED_M = 0.06
_OVER_RIM_M = 0.02
_SAME_PLACE_M = 0.025


class Tracker:
    def __init__(self, hand: Hand) -> None:
        self.tracks: dict[str, Track] = {}
        self.newcomers = Newcomers()
        self.pointed = PointedTracker(self.tracks, hand)
        self.scene_known = False  # from then on, a new entity has appeared
        self._hand = hand

    @property
    def entities(self) -> tuple[Entity, ...]:
        return tuple(track.entity for track in self.tracks.values())

    def update(self, views: Sequence[View], frames: FrameSet, table_z_m: float) -> None:
        now_ns = frames.stamp_ns
        pointed = self.pointed.update(views, frames, table_z_m)
        detections = [d for d in _merged(views, table_z_m) if not self._hand.encloses(d.top)]
        free = [t for t in self.tracks.values() if not (t.entity.pointed or self._hand.carries(t))]
        cups = [track for track in free if track.entity.shape == "cup"]

        usable = [d for d in detections if d.shape and (d.blob.whole or d.shape != "cup")]
        found = match_near([track for track in free if track.entity.state != "unresolved"], usable, now_ns)
        for track, detection in found.items():
            self._take(track, detection, now_ns, continuous=True)
        spare = [d for d in detections if d not in found.values()]
        in_sight = [cup for cup in cups if cup.entity.state != "gone"]
        used, doubted = covers.follow(in_sight, [d for d in spare if d.blob.view is views[0]], now_ns)
        fragments = [d for d in spare if not (d.shape and d.blob.whole)]
        spare = [d for d in spare if d not in fragments and d not in used]
        spare = without_patches(spare, self.entities, table_z_m)

        unseen = [track for track in free if track.entity.seen_ns != now_ns]
        bins = [track for track in free if track.entity.shape == "bin" and track.entity.state != "gone"]
        unseen = [track for track in unseen if not _keep_binned(track, bins, frames)]
        absent = [track for track in unseen if _is_absent(track, views)]
        glimpsed = [track for track in unseen if track not in absent and _is_glimpsed(track, views)]
        glimpsed = [track for track in glimpsed if not covers.under_own_hue(track, cups)]
        hidden = [track for track in unseen if track not in absent and track not in glimpsed]
        jumped = match_far(absent, spare)
        jumped |= match_far(glimpsed, [d for d in spare if d not in jumped.values()], within_m=_SHOVED_M)
        jumped |= self._admit([d for d in spare if d not in jumped.values()], hidden, now_ns, table_z_m)
        for track, detection in jumped.items():
            self._take(track, detection, now_ns, continuous=False)
            if sum(cup.hue == track.hue for cup in cups if cup in unseen) > 1:
                doubted |= {cup for cup in cups if cup in unseen and cup.hue == track.hue}

        self.read_placements([*found, *jumped, *pointed], frames, table_z_m)
        for track in unseen:
            if track not in jumped and track.entity.state != "unresolved":
                missing = track in absent and not _may_have_slid(track, free, found, fragments)
                self._read_unseen(track, cups, frames, absent=missing, glimpsed=track in glimpsed)
        self.doubt(doubted | covers.lost_together(cups, views[0], now_ns))

    def doubt(self, cups: Iterable[Track]) -> None:
        """These cups may have changed places, so what they covered may be under any of them."""
        ids = {cup.id for cup in cups}
        for track in self.tracks.values():
            if track.cover_id in ids:
                track.cover_id, track.entity = None, track.entity.but(state="unresolved")
                track.forget()

    def _take(self, track: Track, detection: Detection, now_ns: int, *, continuous: bool) -> None:
        track.see(detection.top - [0.0, 0.0, track.entity.size[2]], now_ns, continuous=continuous)
        track.entity = track.entity.but(yaw=detection.yaw)
        track.confidence, track.cover_id = fit(track, detection), None

    def _admit(
        self, detections: Sequence[Detection], hidden: Sequence[Track], now_ns: int, table_z_m: float
    ) -> dict[Track, Detection]:
        """Gives ids to newcomers, unless they look like an entity that is out of sight."""
        known = self.entities
        # What looks like a thing in the hand may be that thing, dropped. The fingers will tell.
        carried = [track for track in self.tracks.values() if self._hand.carries(track)]
        detections = [d for d in detections if match_far(hidden, [d]) or not match_far(carried, [d])]
        plausible = [d for d in detections if match_far(hidden, [d]) or as_entity(d, known, table_z_m)]
        # A block in a new bowl is plausible only once that bowl has its id.
        self.newcomers.update(detections if plausible else [], now_ns)
        admitted = match_far(hidden, self.newcomers.still_since(now_ns - _PATIENCE_NS))
        for detection in self.newcomers.still_since(now_ns - _NEW_AFTER_NS):
            if detection in admitted.values():
                self.newcomers.remove(detection)
            elif not match_far(hidden, [detection]):
                self.newcomers.remove(detection)
                if entity := as_entity(detection, self.entities, table_z_m):
                    track = self.tracks[entity.entity_id] = Track(entity, appeared=self.scene_known)
                    admitted[track] = detection
        return admitted

    def read_placements(self, tracks: Iterable[Track], frames: FrameSet, table_z_m: float) -> None:
        supports = [
            t for t in self.tracks.values() if t.entity.state in ("visible", "hidden") and not t.cover_id
        ]
        for track in tracks:
            others = [other.entity for other in supports if other is not track]
            track.read(placement(track.entity, others, table_z_m), frames)

    def _read_unseen(
        self, track: Track, cups: Sequence[Track], frames: FrameSet, *, absent: bool, glimpsed: bool
    ) -> None:
        """A missing detection says nothing, unless a camera looks right through the entity's place."""
        coverable = track.entity.shape == "block" and track.entity.state != "gone" and not glimpsed
        if coverable and covers.keep_covered(track, {cup.id: cup for cup in cups}, frames):
            return
        if absent:
            track.read_gone(frames)
        elif glimpsed:
            track.entity = track.entity.but(state="visible", seen_ns=frames.stamp_ns)
            if track.reading and track.reading.predicate in ("inside", "on"):
                track.read(track.reading, frames)
        else:
            track.entity = track.entity.but(state="hidden")


def _merged(views: Sequence[View], table_z_m: float) -> list[Detection]:
    """The lead camera's detections, and from the others those that it lacks or sees only in part."""
    merged = detect(views[0], table_z_m)
    for view in views[1:]:
        for new in detect(view, table_z_m):
            if new.shape and new.blob.whole:
                twins = [
                    d
                    for d in merged
                    if d.blob.hue == new.blob.hue and math.dist(d.top, new.top) < _SAME_PLACE_M
                ]
                if not any(twin.shape == new.shape and twin.blob.whole for twin in twins):
                    merged = [d for d in merged if d not in twins or d.shape not in (None, new.shape)] + [new]
    return merged


def _keep_binned(track: Track, bins: Sequence[Track], frames: FrameSet) -> bool:
    """What was last known in or just over a bin's mouth has fallen in, where no camera need see it."""
    x, y, z = track.entity.position
    for bin_ in bins:
        below_rim = z < bin_.entity.top_m + _OVER_RIM_M
        if bin_ is not track and below_rim and outside_by(bin_.entity, np.array([x, y])) < -_OVER_RIM_M:
            track.entity = track.entity.but(state="hidden", position=(x, y, surface_z(bin_.entity)))
            if bin_.entity.state == "visible":
                track.read(Proposition.of("inside", track.id, bin_.id), frames)
            return True
    return False


def _is_absent(track: Track, views: Sequence[View]) -> bool:
    if track.entity.state in ("gone", "unresolved"):
        return True
    by_m = min(0.012, track.entity.size[2] / 4)
    return not track.cover_id and any(view.sees_past(top_points(track.entity), by_m) for view in views)


def _may_have_slid(
    track: Track, others: Sequence[Track], found: Mapping[Track, Detection], fragments: Sequence[Detection]
) -> bool:
    """What the arm has carried in a bowl may be anywhere in it, until all of the bowl is seen without it."""
    if not track.handled or track.entity.state == "gone":
        return False
    place = np.array(track.entity.position[:2])
    for bowl in others:
        if bowl is not track and bowl.entity.is_container and outside_by(bowl.entity, place) < 0:
            alike = (d for d in fragments if d.blob.hue == track.hue)
            seen_whole = bowl in found and found[bowl].blob.whole
            return not seen_whole or any(outside_by(bowl.entity, d.top[:2]) < 0 for d in alike)
    return False


def _is_glimpsed(track: Track, views: Sequence[View]) -> bool:
    """Some of its colour shows in the upper part of its place."""
    (x, y, bottom), reach = track.entity.position, track.entity.radius_m + 0.003
    low = np.array([x - reach, y - reach, bottom + 0.35 * track.entity.size[2]])
    high = np.array([x + reach, y + reach, track.entity.top_m - 0.002])
    return not track.cover_id and any(view.count(track.hue, low, high) >= _GLIMPSE_POINTS for view in views)
