"""Keeps a memory of a table from one camera's frames, with no ROS and no arm."""

import math
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from robomem.config.perception import EncoderConfig, OutlinerConfig, PerceptionConfig
from robomem.errors import RobomemError
from robomem.memory import Memory
from robomem.names import MAX_NAME_CHARACTERS
from robomem.perception import Observer
from robomem.perception.assembly import namer_for, refiner_for
from robomem.perception.loop import ObserverLoop
from robomem.perception.sensing.camera_pose import CameraPose, guessed_lens
from robomem.perception.sensing.shake import CameraMovedError
from robomem.records import SECOND_NS, Entity, Event, Frame, FrameSet, MemoryState, Proposal, Vector, new_id
from robomem.records.queries import QueryResult
from robomem.robot.transforms import Array

CAMERA = "camera"
_FARTHEST_M = 20.0
_SMALLEST_PX = 16


@dataclass(frozen=True)
class Thing:
    """What the memory believes about one object."""

    entity_id: str
    name: str  # what it has been called; empty if nothing
    label: str  # its name, or else its colour and form
    state: str  # visible, hidden, gone or unresolved
    pixel: tuple[int, int] | None  # (x, y) on it, while it is visible
    position: Vector  # the middle of its underside, in metres
    size: Vector  # its length, width and height, in metres
    support: str | None  # the id of what it is on or in, or "table"; None if it is gone or in the air


class SceneMemory:
    """Remembers what one camera sees on a table, in a database that it creates or continues."""

    def __init__(self, path: str | os.PathLike[str], *, models: bool = False) -> None:
        """Open the database at `path`, or create it.

        `models` adds SAM and SigLIP, which need the `models` extra. `observe` then waits for them.
        """
        config = (
            PerceptionConfig(outliner=OutlinerConfig(), encoder=EncoderConfig())
            if models
            else PerceptionConfig()
        )
        observer = Observer(None, namer=namer_for(config), refiner=refiner_for(config, waits=True))
        self._memory = Memory(path)
        self._loop = ObserverLoop(observer, self._commit)
        self._events: list[Event] = []
        self._camera = CameraPose()
        self._stamp_ns = max((entity.seen_ns for entity in self._memory.state().entities), default=0)
        self._wall_ns = 0  # of the last frame, until its sightings are stored
        observer.recall(self._memory.state())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        try:
            self._store_sightings()
        finally:
            self._memory.close()

    def observe(
        self,
        rgb: ArrayLike,
        depth_m: ArrayLike | None = None,
        *,
        intrinsics: Sequence[float] | None = None,
        stamp_s: float,
        camera_to_base: ArrayLike | None = None,
    ) -> list[Event]:
        """Take one frame, and return the events that it led to.

        `depth_m` has 0 or NaN for a hole. Without `camera_to_base`, the table's plane gives the frame.
        With no depth, things are told by their colours, and their sizes are guesses unless `intrinsics` and
        `camera_to_base` are given.
        """
        if intrinsics is None and camera_to_base is not None:
            raise RobomemError("`camera_to_base` needs `intrinsics` too")
        frame = _frame_of(rgb, depth_m, intrinsics, stamp_s)
        frame = self._camera.posed(frame, None if camera_to_base is None else _pose_of(camera_to_base))
        if frame.stamp_ns < self._stamp_ns:
            self._memory.clock_jumped_back()
        self._stamp_ns, self._wall_ns = frame.stamp_ns, time.time_ns()
        self._loop.see(FrameSet((frame,), {}))
        if fault := self._loop.observer.camera_fault:
            raise CameraMovedError(fault)
        events, self._events = self._events, []
        return events

    def name(self, thing: Sequence[float] | str, name: str) -> Thing:
        """Name the thing at a pixel (x, y) of the last frame, or the one with this id."""
        if not isinstance(thing, str) and len(thing) != 2:
            raise RobomemError(f"a pixel is (x, y), not {thing!r}")
        entity = self._loop.observer.name(thing if isinstance(thing, str) else (thing[0], thing[1]), name)
        self._loop.report()
        return self._thing(entity)

    def where(self, name_or_id: str) -> Thing | None:
        """Return the thing with this id or name, or None.

        With the models, an unknown name is first sought among the things that have no name.
        """
        if not (entity := self._called(name_or_id)) and name_or_id.strip():
            self._loop.observer.seek(" ".join(name_or_id.split())[:MAX_NAME_CHARACTERS])
            self._loop.report()
            entity = self._called(name_or_id)
        return self._thing(entity) if entity else None

    def things(self) -> list[Thing]:
        """Return every known thing, including those that are hidden or gone."""
        return [self._thing(entity) for entity in self._loop.observer.entities]

    def ask(self, question: str) -> QueryResult:
        """Answer a question in everyday words, such as "Who moved the mug?"."""
        self._store_sightings()
        return self._memory.ask(question)

    def _store_sightings(self) -> None:
        if self._wall_ns:
            self._loop.report(in_full=True)
            self._wall_ns = 0

    def _called(self, name_or_id: str) -> Entity | None:
        """Return the entity with this id or label. Of several, prefer a visible one, then the last seen."""
        wanted = " ".join(name_or_id.split()).casefold()
        entities = sorted(self._loop.observer.entities, key=lambda e: (e.state != "visible", -e.seen_ns))
        return next((e for e in entities if wanted in (e.entity_id.casefold(), e.label.casefold())), None)

    def _thing(self, entity: Entity) -> Thing:
        observer, entity_id = self._loop.observer, entity.entity_id
        pixel, support = observer.pixel_of(entity_id), observer.support_of(entity_id)
        return Thing(
            entity_id, entity.name, entity.label, entity.state, pixel, entity.position, entity.size, support
        )

    def _commit(self, entities: Sequence[Entity], proposal: Proposal | None) -> tuple[str, MemoryState]:
        result = self._memory.commit(
            now_ns=self._stamp_ns, entities=entities, proposal=proposal, wall_ns=self._wall_ns
        )
        self._events += result.events
        return result.receipt.outcome, self._memory.state()


def _frame_of(
    rgb: ArrayLike, depth_m: ArrayLike | None, intrinsics: Sequence[float] | None, stamp_s: float
) -> Frame:
    """Check the caller's arguments and return them as a frame, copied so that buffers can be reused."""
    picture = np.array(rgb, order="C")
    if picture.dtype != np.uint8 or picture.ndim != 3 or picture.shape[2] != 3:
        raise RobomemError(f"`rgb` must be H×W×3 of uint8, not {picture.shape} of {picture.dtype}")
    if min(picture.shape[:2]) < _SMALLEST_PX:
        raise RobomemError(
            f"`rgb` is {picture.shape[:2]}, but each side must be {_SMALLEST_PX} pixels or more"
        )
    depth = np.zeros(picture.shape[:2], np.float32) if depth_m is None else _depth_of(depth_m, picture.shape)
    if intrinsics is None and depth_m is None:
        intrinsics = guessed_lens(*depth.shape)
    if (
        intrinsics is None
        or len(intrinsics) != 4
        or not (np.isfinite(intrinsics).all() and min(intrinsics[:2]) > 0)
    ):
        raise RobomemError(f"`intrinsics` must be (fx, fy, cx, cy) in pixels, not {intrinsics!r}")
    if not (math.isfinite(stamp_s) and 0 <= stamp_s * SECOND_NS < 2**63):
        raise RobomemError(f"`stamp_s` must be a time in seconds from 0 on, not {stamp_s}")
    (fx, fy, cx, cy), stamp_ns = map(float, intrinsics), round(stamp_s * SECOND_NS)
    lens, has_depth = (fx, fy, cx, cy), depth_m is not None
    return Frame(new_id(CAMERA), CAMERA, stamp_ns, picture, depth, lens, np.eye(4), has_depth)


def _depth_of(depth_m: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.float32]:
    depth = np.array(depth_m, np.float32, order="C")
    if depth.shape != shape[:2]:
        raise RobomemError(f"`depth_m` is {depth.shape}, but `rgb` is {shape[:2]}; align them first")
    depth[~(np.isfinite(depth) & (depth > 0))] = 0
    readings = depth[::8, ::8][depth[::8, ::8] > 0]
    if readings.size and (typical := float(np.median(readings))) > _FARTHEST_M:
        raise RobomemError(f"`depth_m` is typically {typical:.0f}, which is not in metres; convert it")
    return depth


def _pose_of(camera_to_base: ArrayLike) -> Array:
    pose = np.array(camera_to_base, float)
    finite = pose.shape == (4, 4) and np.isfinite(pose).all()
    if not (finite and np.allclose(pose[:3, :3] @ pose[:3, :3].T, np.eye(3), atol=0.01)):
        raise RobomemError("`camera_to_base` must be a rigid 4×4 transform, from the optical frame")
    return pose
