"""Accounts for the matter in colour views: by the silhouettes of known things, or as new."""

from collections.abc import Mapping

import numpy as np

from robomem.geometry import WALL_M
from robomem.perception.relations import covers
from robomem.perception.segmenting.color import ColorSegmenter
from robomem.perception.sensing.color_view import ColorView
from robomem.perception.silhouettes import candidates
from robomem.perception.silhouettes.detection import (
    SolidDetection,
    Surroundings,
    level_under,
)
from robomem.perception.silhouettes.evidence import Evidence, Template
from robomem.perception.silhouettes.following import Match, follow, triangulated
from robomem.perception.silhouettes.groups import LookAlikeGroups
from robomem.perception.silhouettes.refitting import Refitter, solids_of
from robomem.perception.silhouettes.solids import Solid
from robomem.perception.tracking.cameras import CameraState, Candidate
from robomem.perception.tracking.track import Track
from robomem.perception.tracking.tracks import Tracks
from robomem.volumes import is_hollow, surface_z

_SLACK = 0.25  # widths, by which a thing may reach beyond its silhouette
_SOUGHT_NS = 600_000_000  # near its last place, once that has been seen empty
_GONE_NS = 90_000_000


class SilhouetteMatcher:
    """The tracker's `Matcher` for cameras without depth."""

    def __init__(self, tracks: Tracks) -> None:
        self._tracks, self._segmenter, self._groups = tracks, ColorSegmenter(), LookAlikeGroups()
        self._empty_ns: dict[Track, int] = {}  # since when its place has been seen empty
        self._templates: dict[tuple[Track, str], Template] = {}  # by camera
        self._refitter = Refitter(tracks)

    @property
    def _views(self) -> list[ColorView]:
        return [view for view in self._tracks.views if isinstance(view, ColorView)]

    def locate(self) -> None:
        """Find each known thing, in the first view that shows it."""
        tracks, now_ns = self._tracks, self._tracks.now_ns
        expected = {t: Solid.of(t.entity, t.taper) for t in tracks.values() if t.is_present}
        self._empty_ns = {track: since_ns for track, since_ns in self._empty_ns.items() if track.vacated}
        self._templates = {key: each for key, each in self._templates.items() if key[0] in expected}
        sought = [
            track
            for track in tracks.free
            if track in expected and now_ns - self._empty_ns.get(track, now_ns) < _SOUGHT_NS
        ]
        expected = {t: solid for t, solid in expected.items() if t in sought or not t.vacated}
        in_groups, moving = self._groups.expect({track: expected[track] for track in sought}, self._views[0])
        lost = self._groups.lost
        moving |= {t for t in sought if t.loose or (t.is_under_way and t not in in_groups)}
        expected |= in_groups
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
        matches, doubted = self._groups.sort_out(matches, expected, self._views[0])
        tracks.doubt(doubted)
        expected |= {track: match.solid for track, match in matches.items()}
        for track in sorted(sought, key=lambda track: -track.entity.radius_m):
            if track in matches:
                expected[track] = self._take(track, matches[track].solid, matches[track].camera, expected)
            else:
                self._miss(track, expected)

    def explain(self, camera: CameraState) -> None:
        """Give the known things their pixels in this camera, and make candidates of the rest."""
        tracks, view, solids = self._tracks, camera.view, solids_of(self._tracks)
        assert isinstance(view, ColorView)
        for track in sorted(solids, key=lambda track: -track.entity.radius_m):
            slack = 2 * _SLACK if tracks.hand.carries(track) else _SLACK
            if (pixels := camera.kept.pop(track, None)) is None:
                if not self._resting(track, view):
                    self._templates[track, camera.name] = Template(view, track, solids, slack)
                pixels = self._templates[track, camera.name].pixels
            camera.explained[pixels] = True
            view.put(pixels, track.entity.top_m)
            if is_hollow(track.entity):
                mouth = np.zeros(view.shape, np.uint8)
                solids[track].mouth(view).draw(mouth)
                view.put(pixels[mouth.ravel()[pixels] > 0], surface_z(track.entity))
            if len(pixels) and tracks.is_seen(track):
                camera.keep(track, pixels)
        candidates.update_candidates(camera, tracks, self._segmenter)

    def has_settled(self, candidate: Candidate, *, at_once: bool) -> bool:
        return candidates.has_settled(candidate, self._tracks, at_once=at_once)

    def admit(self, camera: CameraState, at_rest: list[Candidate]) -> None:
        """Nothing is particular to colour."""

    def remeasure(self, camera: CameraState) -> None:
        if camera is [*self._tracks.cameras.values()][-1]:  # all views count at once
            self._refitter.refit(self._views)

    def _resting(self, track: Track, view: ColorView) -> Template | None:
        """Return the thing's template in this camera, if the view still matches it."""
        template = self._templates.get((track, view.frame.camera))
        return template if template and template.holds_in(view, track) else None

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
            self._refitter.note_move(track)
        return solid

    def _miss(self, track: Track, solids: Mapping[Track, Solid]) -> None:
        """No view shows the thing. That says nothing, unless one sees its place empty or it has slid out."""
        tracks, lead = self._tracks, self._views[0]
        ahead = Solid.of(track.predicted(tracks.now_ns), track.taper)
        has_left = track.is_under_way and lead.pixels_at(ahead.middle[:, None])[0] < 0
        shown = (Evidence(view, track, solids, 0).visibility(solids[track]) for view in self._views)
        if not (has_left or any(each.is_empty for each in shown)):
            return
        empty_ns = self._empty_ns.setdefault(track, tracks.now_ns)
        track.handled |= tracks.hand.touches(track.entity)
        track.loosen()
        track.vacated = True
        hides = any(other.cover_id == track.id for other in tracks.values())
        is_plain = not (track.was_borne or track.handled or hides or self._groups.has(track))
        if is_plain and (has_left or tracks.now_ns - empty_ns >= _GONE_NS):
            track.entity = track.entity.but(state="gone")
