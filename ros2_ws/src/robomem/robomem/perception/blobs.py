"""Splits a view into blobs: points of one hue that hang together in the picture and in depth."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from robomem.perception.colors import UNNAMED
from robomem.perception.view import View

_MIN_POINTS = 10
_MAX_LINK = 3.2  # in pixel pitches; a longer step between neighbours is an edge in depth


@dataclass(frozen=True, eq=False)
class Blob:
    view: View
    members: NDArray[np.intp]  # indices of the view's points
    _cut: NDArray[np.bool_]  # for all of the view's points

    @cached_property
    def points(self) -> NDArray[np.float32]:
        return self.view.points.take(self.members, axis=1)

    @property
    def hue(self) -> int:
        return int(self.view.hues[self.members[0]])

    @property
    def pitch_m(self) -> float:
        return float(self.view.pitch_m[self.members[len(self.members) // 2]])

    @property
    def whole(self) -> bool:
        """Neither the robot, a hand nor the picture's edge cuts it off."""
        return int(self._cut[self.members].sum()) < 2

    def part(self, which: NDArray[np.bool_]) -> "Blob":
        return Blob(self.view, self.members[which], self._cut)

    def pieces(self, *, any_hue: bool = False) -> list["Blob"]:
        if len(self.members) < _MIN_POINTS:
            return []
        view, count = self.view, len(self.members)
        pixels, hues = view.pixels[self.members], view.hues[self.members]
        longest = (view.pitch_m[self.members] * _MAX_LINK) ** 2
        width = view.shape[1]
        member_at = np.full(view.shape[0] * width + width + 1, -1, np.int32)
        member_at[pixels] = np.arange(count)
        ends = member_at[np.concatenate([pixels + 1, pixels + width])]
        starts = np.tile(np.arange(count, dtype=np.int32), 2)
        steps = self.points.take(ends, axis=1) - self.points.take(starts, axis=1)
        alike = (hues[ends] == hues[starts]) | any_hue
        linked = (ends >= 0) & alike & ((steps * steps).sum(axis=0) < longest[starts])
        links = coo_array((np.ones(linked.sum()), (starts[linked], ends[linked])), shape=(count, count))
        labels = connected_components(links, directed=False)[1]
        return [self.part(labels == label) for label in np.flatnonzero(np.bincount(labels) >= _MIN_POINTS)]


def blobs_of(view: View, among: NDArray[np.bool_]) -> list[Blob]:
    """What has the colour of skin or wood hides other things, but not itself."""
    cut = view.borders_occluder()
    if (unnamed := view.hues == UNNAMED).any():
        cut = np.where(unnamed, view.borders_robot(), cut)
    return Blob(view, np.flatnonzero(among & ~view.claimed), cut).pieces()
