"""Tracks drawers. A drawer changes its form as it slides, so it is fitted to each frame with no imprint."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from robomem import drawers
from robomem.geometry import MARGIN_M, Floats
from robomem.perception.sensing.view import Mask
from robomem.perception.tracking import drawer_fitting
from robomem.perception.tracking.cameras import CameraState, Candidate
from robomem.perception.tracking.detection import Detection
from robomem.perception.tracking.matching import look_alike
from robomem.perception.tracking.track import Track
from robomem.perception.tracking.tracks import Tracks
from robomem.records import SECOND_NS, Entity
from robomem.robot.transforms import vector
from robomem.volumes import on_material

_SLID_M = 0.004
_FRINGE_M = 0.012
_MOSTLY = 0.75


class DrawerTracker:
    def __init__(self, tracks: Tracks) -> None:
        self._tracks = tracks
        self._searched_ns = 0

    def update(self) -> None:
        """Measure how far each drawer is out, move its contents along, and give it its pixels."""
        tracks = self._tracks
        for track in tracks.drawers:
            if drawer_fitting.probe_top(track.entity, tracks.views).passed.mean() > 0.15:
                track.loosen()
                track.vacated = True
            elif track.is_present:
                track.loose = track.vacated = False
                self._measure(track)
                for camera in tracks.cameras.values():
                    self._claim(track, camera)

    def drop_fringes(self, camera: CameraState) -> None:
        """Remove the candidates that are parts of a drawer."""
        for track in (track for track in self._tracks.drawers if track in camera.kept):
            for candidate in camera.candidates:
                if _is_part_of(track.entity, candidate.detection.points):
                    camera.keep(track, candidate.pixels)
                    camera.candidates = [each for each in camera.candidates if each is not candidate]

    def admit(self, camera: CameraState, candidates: Sequence[Candidate]) -> None:
        """Find the drawers among the candidates."""
        for candidate in candidates:
            if candidate in camera.candidates and (entity := drawer_fitting.fit_drawer(candidate.detection)):
                track = self._lost_like(entity) or self._tracks.admit(candidate, camera, entity)
                self._take(track, entity, candidate.detection, camera)

    def search(self, camera: CameraState) -> None:
        """Now and then, look for a handle on each large thing, as that may have been hidden before."""
        tracks, (side_m, height_m) = self._tracks, drawer_fitting.SMALLEST_M
        if abs(tracks.now_ns - self._searched_ns) < SECOND_NS:
            return
        self._searched_ns = tracks.now_ns
        for track in tracks.movable:
            if (
                track in camera.kept
                and min(track.entity.size[:2]) > side_m
                and track.entity.size[2] > height_m
            ):
                detection = Detection(camera.instance_of(camera.kept[track]))
                if entity := drawer_fitting.fit_drawer(detection):
                    self._take(self._lost_like(entity) or track, entity, detection, camera)

    def _measure(self, track: Track) -> None:
        tracks, known = self._tracks, track.entity
        out_m, before = drawer_fitting.extension(known, tracks.views), drawers.drawer_of(known)
        in_hand = tracks.hand.grips_handle(known) or tracks.hand.touches(drawers.parts_of(known)[-1])
        if out_m is not None and abs(out_m - before.out_m) > _SLID_M:
            self._move(track, drawers.slid(known, out_m), in_hand)
        elif in_hand or (out_m is None and track.reading and drawer_fitting.has_slid(known, tracks.views)):
            self._move(track, known, in_hand)
        if out_m is not None:
            track.stay(tracks.now_ns)
            if not before.rim_m and drawers.is_open(track.entity) and not in_hand:
                track.entity = drawer_fitting.with_tray(track.entity, tracks.views[0])

    def _move(self, track: Track, entity: Entity, in_hand: bool = False) -> None:
        """Note that a drawer is sliding or has been put elsewhere, and move its contents along."""
        known = track.entity
        track.entity, track.handled = entity, track.handled or in_hand
        track.forget()
        track.expect_to_slide(self._tracks.now_ns)
        slide_m = drawers.drawer_of(entity).out_m - drawers.drawer_of(known).out_m
        for rider in _contents(known, self._tracks.movable):
            ahead, left, up = drawers.to_own(known, np.array(rider.entity.position)[:, None])
            rider.entity = rider.entity.but(yaw=rider.entity.yaw + entity.yaw - known.yaw)
            rider.loosen(vector(drawers.to_base(entity, ahead + slide_m, left, up)[:, 0]))
            rider.handled |= in_hand

    def _claim(self, track: Track, camera: CameraState) -> None:
        """Give a drawer its pixels. While it slides, all that lies in its path is taken for it."""
        matter, parts = camera.unexplained(), drawers.parts_of(track.entity)
        if track.is_restless(self._tracks.now_ns):
            parts.append(drawers.room_before(track.entity)[0])
        if len(own := matter.pixels[_on_any(parts, matter.points, MARGIN_M)]):
            camera.drop_candidates_at(own)
            camera.keep(track, own)
            track.confidence = max(track.confidence, 1 - 1 / len(own))

    def _lost_like(self, entity: Entity) -> Track | None:
        lost = (t for t in self._tracks.drawers if t.loose or not t.is_present)
        alike = (track for track in lost if look_alike(track.entity, entity))
        return min(alike, key=lambda track: math.dist(track.entity.position, entity.position), default=None)

    def _take(self, track: Track, fitted: Entity, detection: Detection, camera: CameraState) -> None:
        """Make the track the fitted drawer, and mark as gone any things that were only its parts."""
        tracks, known = self._tracks, track.entity
        entity = detection.describe(fitted).but(entity_id=track.id, name=known.name)
        if track.loose and known.drawer:
            self._move(track, entity)
        track.move_to(entity, tracks.now_ns, continuous=False)
        track.imprints, track.unmeasured, track.remeasure_ns = {}, None, None
        track.measured_whole = track.placed_whole = True
        track.keep_points(detection.points[:, detection.points[2] > entity.top_m - MARGIN_M])
        for other in tracks.movable:
            if (
                other.is_present
                and not drawers.is_shut_in(entity, other.entity)
                and _is_part_of(entity, other.points)
            ):
                other.loosen()
                other.entity = other.entity.but(state="gone")
                camera.kept.pop(other, None)
        for each in tracks.cameras.values():
            self._claim(track, each)
            self.drop_fringes(each)


def _contents(entity: Entity, tracks: Iterable[Track]) -> list[Track]:
    return [t for t in tracks if t.is_present and not t.vacated and drawers.is_in(entity, t.entity)]


def _is_part_of(entity: Entity, points: Floats) -> bool:
    return bool(_on_any(drawers.parts_of(entity), points, _FRINGE_M).mean() > _MOSTLY)


def _on_any(parts: Iterable[Entity], points: Floats, margin_m: float) -> Mask:
    return np.any([on_material(part, points, margin_m) for part in parts], axis=0)
