"""Finds where each known thing is in a set of colour views, near where it was expected."""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from robomem.perception.sensing.color_view import ColorView
from robomem.perception.silhouettes.evidence import Evidence
from robomem.perception.silhouettes.solids import Solid
from robomem.perception.tracking.matching import look_alike
from robomem.perception.tracking.track import Track

_REACH = 1.5  # widths, from one frame to the next
_SETS_OUT, _GOES_ON = 0.05, 0.01  # the share of its silhouette that a move must gain
_LIFTS_M = np.arange(0, 0.16, 0.01)


def follow(
    sought: Sequence[Track], expected: Mapping[Track, Solid], view: ColorView
) -> dict[Track, Solid]:
    """Return the solids of the things that the view shows. Each takes what the others leave unexplained."""
    solids = dict(expected)
    around = {track: Evidence(view, track, expected, _REACH) for track in sought}
    for _ in range(3 if any(each.has_rivals for each in around.values()) else 1):
        before = dict(solids)
        for track in sorted(sought, key=lambda track: not track.is_under_way):
            least_gain = _GOES_ON if track.is_under_way or track.loose else _SETS_OUT
            place = around[track].best_place(solids, least_gain)
            solids[track] = place if around[track].sight(place).shows_it else expected[track]
        if solids == before:
            break
    found = [track for track in sought if around[track].sight(solids[track]).shows_it]
    if len(found) < 2 or all(solids[track] is expected[track] for track in found):
        return {track: solids[track] for track in found}
    return _reassigned(found, expected, solids, view)


def _reassigned(
    found: Sequence[Track], expected: Mapping[Track, Solid], solids: Mapping[Track, Solid], view: ColorView
) -> dict[Track, Solid]:
    """Give look-alikes the places that are nearest to where they were expected."""
    before, after = (view.pixels_of(np.array([each[t].middle for t in found])) for each in (expected, solids))
    costs = ((before[:, None] - after) ** 2).sum(axis=2)
    for (row, first), (column, second) in itertools.combinations(enumerate(found), 2):
        is_better = costs[row, column] < costs[row, row] or costs[column, row] < costs[column, column]
        if is_better and not look_alike(first.entity, second.entity):
            costs[row, column] = costs[column, row] = np.inf
    pairs = zip(found, linear_sum_assignment(costs)[1], strict=True)
    return {
        track: solids[track].at(view.point_at(after[column], solids[track].middle[2]))
        if found[column] is not track
        else solids[track]
        for track, column in pairs
    }


def triangulated(track: Track, solid: Solid, view: ColorView, others: Sequence[ColorView]) -> Solid:
    """Return the solid lifted along the view's ray, if another view sees through it and shows it higher."""
    pixel, middle = view.pixels_of(solid.middle), solid.middle
    offsets = 0.6 * (solid.corners - middle)
    for other in others:
        if _share_bare(other, other.pixels_at((middle + offsets).T)) < 0.6:
            continue
        middles = np.linspace(middle, view.point_at(pixel, middle[2] + _LIFTS_M[-1]), len(_LIFTS_M))
        pixels = other.pixels_at((middles[:, None] + offsets).reshape(-1, 3).T)
        votes = ((other.likeness_to(track.entity.appearance)[pixels] > 0) * 1.0 - other.is_bare[pixels]) * (pixels >= 0)
        scores = np.convolve(votes.reshape(len(middles), -1).mean(axis=1), (0.25, 0.5, 0.25), "same")
        if scores.max() > 0.3:
            return solid.at(middles[scores.argmax()])
    return solid


def _share_bare(view: ColorView, pixels: np.typing.NDArray[np.intp]) -> float:
    return float((view.is_bare[pixels] & (pixels >= 0)).mean())
