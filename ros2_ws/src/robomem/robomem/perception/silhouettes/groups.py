"""Keeps the tracks of look-alikes on the right things, in the lead camera's picture."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components

from robomem.perception.sensing.color_view import ColorView
from robomem.perception.silhouettes.following import Match
from robomem.perception.silhouettes.look_alikes import LookAlikes
from robomem.perception.silhouettes.solids import Solid
from robomem.perception.tracking.matching import look_alike
from robomem.perception.tracking.track import Track
from robomem.records import SECOND_NS
from robomem.robot.transforms import Array

_STILL = 0.6  # widths a second
_LOST = 0.15  # of its silhouette
_MOST = 12  # in one group
_GAP_S = 0.6


class LookAlikeGroups:
    """Groups the things that look alike. Call `expect`, and then `sort_out`, with each set of views."""

    def __init__(self) -> None:
        self._tracks: list[Track] = []
        self._groups: dict[tuple[Track, ...], tuple[LookAlikes, float]] = {}  # each with its width in pixels
        self._now_s = 0.0
        self._doubted: list[Track] = []
        self.lost: set[Track] = set()  # the last view showed little of them by themselves, while any moved

    def has(self, track: Track) -> bool:
        return any(track in group for group in self._groups)

    def expect(self, solids: Mapping[Track, Solid], view: ColorView) -> tuple[dict[Track, Solid], set[Track]]:
        """Return where the look-alikes among these things are expected, and those of them that move."""
        last_s, self._now_s = self._now_s, view.frame.stamp_ns / SECOND_NS
        if not 0 <= self._now_s - last_s <= _GAP_S:
            self._tracks, self._groups = [], {}
        if list(solids) != self._tracks:
            self._regroup(solids, view)
        expected, moving = {}, set()
        for tracks, (paths, width_px) in self._groups.items():
            for track, place, speed in zip(tracks, *paths.expected(self._now_s), strict=True):
                expected[track] = solid = Solid.of(track.entity, track.taper)
                if speed > _STILL:
                    expected[track] = _shown_at(solid, place * width_px, view)
                    moving.add(track)
        return expected, moving

    def sort_out(
        self, found: Mapping[Track, Match], solids: Mapping[Track, Solid], view: ColorView
    ) -> tuple[dict[Track, Match], list[Track]]:
        """Return what was found, with each look-alike at its likeliest place, and those that are in doubt."""
        matches = dict(found)
        doubted, self._doubted, was_lost, self.lost = self._doubted, [], self.lost, set()
        for tracks, (paths, width_px) in self._groups.items():
            shares = np.array([found[track].share_alone if track in found else np.nan for track in tracks])
            places = view.pixels_of(np.array([solids[track].middle for track in tracks])) / width_px
            order, undecided = paths.update(places, shares, self._now_s)
            doubted += [tracks[index] for index in undecided]
            is_stirred = paths.expected(self._now_s)[1].max() > _STILL or not was_lost.isdisjoint(tracks)
            for track, index in zip(tracks, order, strict=True):
                if is_stirred and not shares[index] > _LOST:
                    self.lost.add(track)
                if tracks[index] is not track:
                    matches.pop(track, None)
                    if other := found.get(tracks[index]):
                        matches[track] = other._replace(solid=solids[track].at(other.solid.middle))
        return matches, doubted

    def _regroup(self, solids: Mapping[Track, Solid], view: ColorView) -> None:
        tracks = self._tracks = list(solids)
        alike = [
            [look_alike(a.entity, b.entity) if i < j else 0 for j, b in enumerate(tracks)]
            for i, a in enumerate(tracks)
        ]
        labels = connected_components(np.array(alike).reshape(len(tracks), len(tracks)), directed=False)[1]
        groups = {tuple(t for t, own in zip(tracks, labels, strict=True) if own == label) for label in labels}
        before, self._groups = self._groups, {}
        for group in before:  # one that was not found again may have been taken for another
            self._doubted += group if self.lost.intersection(group).difference(tracks) else ()
        for group in (group for group in groups if 1 < len(group) <= _MOST):
            self._groups[group] = before.get(group) or self._paths_of([solids[t] for t in group], view)

    def _paths_of(self, solids: Sequence[Solid], view: ColorView) -> tuple[LookAlikes, float]:
        left, _, right, _ = solids[0].silhouette(view).box
        places = view.pixels_of(np.array([solid.middle for solid in solids])) / (right - left)
        return LookAlikes(places, self._now_s), right - left


def _shown_at(solid: Solid, pixel: Array, view: ColorView) -> Solid:
    return solid.at(view.point_at(pixel, solid.middle[2]))
