"""The one tracker. It accounts for the matter in each set of frames, by the cheapest step that can.

A thing at rest is compared with how it showed. One that has moved a little is followed. Only what is left
is segmented, and is then known again or given an id.
"""

import itertools
from collections.abc import Sequence

from robomem.perception.segmenting.segmenter import Segmenter
from robomem.perception.sensing.view import View
from robomem.perception.tracking import occlusion
from robomem.perception.tracking.cameras import CameraState
from robomem.perception.tracking.drawers import DrawerTracker
from robomem.perception.tracking.explaining import claim, claim_whole, segment, segment_afresh
from robomem.perception.tracking.following import follow, mixed_up
from robomem.perception.tracking.identifying import LARGEST_M, NEW_AFTER_NS, admit_new, find_moved
from robomem.perception.tracking.matching import mismatch, moved_to_show
from robomem.perception.tracking.reading import PlacementReader
from robomem.perception.tracking.refining import Refiner
from robomem.perception.tracking.track import Track
from robomem.perception.tracking.tracks import Tracks
from robomem.records import Entity, FrameSet

_FADING = 0.8
_REST_NS = 400_000_000  # before a thing that was followed is measured anew


class Tracker:
    def __init__(self, tracks: Tracks, segmenter: Segmenter, refiner: Refiner | None = None) -> None:
        self._tracks, self._segmenter, self._refiner = tracks, segmenter, refiner
        self._reader, self._drawers = PlacementReader(tracks), DrawerTracker(tracks)
        self._is_first_look = True

    @property
    def is_undecided(self) -> bool:
        """Whether some matter may yet turn out to be a thing, or the cover of one that is out of sight."""
        hidden = any(entity.state == "hidden" for entity in self._tracks.standing())
        return any(
            (hidden and camera.is_stirring) or any(candidate.waiting for candidate in camera.candidates)
            for camera in self._tracks.cameras.values()
        )

    def obstacles(self) -> list[Entity]:
        """Return the matter that is not understood. It has no ids."""
        detections = (
            each.detection for camera in self._tracks.cameras.values() for each in camera.candidates
        )
        return [self._tracks.as_entity(each) for each in detections if each.footprint.length_m < LARGEST_M]

    def update(self, views: Sequence[View], frames: FrameSet) -> None:
        tracks = self._tracks
        for track in tracks.values():
            track.lapse(tracks.now_ns, frames.stamp_ns)
        tracks.now_ns = frames.stamp_ns
        self._advance_cameras(views)
        self._drawers.update()
        for track in tracks.movable:
            if track.is_present and not track.loose:
                self._look_in_place(track)
        for track in sorted(tracks.movable, key=lambda track: track.entity.position[2]):
            if track.unmeasured and tracks.is_seen(track):
                tracks.measure(track)
        for camera in tracks.cameras.values():
            self._explain(camera)
            self._drawers.drop_fringes(camera)
            self._identify(camera)
            self._remeasure(camera)
        self._drawers.search(next(iter(tracks.cameras.values())))
        self._is_first_look = False
        self._reader.read(frames)

    def _advance_cameras(self, views: Sequence[View]) -> None:
        before, cameras = self._tracks.cameras, {}
        for view in views:
            name = view.frame.camera
            if name in before and before[name].has_kept_still(view):
                cameras[name] = before.pop(name)
                cameras[name].advance(view)
            else:
                cameras[name] = CameraState(view)
        self._tracks.cameras = cameras
        for name, track in itertools.product(before, self._tracks.values()):
            track.imprints.pop(name, None)

    def _look_in_place(self, track: Track) -> None:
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

    def _explain(self, camera: CameraState) -> None:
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

    def _identify(self, camera: CameraState) -> None:
        now_ns, at_once = self._tracks.now_ns, self._is_first_look
        least_ns = 0 if at_once else NEW_AFTER_NS
        if self._refiner:
            self._refiner.refine(
                camera, [c for c in camera.candidates if c.waiting and c.age_ns(now_ns) >= least_ns]
            )
        if ready := [c for c in camera.candidates if c.waiting and (c.refined or not self._refiner)]:
            at_rest = [candidate for candidate in ready if candidate.age_ns(now_ns) >= least_ns]
            self._drawers.admit(camera, at_rest)
            find_moved(self._tracks, camera, ready)
            admit_new(self._tracks, camera, at_rest, at_once=at_once)

    def _remeasure(self, camera: CameraState) -> None:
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
