"""The observer node: feeds frames to perception, proposes what changed, and answers the supervisor."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Literal

from builtin_interfaces.msg import Time
from rclpy.callback_groups import ReentrantCallbackGroup
from std_msgs.msg import String

from robomem.clocks import ClockFollower
from robomem.config import Config
from robomem.errors import RobomemError
from robomem.perception import observer_for
from robomem.perception.loop import ObserverLoop
from robomem.records import Entity, MemoryState, Proposal, Skill, Task
from robomem_interfaces.srv import NameThing
from robomem_internal_interfaces import msg, srv
from robomem_ros.conversions.images import to_frame_set
from robomem_ros.conversions.records import from_message, from_time, to_message, to_time
from robomem_ros.names import LATCHED, RELIABLE
from robomem_ros.nodes.base import StackNode
from robomem_ros.nodes.health import Health
from robomem_ros.peers.calls import call
from robomem_ros.visualization.scene import ScenePublisher

_BACKLOG = 5  # frame sets; older ones are dropped
_COMMIT_S = 1.0


class ObserverNode(StackNode):
    def __init__(self, config: Config, run_folder: Path) -> None:
        super().__init__("observer", config)
        self._observer = observer_for(config, run_folder)
        self._loop = ObserverLoop(self._observer, self._store)
        self._turn = self._loop.turn
        self._arrived = threading.Event()
        self._backlog: deque[Any] = deque(maxlen=_BACKLOG)
        self._points: deque[tuple[Callable[[], Entity], Future[Entity]]] = deque()
        self._frame_clock = ClockFollower(-1)
        self._commit = self.create_client(srv.Commit, self.internal("commit"))
        self._taken = self.create_publisher(Time, self.internal("taken"), RELIABLE)
        self._faults = self.create_publisher(String, self.internal("camera_fault"), LATCHED)
        self._fault: str | None = None  # as last published
        self._scene_publisher = ScenePublisher(self)
        self._taken_s = 0.0
        self.create_subscription(msg.MemoryState, self.internal("state"), self._on_state, LATCHED)
        self.create_subscription(msg.FrameSet, self.internal("frames"), self._on_frames, RELIABLE)
        self.create_service(srv.Look, self.internal("look"), self._look)
        self.create_service(srv.Ground, self.internal("ground"), self._ground)
        self.create_service(srv.Verify, self.internal("verify"), self._verify)
        self.create_service(
            srv.Point, self.internal("point"), self._point, callback_group=ReentrantCallbackGroup()
        )
        self.create_service(NameThing, "name", self._name, callback_group=ReentrantCallbackGroup())
        self.loops.append(self._work)

    @property
    def _memory(self) -> MemoryState | None:
        return self._observer.memory

    def health(self) -> Health:
        with self._turn:
            scene = self._observer.look()
        if time.monotonic() - self._taken_s > self.config.robot.stale_after_s:
            return Health("gets no frames" if self._memory else "waits for the memory", "ERROR")
        if self._fault:
            return Health(self._fault, "ERROR")
        if scene is None:
            return Health("no camera shows the table", "ERROR")
        states = Counter(entity.state for entity in scene.entities)
        level: Literal["OK", "WARN"] = "WARN" if states["unresolved"] else "OK"
        return Health(", ".join(f"{n} {state}" for state, n in states.items()) or "sees nothing", level)

    def _on_state(self, message: Any) -> None:
        with self._turn:
            if self._memory is None or message.revision > self._memory.revision:
                self._observer.recall(from_message(MemoryState, message))

    def _on_frames(self, message: Any) -> None:
        self._backlog.append(message)
        self._arrived.set()

    def _work(self) -> None:
        while not self.closing.is_set():
            self._arrived.wait(0.1)
            self._arrived.clear()
            while self._points:
                self._answer(*self._points.popleft())
            while self._backlog and self._memory:  # ids must come from the memory before any is given out
                try:
                    self._take(self._backlog.popleft())
                except RobomemError as error:
                    self.get_logger().warning(str(error), throttle_duration_sec=5)

    def _take(self, message: Any) -> None:
        frames = to_frame_set(message)
        try:
            self._loop.see(frames)
        finally:  # the arm must stop even if the memory cannot be written
            self._publish_fault()
        with self._turn:
            self._frame_clock.follow(frames.stamp_ns)
            self._taken_s, entities, memory = time.monotonic(), self._observer.entities, self._memory
        self._taken.publish(to_time(frames.stamp_ns))
        self._scene_publisher.show(frames.frames[0], entities, memory.facts if memory else ())

    def _publish_fault(self) -> None:
        if (fault := self._observer.camera_fault) != self._fault:
            self._fault = fault
            self._faults.publish(String(data=fault))
            if fault:
                self.get_logger().error(fault)

    def _answer(self, find: Callable[[], Entity], answer: Future[Entity]) -> None:
        try:
            with self._turn:
                entity = find()
            self._loop.report()
            answer.set_result(entity)
        except RobomemError as error:
            answer.set_exception(error)

    def _store(self, entities: Sequence[Entity], proposal: Proposal | None) -> tuple[str, MemoryState]:
        request = to_message(srv.Commit.Request, entities=entities, proposal=proposal)
        response = call(self._commit, request, _COMMIT_S)
        if response.unwritable:
            raise RobomemError(response.unwritable)
        return response.outcome, from_message(MemoryState, response.state)

    def _look(self, request: Any, response: Any) -> Any:
        with self._turn:
            ready = self._frame_clock.has_reached(from_time(request.after))
            scene = self._observer.look(with_frames=request.with_frames) if ready else None
            revision = self._memory.revision if self._memory else 0
        return to_message(srv.Look.Response, scene, ready=True, revision=revision) if scene else response

    async def _point(self, request: Any, _: Any) -> Any:
        position = (request.position.x, request.position.y, request.position.z)
        try:
            entity = await self._stored(lambda: self._observer.point(position, request.label))
        except RobomemError as error:
            return srv.Point.Response(reason=str(error))
        return to_message(srv.Point.Response, entity=entity)

    async def _name(self, request: Any, _: Any) -> Any:
        thing = request.entity_id or (request.x, request.y)
        try:
            entity = await self._stored(lambda: self._observer.name(thing, request.name, request.camera))
        except RobomemError as error:
            return NameThing.Response(error=str(error))
        return to_message(NameThing.Response, entity=entity)

    async def _stored(self, find: Callable[[], Entity]) -> Entity:
        """Run `find` on the frame thread, and return its entity once the memory has stored it."""
        answer: Future[Entity] = Future()
        self._points.append((find, answer))
        self._arrived.set()
        return await self.result_of(answer)

    def _ground(self, request: Any, _: Any) -> Any:
        with self._turn:
            return to_message(srv.Ground.Response, self._observer.ground(from_message(Skill, request.skill)))

    def _verify(self, request: Any, _: Any) -> Any:
        with self._turn:
            proposal = self._observer.verify(from_message(Task, request.task), from_time(request.since))
        return to_message(srv.Verify.Response, proposal=proposal)
