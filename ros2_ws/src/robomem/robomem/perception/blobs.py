"""Splits a view into blobs: points of one hue that hang together in the picture and in depth."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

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
        view = self.view
        rows, columns = np.divmod(view.pixels[self.members], view.shape[1])
        rows, columns = rows - rows.min(), columns - columns.min()
        height, width = int(rows.max()) + 2, int(columns.max()) + 2
        # A picture at twice the size, with a cell between two neighbours that is set if they are linked.
        cells, member_at = 4 * width * rows + 2 * columns, np.full(height * width, -1, np.int32)
        at = rows * width + columns
        member_at[at] = np.arange(len(at))
        grid = np.zeros(4 * height * width, np.uint8)
        grid[cells] = 1
        hues, longest = view.hues[self.members], (view.pitch_m[self.members] * _MAX_LINK) ** 2
        for step, cell_step in ((1, 1), (width, 2 * width)):
            ends = member_at[at + step]
            apart = self.points.take(ends, axis=1) - self.points
            linked = (ends >= 0) & (np.einsum("ij,ij->j", apart, apart) < longest)
            grid[cells + cell_step] = linked if any_hue else linked & (hues[ends] == hues)
        picture = cv2.connectedComponents(grid.reshape(2 * height, 2 * width), connectivity=4)[1]
        labels = np.asarray(picture, np.int32).ravel()[cells]
        return [self.part(labels == label) for label in np.flatnonzero(np.bincount(labels) >= _MIN_POINTS)]


def blobs_of(view: View, among: NDArray[np.bool_]) -> list[Blob]:
    """What has the colour of skin or wood hides other things, but not itself."""
    cut = view.borders_occluder()
    if (unnamed := view.hues == UNNAMED).any():
        cut = np.where(unnamed, view.borders_robot, cut)
    return Blob(view, np.flatnonzero(among & ~view.claimed), cut).pieces()
