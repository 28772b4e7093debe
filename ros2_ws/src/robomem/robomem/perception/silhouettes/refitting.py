"""Fits the solids of things at rest anew, to their outlines in all colour views at once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from robomem.geometry import WALL_M
from robomem.perception.sensing.color_view import ColorView
from robomem.perception.silhouettes.detection import WHOLE, SolidDetection, Surroundings, shows_inner_wall
from robomem.perception.silhouettes.evidence import Evidence
from robomem.perception.silhouettes.solids import Outline, Solid, fit_pose, fit_solid
from robomem.perception.tracking.appearance import appearance_of
from robomem.perception.tracking.track import Track
from robomem.perception.tracking.tracks import Tracks
from robomem.volumes import is_hollow

_REST_NS, _AGAIN_NS = 150_000_000, 500_000_000
_SLACK = 0.5  # widths, by which a thing may reach beyond its silhouette
_WORSE = 0.08  # of a silhouette, by which a new fit may show more of the background than the last
_SHRUNK = 0.7  # of its silhouette
_FEWEST_PX = 20
_CONFIDENCE = (0.85, 0.95)  # of a thing that one camera has measured, and two


@dataclass
class _Rest:
    """A thing's stay at one place."""

    since_ns: int = 0
    tried_ns: int = 0
    shown: float = 0.0  # the most of its outlines that has shown, summed over the views


class Refitter:
    def __init__(self, tracks: Tracks) -> None:
        self._tracks = tracks
        self._rests: dict[Track, _Rest] = {}

    def note_move(self, track: Track) -> None:
        self._rests[track] = _Rest(self._tracks.now_ns)

    def refit(self, views: Sequence[ColorView]) -> None:
        """Fit each thing of which more shows than has since it came to its place."""
        tracks, now_ns = self._tracks, self._tracks.now_ns
        present = (track for track in tracks.free if track.is_present and not track.vacated)
        self._rests = {track: self._rests.get(track) or _Rest() for track in present}
        for track, rest in self._rests.items():
            is_due = now_ns - rest.since_ns >= _REST_NS and abs(now_ns - rest.tried_ns) >= _AGAIN_NS
            if is_due and tracks.is_seen(track):
                rest.tried_ns, outlines = now_ns, self._outlines_of(track, views)
                if (shown := sum(outline.free_share for outline in outlines)) > max(rest.shown + 0.1, 0.4):
                    rest.shown = shown
                    self._fit(track, outlines)

    def _outlines_of(self, track: Track, views: Sequence[ColorView]) -> list[Outline]:
        solids, outlines = solids_of(self._tracks), []
        for view in views:
            evidence = Evidence(view, track, solids, 1.5 * _SLACK)
            if len(pixels := evidence.own_pixels(solids, _SLACK)) >= _FEWEST_PX:
                outlines.append(Outline.of(view, pixels, evidence.behind()))
        return outlines

    def _fit(self, track: Track, outlines: Sequence[Outline]) -> None:
        """Fit its pose, and its size too if as many views show it whole as when that was taken."""
        solids = solids_of(self._tracks)
        whole = [outline for outline in outlines if outline.free_share >= WHOLE]
        is_sized = len(whole) >= max(track.sized_by, 1) and not (track.has_moved and track.sized_by > 1)
        old, whole_first = solids[track], sorted(outlines, key=lambda outline: outline.free_share < WHOLE)
        new = fit_solid(whole_first, old.z) if is_sized else fit_pose(old, outlines)
        view = outlines[0].view
        if (
            len(whole) == track.sized_by
            and new.silhouette(view).area_px < _SHRUNK * old.silhouette(view).area_px
        ):
            return  # a hand of nearly the table's colour may hide a part of it
        evidence = Evidence(view, track, solids, 1)
        is_worse = evidence.visibility(new).past > evidence.visibility(old).past + _WORSE
        if not is_worse and math.dist(new[:2], old[:2]) <= new.width_m:
            track.entity, track.taper = new.applied_to(track.entity), new.taper
            track.confidence = _CONFIDENCE[len(outlines) > 1]
            if is_sized:
                self._keep_form(track, new, outlines)

    def _keep_form(self, track: Track, solid: Solid, outlines: Sequence[Outline]) -> None:
        """Take its cavity and its points. If more views show it than ever, its words and colours too."""
        views = [outline.view for outline in outlines if outline.free_share >= WHOLE]
        has_cavity = any(shows_inner_wall(solid, each.view) for each in outlines if each.free_share > 0.5)
        hollow = has_cavity or (is_hollow(track.entity) and track.has_moved)
        track.entity = track.entity.but(floor_m=WALL_M * hollow)
        track.keep_points(solid.surface(hollow=hollow))
        seen = [c.instance_of(c.kept[track]) for c in self._tracks.cameras.values() if track in c.kept]
        if seen and len(views) > track.sized_by:
            track.entity = SolidDetection(seen[0], Surroundings(views[0].is_bare)).describe(track.entity)
            if len(seen) > 1:
                track.keep_appearance(appearance_of(np.vstack([each.tones for each in seen])))
        track.sized_by, track.measured_whole = len(views), True


def solids_of(tracks: Tracks) -> dict[Track, Solid]:
    """Return the solids of the things that are taken to stand in the open."""
    present = (track for track in tracks.values() if track.is_present and not track.vacated)
    return {track: Solid.of(track.entity, track.taper) for track in present}
