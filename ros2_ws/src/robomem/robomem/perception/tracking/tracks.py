"""Holds all tracks, and applies sightings to them."""

import itertools
import math
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from robomem.drawers import is_in, is_shut_in, parts_of
from robomem.geometry import outside_by
from robomem.perception.relations import covers
from robomem.perception.relations.hand import RobotHand
from robomem.perception.relations.support import underside_z
from robomem.perception.sensing.view import View
from robomem.perception.tracking.cameras import CameraState, Candidate
from robomem.perception.tracking.detection import Detection
from robomem.perception.tracking.imprint import Imprint
from robomem.perception.tracking.measuring import measure
from robomem.perception.tracking.track import Track, riders_of
from robomem.records import Entity
from robomem.robot.transforms import vector
from robomem.volumes import has_false_floor, surface_z

_MOVED_M = 0.004
_SUNK_M = 0.015  # at most; what is lower has come off its bearer


class Tracks(dict[str, Track]):
    """All tracks by id, with the state of the cameras and of the hand as of the latest frames."""

    def __init__(self, hand: RobotHand) -> None:
        super().__init__()
        self.hand = hand
        self.cameras: dict[str, CameraState] = {}  # those that are at rest, the lead camera first
        self.now_ns = 0
        self.scene_known = False  # from then on, a new thing has appeared
        self._retired_ids: Collection[str] = ()

    @property
    def entities(self) -> tuple[Entity, ...]:
        return tuple(track.entity for track in self.values())

    @property
    def views(self) -> Sequence[View]:
        return [camera.view for camera in self.cameras.values()]

    @property
    def carried(self) -> list[Track]:
        return [track for track in self.values() if self.hand.carries(track)]

    @property
    def free(self) -> list[Track]:
        """The tracks that the hand does not carry."""
        return [track for track in self.values() if not self.hand.carries(track)]

    @property
    def drawers(self) -> list[Track]:
        return [track for track in self.values() if track.entity.drawer]

    @property
    def movable(self) -> list[Track]:
        """The free tracks that are rigid, which is all but the drawers."""
        return [track for track in self.free if not track.entity.drawer]

    def standing(self, but: Collection[Track] = ()) -> list[Entity]:
        """Return the uncovered things that take up room, with each drawer as its parts."""
        present = (track for track in self.values() if track.is_present and track not in but)
        return [part for track in present for part in parts_of(track.entity)]

    def drawer_hiding(self, track: Track) -> Track | None:
        """Return the drawer that the thing is shut in, or that is sliding with it."""
        for drawer in self.drawers if track.is_present and not track.vacated else ():
            hides = is_in if drawer.is_restless(self.now_ns) else is_shut_in
            if drawer.is_present and hides(drawer.entity, track.entity):
                return drawer
        return None

    def is_seen(self, track: Track) -> bool:
        """Return whether the latest frames showed the thing."""
        return track.entity.seen_ns == self.now_ns and track.entity.state == "visible" and not track.loose

    def as_entity(self, detection: Detection) -> Entity:
        """Return a detection as an entity with no id, standing on whatever supports it."""
        seen = [entity for entity in self.standing() if entity.seen_ns == self.now_ns]
        bottom_m = underside_z(detection, seen, self.views)
        return detection.entity(detection.low_m if bottom_m is None else bottom_m)

    def doubt(self, tracks: Iterable[Track]) -> None:
        """Mark what these covers hide as unresolved, since the covers may have changed places."""
        ids = {track.id for track in tracks}
        for track in self.values():
            if track.cover_id in ids:
                track.cover_id, track.entity = None, track.entity.but(state="unresolved")
                track.forget()

    def retire(self, entity_ids: Collection[str]) -> None:
        """Stop tracking these things, which are gone, and never give their ids to others."""
        self._retired_ids = entity_ids
        for name in self.keys() & entity_ids:
            del self[name]
            for track in self.values():
                track.bearer_id = None if track.bearer_id == name else track.bearer_id
                track.cover_id = None if track.cover_id == name else track.cover_id

    def admit(self, candidate: Candidate, camera: CameraState, measured: Entity) -> Track:
        """Give a candidate an id."""
        detection = candidate.detection
        entity = detection.describe(measured)
        ids = (f"{entity.shape}_{number}" for number in itertools.count(1))
        unused = next(name for name in ids if name not in self and name not in self._retired_ids)
        entity = entity.but(entity_id=unused, seen_ns=self.now_ns)
        track = self[entity.entity_id] = Track(entity, appeared=self.scene_known and candidate.arrived)
        track.measured_whole = track.placed_whole = detection.shows_size
        track.embedding, track.taper = detection.embedding, detection.taper
        track.keep_points(detection.all_round)
        self.imprint(track, detection, camera)
        return track

    def move(self, track: Track, entity: Entity, detection: Detection, camera: CameraState) -> None:
        """Update a thing from a sighting at another place. Unseen things in or on it move along."""
        entity = self._on_bearer(track, entity) if detection.is_cropped else entity
        shift, followed = np.subtract(entity.position, track.entity.position), detection.is_cropped
        if track.loose or not followed:
            track.imprints = {}
        in_place = track.imprints.get(camera.name) if math.hypot(*shift) <= _MOVED_M else None
        track.move_to(entity, self.now_ns, continuous=followed)
        track.unmeasured, track.remeasure_ns = detection, self.now_ns if followed else None
        track.remeasure_with = ""
        self.imprint(track, detection, camera)
        if in_place:  # most of it may only be hidden, and is to be known when it shows again
            track.imprints[camera.name] = in_place
            in_place.add(detection.instance)
        if not followed:
            if detection.view.frame.has_depth:
                self.measure(track)
            covers.note_jump(track, self.values(), self.now_ns)
        for rider in riders_of(track, self.values()) if math.hypot(*shift) > _MOVED_M else ():
            if not self.is_seen(rider):
                rider.loosen(vector(rider.entity.position + shift))
                rider.vacated, rider.handled = False, track.handled

    def imprint(self, track: Track, detection: Detection, camera: CameraState) -> None:
        """Make the detection the thing's imprint in this camera."""
        camera.drop_candidates_at(detection.instance.pixels)
        for other in self.cameras.values():  # they may have had it as a candidate too
            if other is not camera:
                other.reexamine_near(track.entity)
        track.imprints[camera.name] = Imprint(detection.instance)
        track.confidence = track.confidence or 1 - 1 / len(detection.instance)
        track.shown_m2 = len(detection.instance) * detection.pitch_m**2
        camera.kept.pop(track, None)
        camera.keep(track, detection.instance.pixels)

    def measure(self, track: Track) -> None:
        """Measure the thing by its last sighting, now that it is known to have been at rest."""
        detection, track.unmeasured = track.unmeasured, None
        assert detection
        riders = riders_of(track, self.values())
        above = [t for t in riders if not self.is_seen(t) or t.entity.top_m > detection.low_m + 0.01]
        elsewhere = [t for t in self.values() if t.vacated or self.hand.carries(t)]
        size, others = track.entity.size, self.standing(but=[track, *above, *elsewhere])
        measure(track, detection, others, self.views, loaded=bool(riders))
        if track.entity.size == size:
            track.entity = self._on_bearer(track, track.entity)

    def _on_bearer(self, track: Track, entity: Entity) -> Entity:
        """Lift the entity out of what bears it. A thing whose top is hidden seems lower than it is."""
        bearer = self.get(track.bearer_id or "")
        if not bearer or bearer.loose or not bearer.is_present or has_false_floor(bearer.entity):
            return entity
        (x, y, z), surface_m = entity.position, surface_z(bearer.entity)
        is_sunk = 0 < surface_m - z < _SUNK_M and outside_by(bearer.entity, np.array([x, y])) < 0
        return entity.but(position=(x, y, surface_m)) if is_sunk else entity
