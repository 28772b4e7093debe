"""Runs the steps of tracking on each set of views, with or without depth."""

import itertools
from collections.abc import Sequence
from typing import Protocol

from robomem.perception.sensing.view import View
from robomem.perception.silhouettes.matcher import SilhouetteMatcher
from robomem.perception.tracking.cameras import CameraState, Candidate
from robomem.perception.tracking.depth_matcher import DepthMatcher
from robomem.perception.tracking.identifying import LARGEST_M, admit_new, find_moved
from robomem.perception.tracking.reading import PlacementReader
from robomem.perception.tracking.refining import Refiner
from robomem.perception.tracking.tracks import Tracks
from robomem.records import Entity, FrameSet


class Matcher(Protocol):
    """The steps of tracking that differ between cameras with and without depth, in their order."""

    def locate(self) -> None:
        """Look for the known things where they are expected."""

    def explain(self, camera: CameraState) -> None:
        """Give the known things their pixels in this camera, and segment the rest into candidates."""

    def has_settled(self, candidate: Candidate, *, at_once: bool) -> bool:
        """Return whether a candidate has been still long enough. `at_once` is set in the first frame."""

    def admit(self, camera: CameraState, at_rest: list[Candidate]) -> None:
        """Give ids to the candidates that only this matcher understands."""

    def remeasure(self, camera: CameraState) -> None:
        """Measure again the things that have come to rest."""


class Tracker:
    """Finds the known things, re-identifies those that have moved, and gives ids to new ones."""

    def __init__(self, tracks: Tracks, refiner: Refiner | None = None) -> None:
        self._tracks, self._refiner, self._reader = tracks, refiner, PlacementReader(tracks)
        self._by_depth, self._by_silhouette = DepthMatcher(tracks), SilhouetteMatcher(tracks)
        self._is_first_look = True

    @property
    def is_undecided(self) -> bool:
        """Whether some matter may yet turn out to be a thing, or the cover of a hidden one."""
        hidden = any(entity.state == "hidden" for entity in self._tracks.standing())
        return any(
            (hidden and camera.is_stirring) or any(candidate.waiting for candidate in camera.candidates)
            for camera in self._tracks.cameras.values()
        )

    def obstacles(self) -> list[Entity]:
        """Return the candidates as entities with no id, for the arm to keep clear of."""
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
        matcher: Matcher = self._by_depth if views[0].frame.has_depth else self._by_silhouette
        matcher.locate()
        for camera in tracks.cameras.values():
            matcher.explain(camera)
            self._identify(camera, matcher)
            matcher.remeasure(camera)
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

    def _identify(self, camera: CameraState, matcher: Matcher) -> None:
        at_once = self._is_first_look
        if self._refiner:
            settled = [c for c in camera.candidates if c.waiting and matcher.has_settled(c, at_once=at_once)]
            self._refiner.refine(camera, settled)
        if ready := [c for c in camera.candidates if c.waiting and (c.refined or not self._refiner)]:
            at_rest = [candidate for candidate in ready if matcher.has_settled(candidate, at_once=at_once)]
            matcher.admit(camera, at_rest)
            find_moved(self._tracks, camera, ready)
            admit_new(self._tracks, camera, at_rest, at_once=at_once)
