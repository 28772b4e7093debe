"""Holds the state of one thing over time."""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from robomem.geometry import MARGIN_M, Floats, turned
from robomem.perception.sensing.view import Mask
from robomem.perception.tracking.appearance import Appearance, difference
from robomem.perception.tracking.detection import Detection
from robomem.perception.tracking.imprint import Imprint
from robomem.records import (
    MIN_SEPARATION_NS,
    SECOND_NS,
    TABLE,
    Entity,
    FrameSet,
    Proposition,
    Vector,
)
from robomem.records.predicates import SUPPORTS
from robomem.robot.transforms import Array, vector
from robomem.skills.definition import Contact
from robomem.volumes import edge_points, is_hollow, on_material, surface_z

GONE = "gone"  # the predicate of the reading that an entity's place was seen empty
_STILL_M = 0.008
_OTHER_SIDE = 0.4
_SLOWEST_M_S = 0.07
_COAST_S, _LOST_S = 0.3, 0.6
_BETWEEN_SLIDES_NS = 1_000_000_000  # one who shuffles things pauses between two swaps
_STREAK_GAP_NS = 450_000_000
_KEPT_NS = 700_000_000


@dataclass(eq=False)
class Track:
    """One thing over time: its entity, its measured surface, its motion and its reading.

    The reading is the placement that the latest frames agree on, such as `on(block_1, table)`. It can become
    an event once those frames span enough time.
    """

    entity: Entity
    reading: Proposition | None = None  # what the latest frames that showed it agree on
    since_ns: int = 0  # when they began to
    confidence: float = 0.0  # that it is this thing; 0 before it has been seen or believed in
    appeared: bool = False  # it came into a scene that had been seen without it
    bearer_id: str | None = None  # what it was last read to be in or on
    was_borne: bool = False  # it last rested in or on another thing, though it may have gone since
    cover_id: str | None = None
    lifted_frames: int = 0  # in a row, in which that cover seemed to be off the table
    covered_ns: int = 0  # when that cover came to its place
    restless_until_ns: int = 0  # it has moved, and may not be done
    handled: bool = False  # the arm has touched it since it was last seen at rest where it is believed to be
    contacts: dict[str, Contact] = field(default_factory=dict)  # the last of each kind of skill
    reported_at: Vector | None = None  # where it was when the memory last heard of it
    imprints: dict[str, Imprint] = field(default_factory=dict)  # by camera
    fading: bool = False  # much less of it shows than a frame ago; it may be sliding under a hand
    shown_m2: float = 0.0  # how much of it the last sighting showed
    has_moved: bool = False  # ever
    loose: bool = False  # it has moved, and has not been found since
    vacated: bool = False  # its place was seen to change
    unmeasured: Detection | None = None  # its last sighting, if it may have been moving then
    measured_whole: bool = True  # nothing hid a part of it when its size was taken
    placed_whole: bool = True  # nor when its place was
    remeasure_ns: int | None = None  # when to segment it afresh, if it has only been followed since it moved
    remeasure_with: str = ""  # the camera that is to do it, if not the first that shows it
    other_sides: deque[Appearance] = field(default_factory=lambda: deque(maxlen=4))
    embedding: Array | None = None  # from a learned encoder
    taper: float = 1.0  # the width of its top over that of its foot, by its silhouette
    sized_by: int = 0  # the number of colour views that showed it whole when its size was taken
    _surface: Array | None = None  # its points, about its own position and yaw
    _profile: Array | None = None  # of a container
    _velocity: Array = field(default_factory=lambda: np.zeros(3))
    _before: tuple[Vector, int] = ((0.0, 0.0, 0.0), 0)
    _rested_at: Vector | None = None
    _lapsed: bool = False
    _agreeing: deque[FrameSet] = field(default_factory=deque)

    @property
    def id(self) -> str:
        return self.entity.entity_id

    @property
    def is_present(self) -> bool:
        """Whether it is believed to stand uncovered in the scene, though it may be out of sight."""
        return self.entity.state in ("visible", "hidden") and not self.cover_id

    @property
    def is_under_way(self) -> bool:
        """Whether it was moving at its last sighting."""
        return math.hypot(*self._velocity) > _SLOWEST_M_S

    @property
    def is_measured(self) -> bool:
        """Whether it has points of its own. One that is known only from the database has none."""
        return self._surface is not None

    @property
    def points(self) -> Array:
        """Its surface (3, n) as last measured, where the thing is now."""
        entity = self.entity
        if self._surface is None:
            shares = (0.96,) if is_hollow(entity) else (0.3, 0.6, 0.96)
            return np.hstack([edge_points(entity, share, entity.top_m - 0.003) for share in shares])
        xy = turned(self._surface[:2].T, entity.yaw).T
        return np.vstack([xy, self._surface[2]]) + np.array(entity.position)[:, None]

    def holds(self, points: Floats, margin_m: float = MARGIN_M) -> Mask:
        """Return which points (3, n) lie in or on its material, of which the slope of a bowl is a part."""
        entity, own = self.entity, on_material(self.entity, points, margin_m)
        if entity.is_container and entity.is_round and self._profile is not None:
            out_m = np.hypot(*(points[:2] - np.array(entity.position[:2])[:, None]))
            radii, heights = self._profile[0], self._profile[1] + entity.position[2]
            surface = np.interp(
                out_m, radii, heights, left=surface_z(entity)
            )  # its middle may not have shown
            own |= (out_m < entity.radius_m) & (points[2] < surface + margin_m)
        return own

    def keep_appearance(self, appearance: Appearance) -> None:
        """Set its appearance. One that differed much is remembered as another side of the thing."""
        if self.entity.appearance and difference(self.entity.appearance, appearance) > _OTHER_SIDE:
            self.other_sides.append(self.entity.appearance)
        self.entity = self.entity.but(appearance=appearance)

    def keep_points(self, points: Array) -> None:
        """Store its surface (3, n) relative to its pose, so that the points move with it."""
        offsets = points - np.array(self.entity.position)[:, None]
        self._surface = np.vstack([turned(offsets[:2].T, -self.entity.yaw).T, offsets[2]])
        self._profile = _profile_of(offsets) if self.entity.is_container else None

    def predicted(self, now_ns: int) -> Entity:
        """Return the entity where its velocity puts it now, if it was seen a moment ago."""
        elapsed_s = (now_ns - self.entity.seen_ns) / SECOND_NS
        if not 0 < elapsed_s <= _COAST_S:
            return self.entity
        return self.entity.but(position=vector(self.entity.position + self._velocity * elapsed_s))

    def move_to(self, entity: Entity, now_ns: int, *, continuous: bool) -> None:
        """Update it from a sighting at another place. `continuous` says that it was followed there."""
        position, seen_ns = self._sighting_before(now_ns)
        step, elapsed_s = np.subtract(entity.position, position), (now_ns - seen_ns) / SECOND_NS
        self._velocity = step / elapsed_s if continuous and 0 < elapsed_s <= _LOST_S else np.zeros(3)
        if self._rested_at is None or not continuous or self.handled:
            self._rested_at = entity.position
            if math.hypot(*step) > _STILL_M:
                self.restless_until_ns = now_ns + MIN_SEPARATION_NS
        elif math.dist(entity.position, self._rested_at) > _STILL_M:
            slides, self._rested_at = self.is_restless(now_ns), entity.position
            self.restless_until_ns = now_ns + (_BETWEEN_SLIDES_NS if slides else MIN_SEPARATION_NS)
        self.appeared |= self.entity.state == "gone"
        self.entity, self.cover_id = entity.but(state="visible", seen_ns=now_ns), None
        self.loose, self.vacated, self.has_moved = False, False, self.has_moved or self.loose

    def stay(self, now_ns: int) -> None:
        """Update it from a sighting at the same place."""
        self._sighting_before(now_ns)
        self._velocity = np.zeros(3)
        self.entity = self.entity.but(state="visible", seen_ns=now_ns)

    def _sighting_before(self, now_ns: int) -> tuple[Vector, int]:
        """Return its place and time before these frames, which may have several sightings of it."""
        if self.entity.seen_ns != now_ns:
            self._before = (self.entity.position, self.entity.seen_ns)
        return self._before

    def loosen(self, position: Vector | None = None) -> None:
        """Mark it as moved and not yet found again. Give `position` if its new place is known."""
        self.loose, self.unmeasured, self.imprints = True, None, {}
        if position:
            self.entity, self._velocity = self.entity.but(position=position), np.zeros(3)

    def expect_to_slide(self, now_ns: int) -> None:
        """Mark it as restless for a moment, since something has begun to move it."""
        self.restless_until_ns = max(self.restless_until_ns, now_ns + _BETWEEN_SLIDES_NS // 2)

    def is_restless(self, now_ns: int) -> bool:
        """Return whether it has moved so recently that it may move on."""
        return 0 < self.restless_until_ns - now_ns <= _BETWEEN_SLIDES_NS

    def lapse(self, last_ns: int, now_ns: int) -> None:
        """End the run of agreeing frames if no frame has given a reading for a while."""
        if self._agreeing and (read_ns := self._agreeing[-1].stamp_ns) != last_ns:
            self._lapsed = now_ns - read_ns > _STREAK_GAP_NS

    def read(self, reading: Proposition | None, frames: FrameSet) -> None:
        """Record the placement that these frames show. A new one starts a new run of agreeing frames."""
        if reading != self.reading or self._lapsed or not self._agreeing:
            self.forget()
            self.reading, self.since_ns = reading, frames.stamp_ns
        if reading:
            self.bearer_id = reading.object if reading.predicate in SUPPORTS else None
        self.was_borne = self.bearer_id != TABLE if self.bearer_id else self.was_borne
        self._agreeing.append(frames)
        while len(self._agreeing) > 2 and frames.stamp_ns - self._agreeing[0].stamp_ns > _KEPT_NS:
            self._agreeing.popleft()

    def read_gone(self, frames: FrameSet) -> None:
        """Record that these frames show its place empty. It is gone once enough frames agree."""
        self.read(Proposition.of(GONE, self.id), frames)
        if self.evidence():
            self.entity = self.entity.but(state="gone")

    def forget(self) -> None:
        """Drop the reading and the frames that agreed on it."""
        self.reading, self._lapsed = None, False
        self._agreeing.clear()

    def read_at(self, now_ns: int) -> bool:
        """Return whether the reading is current. One or two frames that miss the thing do not end it."""
        return self.reading is not None and now_ns - self._agreeing[-1].stamp_ns <= MIN_SEPARATION_NS

    def evidence(self, after_ns: int = 0) -> tuple[FrameSet, FrameSet] | None:
        """Return the latest two sets of frames that agree on the reading and are far enough apart."""
        if self.reading is None:
            return None
        last = self._agreeing[-1]
        earlier = [f for f in self._agreeing if after_ns <= f.stamp_ns <= last.stamp_ns - MIN_SEPARATION_NS]
        return (earlier[-1], last) if earlier else None


def _profile_of(offsets: Array) -> Array:
    """Return some distances from a thing's middle, and the height of its surface at each."""
    out_m = np.hypot(*offsets[:2])
    rings = [ring for ring in np.array_split(np.argsort(out_m), 12) if len(ring)]
    heights = np.maximum.accumulate([np.median(offsets[2, ring]) for ring in rings])
    return np.array([[out_m[ring].mean() for ring in rings], heights])


def riders_of(bearer: Track, tracks: Iterable[Track]) -> list[Track]:
    """Return all that is in or on the bearer, directly or not, from the bottom up."""
    found, tracks = [bearer], list(tracks)
    for lower in found:
        found += [track for track in tracks if track.bearer_id == lower.id and track not in found]
    return found[1:]
