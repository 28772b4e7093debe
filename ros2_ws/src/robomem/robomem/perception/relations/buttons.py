"""Measures a press: how deep the fingers went, and how far a camera saw the button's top sink.

The fingers' depth alone proves little. It rests on the calibration, and a soft arm reaches it on a jammed
button.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from robomem.geometry import outside_by
from robomem.perception.sensing.view import View
from robomem.perception.tracking.track import Press, Track
from robomem.records import Entity, FrameSet
from robomem.robot.body import Posture
from robomem.robot.pinhole import has_same_view

PRESS_DEPTH_M = (0.004, 0.03)
TRAVEL_M = (0.003, 0.05)
_SHUT_M = 0.009  # between fingers that press
_CLEAR_M = 0.015  # fingertips that are this far over a button have not touched it
_TOP_M = 0.005  # what is this near to its highest point is its top
_FEWEST_PIXELS = 4


@dataclass
class _Approach:
    """A thing under the shut fingers, as it was before they touched it."""

    entity: Entity
    views: Sequence[View]
    travel_m: float | None = None  # the most so far; None while the hand hides its top


class Buttons:
    def __init__(self, fingertip_m: float) -> None:
        self._fingertip_m = fingertip_m
        self._approaches: dict[Track, _Approach] = {}

    def update(
        self, tracks: Iterable[Track], posture: Posture, views: Sequence[View], frames: FrameSet
    ) -> None:
        """Any thing that shut fingers come down on is taken for a button."""
        before, self._approaches = self._approaches, {}
        tool = posture.tool_to_base[:3, 3]
        for track in tracks if posture.gripper_width_m < _SHUT_M else ():
            if not track.is_present or track.entity.is_container or outside_by(track.entity, tool[:2]) >= 0:
                continue
            approach = before.get(track)
            depth_m = float((approach or track).entity.top_m - (tool[2] - self._fingertip_m))
            if not approach or depth_m < -_CLEAR_M:
                approach = _Approach(track.entity, views)
            self._approaches[track] = approach
            if depth_m >= PRESS_DEPTH_M[0]:
                travels_m = [approach.travel_m, *(_travel_m(approach, view) for view in views)]
                approach.travel_m = max((each for each in travels_m if each is not None), default=None)
                track.pressed, track.handled = Press(frames, depth_m, approach.travel_m), True


def _travel_m(approach: _Approach, view: View) -> float | None:
    """Return how much lower the pixels of its top read than before, in a camera that has not moved."""
    entity, rest = (
        approach.entity,
        next((v for v in approach.views if has_same_view(v.frame, view.frame)), None),
    )
    if rest is None:
        return _lost_height_m(entity, view)
    if rest is view:
        return None
    pixels = np.flatnonzero(rest.matter & (np.abs(rest.z - np.float32(entity.top_m)) < _TOP_M))
    pixels = pixels[outside_by(entity, rest.points(pixels)[:2].T) < 0]
    drops_m = (rest.z - view.z)[pixels[~view.robot[pixels] & (view.depth[pixels] > 0)]]
    drops_m = drops_m[drops_m > -_TOP_M]  # the rest is hidden
    return float(np.median(drops_m)) if len(drops_m) >= _FEWEST_PIXELS else None


def _lost_height_m(entity: Entity, view: View) -> float | None:
    """For a camera on the hand: how much lower its top stands over the table that this same view shows."""
    shown = np.flatnonzero((view.depth > 0) & ~view.robot)
    outside_m = outside_by(entity, view.points(shown)[:2].T)
    top, around = (
        view.z[shown[outside_m < -_TOP_M]],
        view.z[shown[(outside_m > _CLEAR_M) & ~view.matter[shown]]],
    )
    if min(len(top), len(around)) < 10 * _FEWEST_PIXELS:
        return None
    return entity.top_m - view.table.z_m - float(np.quantile(top, 0.9) - np.median(around))
