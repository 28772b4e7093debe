"""Follows pointed entities by their size and palette, and claims their points from the colour detector."""

import math
from collections.abc import Sequence

import numpy as np

from robomem.perception.geometry import MARGIN_M, on_material, outside_by, surface_z, top_points
from robomem.perception.hand import Hand
from robomem.perception.lumps import MIN_POINTS, Lump, explained, lumps_of, measure
from robomem.perception.newcomers import free_id
from robomem.perception.palettes import belong, likeness
from robomem.perception.track import Track
from robomem.perception.view import View
from robomem.records import MIN_CONFIDENCE, Entity, FrameSet

_AROUND_M = 0.01  # how far from its last place a thing is looked for first
_NEAR_M = 0.04
_SIZE_SLACK_M, _SIZE_SLACK = 0.009, 0.04  # an error of the first, plus this share of a side, still fits
_PATIENCE_NS = 1_000_000_000  # before a look-alike is taken for a thing whose old place cannot be seen


def fit(known: Entity, seen: Entity) -> float:
    """How well two looks agree, from 0 to 1. A thing may have fallen on its side."""
    if seen.shape != known.shape:
        return 0.0
    sides = zip(sorted(known.size), sorted(seen.size), strict=True)
    error = max(abs(a - b) / (_SIZE_SLACK_M + _SIZE_SLACK * a) for a, b in sides)
    return min(1 - (1 - MIN_CONFIDENCE) * error, likeness(known.palette, seen.palette), 0.99)


class PointedTracker:
    def __init__(self, tracks: dict[str, Track], hand: Hand) -> None:
        self._tracks = tracks
        self._hand = hand

    def update(self, views: Sequence[View], frames: FrameSet, table_z_m: float) -> list[Track]:
        """Returns those that are in sight and not in the hand."""
        pointed = [track for track in self._tracks.values() if track.entity.pointed]
        for track in filter(self._hand.carries, pointed):
            self._claim(track, views, _AROUND_M)
        free = [track for track in pointed if not self._hand.carries(track)]
        missing = [track for track in free if not self.find_in_place(track, views, frames.stamp_ns)]
        for view in views:
            missing = self._find_elsewhere(missing, view, views, frames.stamp_ns, table_z_m)
        unseen = [track for track in missing if not self._glimpse(track, views, frames.stamp_ns)]
        for track in unseen:
            if _is_absent(track, views):
                track.read_gone(frames)
            else:
                track.entity = track.entity.but(state="hidden")
                self._claim(track, views)
        return [track for track in free if track not in unseen]

    def admit(self, lump: Lump, name: str = "") -> Track:
        entity_id = free_id(name or lump.entity.shape, self._tracks)
        track = self._tracks[entity_id] = Track(lump.entity.but(entity_id=entity_id, name=name))
        return track

    def standing(self, *, but: Sequence[Track] = ()) -> list[Entity]:
        present = (track for track in self._tracks.values() if track.entity.state in ("visible", "hidden"))
        return [track.entity for track in present if track not in but]

    def find_in_place(self, track: Track, views: Sequence[View], now_ns: int) -> bool:
        """Measures it again where it was. This needs no gap between it and its neighbours."""
        for view in views:
            if lump := self._crop(track, view):
                confidence = fit(track.entity, lump.entity)
                if confidence >= MIN_CONFIDENCE and abs(lump.entity.top_m - track.entity.top_m) < MARGIN_M:
                    self._take(track, lump.entity, confidence, views, now_ns)
                    return True
        return False

    def _find_elsewhere(
        self, missing: list[Track], view: View, views: Sequence[View], now_ns: int, table_z_m: float
    ) -> list[Track]:
        """Returns those that are still missing."""
        if not missing:
            return []
        lumps = lumps_of(view, self.standing(but=missing), table_z_m)
        pairs = [(t, lump) for t in missing for lump in lumps if fit(t.entity, lump.entity) >= MIN_CONFIDENCE]
        for track, lump in sorted(pairs, key=_distance_m):
            if track not in missing or lump not in lumps:
                continue
            overdue = now_ns - track.entity.seen_ns > _PATIENCE_NS and not self._showing(track, views)
            # A known container that has moved is given time to be found, before it is taken for a new one.
            stranger = lump.holder if lump.holder and not self._is_known(lump.holder) else None
            if overdue or (
                not stranger and (_distance_m((track, lump)) < _NEAR_M or _is_absent(track, views))
            ):
                if stranger:
                    self.admit(stranger)
                self._take(track, lump.entity, fit(track.entity, lump.entity), views, now_ns)
                missing = [other for other in missing if other is not track]
                lumps.remove(lump)
        return missing

    def _is_known(self, holder: Lump) -> bool:
        middle = np.array(holder.entity.position[:2])
        return any(other.is_container and outside_by(other, middle) < 0 for other in self.standing())

    def _glimpse(self, track: Track, views: Sequence[View], now_ns: int) -> bool:
        if share := self._showing(track, views):
            track.entity = track.entity.but(state="visible", seen_ns=now_ns)
            track.confidence = min(share, 0.9)
            self._claim(track, views)
        return bool(share)

    def _showing(self, track: Track, views: Sequence[View]) -> float:
        """If a part of its top shows where it was, the share of that part that has its hues; else 0."""
        if _is_absent(track, views):
            return 0.0
        for view in views:
            if (lump := self._crop(track, view)) and abs(lump.entity.top_m - track.entity.top_m) < MARGIN_M:
                share = float(belong(track.entity.palette, view.rgb[lump.members]).mean())
                if share >= MIN_CONFIDENCE:
                    return share
        return 0.0

    def _crop(self, track: Track, view: View) -> Lump | None:
        """What is at the entity's last place, without its floor or its neighbours."""
        entity = track.entity
        floor_z = surface_z(entity) if entity.is_container else entity.position[2]
        members = np.flatnonzero(on_material(entity, view.points, _AROUND_M))
        members = members[view.points[2, members] > floor_z + min(MARGIN_M, entity.size[2] / 2)]
        reach_m = 1.5 * entity.radius_m
        neighbours = [
            other
            for other in self.standing(but=[track])
            if math.dist(other.position[:2], entity.position[:2]) < reach_m + 1.5 * other.radius_m
        ]
        own = on_material(entity, view.points[:, members], 0.002)
        members = members[own | ~explained(view, neighbours, members)]
        if len(members) < MIN_POINTS:
            return None
        return Lump(view, members, measure(view, members, entity.position[2]).but(shape=entity.shape))

    def _take(
        self, track: Track, seen: Entity, confidence: float, views: Sequence[View], now_ns: int
    ) -> None:
        if abs(seen.size[2] - track.entity.size[2]) > _SIZE_SLACK_M:  # it lies on another side
            track.entity = track.entity.but(size=seen.size, circular=seen.circular)
        position = np.array([*seen.position[:2], seen.top_m - track.entity.size[2]])
        track.see(position, now_ns, continuous=False)
        track.entity, track.confidence = track.entity.but(yaw=seen.yaw), confidence
        self._claim(track, views)

    def _claim(self, track: Track, views: Sequence[View], margin_m: float = MARGIN_M) -> None:
        plain = [entity for entity in self.standing() if not entity.pointed]
        for view in views:
            members = np.flatnonzero(on_material(track.entity, view.points, margin_m))
            view.claimed[members[~explained(view, plain, members)]] = True


def _distance_m(pair: tuple[Track, Lump]) -> float:
    return math.dist(pair[0].entity.position, pair[1].entity.position)


def _is_absent(track: Track, views: Sequence[View]) -> bool:
    by_m = min(0.012, track.entity.size[2] / 4)
    return track.entity.state == "gone" or any(
        view.sees_past(top_points(track.entity), by_m) for view in views
    )
