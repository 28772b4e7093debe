"""Accounts for the matter in colour views: by the silhouettes of known things, or as new."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from robomem.geometry import WALL_M
from robomem.perception.relations import covers
from robomem.perception.segmenting.color import ColorSegmenter
from robomem.perception.sensing.color_view import ColorView
from robomem.perception.silhouettes import arrivals
from robomem.perception.silhouettes.crowds import Crowds
from robomem.perception.silhouettes.detection import (
    WHOLE,
    SolidDetection,
    Surroundings,
    level_under,
    shows_inner_wall,
)
from robomem.perception.silhouettes.evidence import Evidence, RestingSight
from robomem.perception.silhouettes.following import Match, follow, triangulated
from robomem.perception.silhouettes.solids import Outline, Solid, fit_pose, fit_solid
from robomem.perception.tracking.appearance import appearance_of
from robomem.perception.tracking.cameras import CameraState, Candidate
from robomem.perception.tracking.track import Track
from robomem.perception.tracking.tracks import Tracks
from robomem.records import TABLE
from robomem.volumes import is_hollow, surface_z

_SLACK = 0.25  # widths, by which a thing may reach beyond its silhouette
_SOUGHT_NS = 600_000_000  # near its last place, once that has been seen empty
_GONE_NS = 90_000_000
_REST_NS, _REFIT_NS = 150_000_000, 500_000_000
_WORSE = 0.08  # of a silhouette, by which a new fit may show more of the background than the last
_FEWEST_PX = 20
_CONFIDENCE = (0.85, 0.95)  # of a thing that one camera has measured, and two


class SilhouetteMatcher:
    def __init__(self, tracks: Tracks) -> None:
        self._tracks, self._segmenter, self._crowds = tracks, ColorSegmenter(), Crowds()
        self._empty_ns: dict[Track, int] = {}  # since when its place has been seen empty
        self._sights: dict[tuple[Track, str], RestingSight] = {}  # by camera
        self._fitted_ns: dict[Track, int] = {}
        self._shown: dict[Track, tuple[int, float]] = {}  # when it last moved, and how much has shown since

    @property
    def _views(self) -> list[ColorView]:
        return [view for view in self._tracks.views if isinstance(view, ColorView)]

    def locate(self) -> None:
        """Find each known thing, in the first view that shows it."""
        tracks, now_ns = self._tracks, self._tracks.now_ns
        expected = {t: Solid.of(t.entity, t.taper) for t in tracks.values() if t.is_present}
        self._empty_ns = {track: since_ns for track, since_ns in self._empty_ns.items() if track.vacated}
        sought = [
            track
            for track in tracks.free
            if track in expected and now_ns - self._empty_ns.get(track, now_ns) < _SOUGHT_NS
        ]
        expected = {t: solid for t, solid in expected.items() if t in sought or not t.vacated}
        in_crowds, moving = self._crowds.expect({track: expected[track] for track in sought}, self._views[0])
        lost = self._crowds.lost
        moving |= {t for t in sought if t.loose or (t.is_under_way and t not in in_crowds)}
        expected |= in_crowds
        matches: dict[Track, Match] = {}
        for view, camera in zip(self._views, tracks.cameras.values(), strict=True):
            unfound = [track for track in sought if track not in matches]
            resting = {t: s for t in unfound if t not in moving | lost and (s := self._resting(t, view))}
            found = follow(
                [track for track in unfound if track not in resting], expected, camera, moving, lost
            )
            found |= {t: Match(expected[t], camera, s.share_alone) for t, s in resting.items() if s.shows_it}
            matches |= found
            expected |= {track: match.solid for track, match in found.items()}
        matches, doubted = self._crowds.sort_out(matches, expected, self._views[0])
        tracks.doubt(doubted)
        expected |= {track: match.solid for track, match in matches.items()}
        for track in sorted(sought, key=lambda track: -track.entity.radius_m):
            if track in matches:
                expected[track] = self._take(track, matches[track].solid, matches[track].camera, expected)
            else:
                self._miss(track, expected)

    def explain(self, camera: CameraState) -> None:
        """Give the known things their pixels in this camera, and make candidates of the rest."""
        tracks, view, solids = self._tracks, camera.view, self._solids()
        assert isinstance(view, ColorView)
        for track in sorted(solids, key=lambda track: -track.entity.radius_m):
            slack = 2 * _SLACK if tracks.hand.carries(track) else _SLACK
            if (pixels := camera.kept.pop(track, None)) is None:
                if not self._resting(track, view):
                    self._sights[track, camera.name] = RestingSight(view, track, solids, slack)
                pixels = self._sights[track, camera.name].pixels
            camera.explained[pixels] = True
            view.put(pixels, track.entity.top_m)
            if is_hollow(track.entity):
                mouth = np.zeros(view.shape, np.uint8)
                solids[track].mouth(view).draw(mouth)
                view.put(pixels[mouth.ravel()[pixels] > 0], surface_z(track.entity))
            if len(pixels) and tracks.is_seen(track):
                camera.keep(track, pixels)
        arrivals.update_candidates(camera, tracks, self._segmenter)

    def has_settled(self, candidate: Candidate, *, at_once: bool) -> bool:
        return arrivals.has_settled(candidate, self._tracks, at_once=at_once)

    def admit(self, camera: CameraState, at_rest: list[Candidate]) -> None:
        """Nothing is particular to colour."""

    def remeasure(self, camera: CameraState) -> None:
        """Fit the solid of each thing at rest anew, if more of its outline shows than since it came."""
        tracks, now_ns = self._tracks, self._tracks.now_ns
        for track in tracks.free if camera is [*tracks.cameras.values()][-1] else ():
            moved_ns, shown = self._shown.setdefault(track, (0, 0.0))
            is_due = (
                now_ns - moved_ns >= _REST_NS and abs(now_ns - self._fitted_ns.get(track, 0)) >= _REFIT_NS
            )
            if is_due and tracks.is_seen(track):
                self._fitted_ns[track], outlines = now_ns, self._outlines_of(track)
                if (showing := sum(outline.free_share for outline in outlines)) > max(shown + 0.1, 0.4):
                    self._shown[track] = (moved_ns, showing)
                    self._refit(track, outlines)

    def _resting(self, track: Track, view: ColorView) -> RestingSight | None:
        """Return how the camera's earlier views showed it, if this one does so too."""
        sight = self._sights.get((track, view.frame.camera))
        return sight if sight and sight.holds_in(view, track) else None

    def _solids(self) -> dict[Track, Solid]:
        present = (track for track in self._tracks.values() if track.is_present and not track.vacated)
        return {track: Solid.of(track.entity, track.taper) for track in present}

    def _take(self, track: Track, solid: Solid, camera: CameraState, solids: Mapping[Track, Solid]) -> Solid:
        """Take a sighting of the thing. Return its solid, set on what bears it."""
        tracks, view = self._tracks, camera.view
        assert isinstance(view, ColorView)
        is_afloat = track.reading is None and solid.z > view.table.z_m + WALL_M
        if solid[:3] == track.entity.position and not (track.loose or is_afloat):
            track.stay(tracks.now_ns)
            return solid
        others = tracks.standing(but=[track, *tracks.carried])
        pixel, half_m = view.pixels_of(solid.middle), solid.height_m / 2
        solid = solid.at(view.point_at(pixel, level_under(solid, others, view.table.z_m) + half_m))
        solid = triangulated(track, solid, view, [other for other in self._views if other is not view])
        solids = {**solids, track: solid}
        pixels = Evidence(view, track, solids, _SLACK).own_pixels(solids, _SLACK)
        if len(pixels):
            track.handled |= tracks.hand.touches(track.entity)
            detection = SolidDetection(camera.instance_of(pixels), Surroundings(view.is_bare), solid)
            tracks.move(track, solid.applied_to(track.entity), detection, camera)
            covers.note_jump(track, tracks.values(), tracks.now_ns)  # a lifted cover seems to slide
            self._shown[track], self._fitted_ns[track] = (tracks.now_ns, 0.0), 0
        return solid

    def _miss(self, track: Track, solids: Mapping[Track, Solid]) -> None:
        """No view shows the thing. That says nothing, unless one sees its place empty or it has slid out."""
        tracks, lead = self._tracks, self._views[0]
        ahead = Solid.of(track.predicted(tracks.now_ns), track.taper)
        has_left = track.is_under_way and lead.pixels_at(ahead.middle[:, None])[0] < 0
        sights = (Evidence(view, track, solids, 0).sight(solids[track]) for view in self._views)
        if not (has_left or any(sight.is_empty for sight in sights)):
            return
        empty_ns = self._empty_ns.setdefault(track, tracks.now_ns)
        track.handled |= tracks.hand.touches(track.entity)
        track.loosen()
        track.vacated = True
        self._shown.pop(track, None)
        is_plain = track.bearer_id == TABLE and not track.handled and track not in self._crowds.lost
        if is_plain and (has_left or tracks.now_ns - empty_ns >= _GONE_NS):
            track.entity = track.entity.but(state="gone")

    def _outlines_of(self, track: Track) -> list[Outline]:
        solids, outlines = self._solids(), []
        for view in self._views:
            evidence = Evidence(view, track, solids, 3 * _SLACK)
            if len(pixels := evidence.own_pixels(solids, 2 * _SLACK)) >= _FEWEST_PX:
                outlines.append(Outline.of(view, pixels, evidence.behind()))
        return outlines

    def _refit(self, track: Track, outlines: Sequence[Outline]) -> None:
        """It keeps its size, unless as many views show it whole as when that was taken."""
        tracks, solid = self._tracks, Solid.of(track.entity, track.taper)
        whole = [outline for outline in outlines if outline.free_share >= WHOLE]
        is_sized = len(whole) >= max(track.sized_by, 1) and not (track.has_moved and track.sized_by > 1)
        solid = (
            fit_solid([*whole, *(o for o in outlines if o.free_share < WHOLE)], solid.z)
            if is_sized
            else fit_pose(solid, outlines)
        )
        solids = self._solids()
        evidence = Evidence(outlines[0].view, track, solids, 1)
        is_worse = evidence.sight(solid).past > evidence.sight(solids[track]).past + _WORSE
        if is_worse or math.dist(solid[:2], track.entity.position[:2]) > solid.width_m:
            return
        track.entity, track.taper = solid.applied_to(track.entity), solid.taper
        if is_sized:
            has_cavity = any(shows_inner_wall(solid, outline.view) for outline in whole)
            hollow = has_cavity or (is_hollow(track.entity) and track.has_moved)
            track.entity = track.entity.but(floor_m=WALL_M * hollow)
            track.keep_points(solid.surface(hollow=hollow))
            if len(whole) > track.sized_by:
                seen = [c.instance_of(c.kept[track]) for c in tracks.cameras.values() if track in c.kept]
                if seen:
                    track.entity = SolidDetection(seen[0], Surroundings(whole[0].view.is_bare)).describe(
                        track.entity
                    )
                if len(seen) > 1:
                    track.keep_appearance(appearance_of(np.vstack([each.tones for each in seen])))
            track.sized_by, track.measured_whole = len(whole), True
        track.confidence = _CONFIDENCE[len(outlines) > 1]
