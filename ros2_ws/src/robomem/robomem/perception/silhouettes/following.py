"""Finds where each known thing is in a colour view, near where it was expected."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from robomem.perception.sensing.color_view import ColorView
from robomem.perception.silhouettes.evidence import Evidence
from robomem.perception.silhouettes.solids import Solid
from robomem.perception.tracking.cameras import CameraState
from robomem.perception.tracking.track import Track

_REACH = 1.5  # widths, from one frame to the next; twice that for a thing that is lost among its like
_SETS_OUT, _GOES_ON = 0.05, 0.01  # the share of its silhouette that a move must gain
_STOOD_NS = 150_000_000
_LIFTS_M = np.arange(0, 0.16, 0.01)


class Match(NamedTuple):
    solid: Solid
    camera: CameraState
    share_alone: float  # of its silhouette, that shows its colours and that no other thing explains


def follow(
    sought: Sequence[Track],
    expected: Mapping[Track, Solid],
    camera: CameraState,
    moving: Collection[Track],
    lost: Collection[Track],
) -> dict[Track, Match]:
    """Return the things that the view shows: each taking what the others leave unexplained."""
    view, solids = camera.view, dict(expected)
    assert isinstance(view, ColorView)
    taken = np.zeros_like(view.matter)  # by what has stood there while these things were elsewhere
    for candidate in camera.candidates if not lost else ():
        taken[candidate.detection.instance.pixels] = candidate.age_ns(view.frame.stamp_ns) > _STOOD_NS
    around = {
        track: Evidence(view, track, expected, _REACH * (2 if track in lost else 1)) for track in sought
    }
    due = sorted(sought, key=lambda track: (track in lost, track not in moving))
    for _ in range(3):
        before = dict(solids)
        for track in due:
            place = around[track].best_place(solids, taken, _GOES_ON if track in moving else _SETS_OUT)
            is_moving = track in moving or track in lost
            is_there = place is expected[track] or around[track].bears_out(place, solids, is_moving=is_moving)
            solids[track] = place if is_there else expected[track]
        moved = [track for track in due if solids[track] != before[track]]
        due = [t for t in sought if any(around[t].overlaps(other, solids, before) for other in moved)]
    found = (track for track in sought if around[track].visibility(solids[track]).shows_it)
    return {track: Match(solids[track], camera, around[track].share_alone(solids)) for track in found}


def triangulated(track: Track, solid: Solid, view: ColorView, others: Sequence[ColorView]) -> Solid:
    """Return the solid lifted along the view's ray, if another view sees through it and shows it higher."""
    pixel, middle = view.pixels_of(solid.middle), solid.middle
    offsets = 0.6 * (solid.corners - middle)
    for other in others:
        pixels = other.pixels_at((middle + offsets).T)
        if (other.is_bare[pixels] & (pixels >= 0)).mean() < 0.6:
            continue
        middles = np.linspace(middle, view.point_at(pixel, middle[2] + _LIFTS_M[-1]), len(_LIFTS_M))
        pixels = other.pixels_at((middles[:, None] + offsets).reshape(-1, 3).T)
        is_own = other.likeness_to(track.entity.appearance, pixels) > 0
        votes = (is_own * 1.0 - other.is_bare[pixels]) * (pixels >= 0)
        scores = np.convolve(votes.reshape(len(middles), -1).mean(axis=1), (0.25, 0.5, 0.25), "same")
        if scores.max() > 0.3:
            return solid.at(middles[scores.argmax()])
    return solid
