"""Matches known things to the matter in views with depth, by the cheapest step that works.

A thing at rest is compared with its imprint. One that has moved a little is followed. Only what is left is
segmented.
"""

from robomem.perception.segmenting.geometric import GeometricSegmenter
from robomem.perception.tracking import occlusion
from robomem.perception.tracking.cameras import CameraState, Candidate
from robomem.perception.tracking.drawers import DrawerTracker
from robomem.perception.tracking.explaining import claim, claim_whole, segment, segment_afresh
from robomem.perception.tracking.following import follow, mixed_up
from robomem.perception.tracking.identifying import NEW_AFTER_NS
from robomem.perception.tracking.matching import mismatch, moved_to_show
from robomem.perception.tracking.track import Track
from robomem.perception.tracking.tracks import Tracks

_FADING = 0.8
_REST_NS = 400_000_000  # before a thing that was followed is measured anew


class DepthMatcher:
    def __init__(self, tracks: Tracks) -> None:
        self._tracks, self._segmenter, self._drawers = tracks, GeometricSegmenter(), DrawerTracker(tracks)

    def locate(self) -> None:
        """Find the drawers, and the things that are where they were."""
        tracks = self._tracks
        for camera in tracks.cameras.values():
            camera.drop_moved_candidates()
        self._drawers.update()
        for track in tracks.movable:
            if track.is_present and not track.loose:
                self._look_in_place(track)
        for track in sorted(tracks.movable, key=lambda track: track.entity.position[2]):
            if track.unmeasured and tracks.is_seen(track):
                tracks.measure(track)

    def explain(self, camera: CameraState) -> None:
        """Account for the matter that the imprints do not: by things at rest, by moving ones, or as new."""
        tracks, matter = self._tracks, camera.unexplained()
        present = [track for track in tracks.movable if track.is_present and not tracks.drawer_hiding(track)]
        # What should show in its imprint, and does not, has no claim to other pixels.
        at_rest = [t for t in present if not t.loose and (t in camera.kept or camera.name not in t.imprints)]
        if camera.is_changed(matter) or any(track.loose and not track.vacated for track in present):
            for track in claim_whole(
                camera, matter, [t for t in at_rest if not t.is_measured], self._segmenter
            ):
                tracks.measure(track)
                matter = camera.unexplained()
            matter = claim(camera, matter, at_rest, [t.entity for t in tracks.carried])
            moving = [
                track
                for track in present
                if track.loose or track.fading or (track in camera.kept and not track.placed_whole)
            ]
            found = follow(moving, camera, matter) if moving and len(matter) else []
            tracks.doubt(mixed_up(found))
            for track, entity, detection in sorted(found, key=lambda each: each.entity.position[2]):
                tracks.move(track, entity, detection, camera)
            if (among := camera.to_segment(matter.part(~camera.explained[matter.pixels]))) is not None:
                segment(camera, among, [*at_rest, *(each.track for each in found)], self._segmenter)
        for track in camera.kept:
            if not (tracks.is_seen(track) or track.entity.drawer):
                track.stay(tracks.now_ns)
        self._drawers.drop_fringes(camera)

    def has_settled(self, candidate: Candidate, *, at_once: bool) -> bool:
        return at_once or candidate.age_ns(self._tracks.now_ns) >= NEW_AFTER_NS

    def admit(self, camera: CameraState, at_rest: list[Candidate]) -> None:
        self._drawers.admit(camera, at_rest)

    def remeasure(self, camera: CameraState) -> None:
        """Measure anew one thing that has come to rest, when the hand that moved it is out of the way."""
        tracks = self._tracks
        due = (
            t for t in camera.kept if t.remeasure_ns is not None and tracks.now_ns > t.remeasure_ns + _REST_NS
        )
        due = (
            track for track in due if track.remeasure_with in ("", camera.name) and not track.entity.drawer
        )
        if track := next((track for track in due if not tracks.hand.touches(track.entity)), None):
            track.remeasure_with = ""
            detection = segment_afresh(track, camera, self._segmenter)
            track.remeasure_ns = tracks.now_ns + 4 * _REST_NS
            if detection and mismatch(track, detection.entity(track.entity.position[2]), detection) < 1:
                track.entity, track.unmeasured = moved_to_show(track.entity, detection), detection
                tracks.imprint(track, detection, camera)
                tracks.measure(track)
                track.remeasure_ns = None if detection.shows_size else tracks.now_ns + 20 * _REST_NS
            elif occlusion.is_absent(track, tracks.views):  # what was followed was something else
                track.loosen()
                track.vacated = True
                for each in tracks.cameras.values():
                    each.kept.pop(track, None)
        if camera is [*tracks.cameras.values()][-1]:
            self._drawers.search(next(iter(tracks.cameras.values())))

    def _look_in_place(self, track: Track) -> None:
        """Compare a thing with its imprints, and mark it as seen in place or as moved."""
        cameras = self._tracks.cameras
        results = {name: imprint.compare(cameras[name].view) for name, imprint in track.imprints.items()}
        seen, moved = (
            any(each.seen for each in results.values()),
            any(each.moved for each in results.values()),
        )
        others = [camera.view for name, camera in cameras.items() if name not in results]
        if moved or track.is_under_way or (not seen and others and occlusion.is_absent(track, others)):
            track.handled |= self._tracks.hand.touches(track.entity)
            track.loosen()
            track.vacated = True
            if not track.handled and any(camera.has_seen_a_hand for camera in cameras.values()):
                track.expect_to_slide(self._tracks.now_ns)
            return
        area_m2 = max((each.area_m2 for each in results.values()), default=0.0)
        track.fading = area_m2 < _FADING * track.shown_m2 and (seen or track.entity.state == "visible")
        if seen:
            for name, result in results.items():
                if result.seen:
                    cameras[name].keep(track, result.kept)
            track.shown_m2 = area_m2
            track.stay(self._tracks.now_ns)
