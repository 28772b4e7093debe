"""The memory node: the database's only writer, and the source of the public topics."""

import shutil
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.parameter import Parameter

from robomem.clocks import ClockFollower
from robomem.config import Config
from robomem.errors import RobomemError, StorageError
from robomem.memory import Memory
from robomem.records import AT_WORK, SECOND_NS, Entity, Event, MemoryState, Proposal, Record, Task
from robomem.records.queries import Query
from robomem_interfaces import msg, srv
from robomem_internal_interfaces import msg as internal_msg
from robomem_internal_interfaces import srv as internal_srv
from robomem_ros.conversions.records import from_message, to_message
from robomem_ros.names import HISTORY, LATCHED, UNWRITABLE
from robomem_ros.nodes.base import StackNode
from robomem_ros.nodes.health import Health

_LOW_DISK_MB = 500
_BUDGET_S = 10.0


class _Commit(Record):
    entities: tuple[Entity, ...]
    proposal: Proposal | None
    task: Task | None


class MemoryNode(StackNode):
    def __init__(self, config: Config, database: Path, videos: Path | None = None) -> None:
        self._memory = Memory(database)
        overrides = [Parameter("use_sim_time", value=True)] if config.simulation else []
        super().__init__("memory", config, parameter_overrides=overrides)
        self._database, self._videos = database, videos
        events = self._memory.events(self._memory.state().task.rollout_id)
        last_ns = events[-1].timestamp_ns if events else 0  # a new world's clock may be behind it
        self._robot_clock = ClockFollower(last_ns, jitter_ns=SECOND_NS)
        self._published: MemoryState | None = None
        self._state_message: Any = None
        self._shown_task: Task | None = None
        self._unwritable, self._budgeted_revision = "", -1
        self._events = self.create_publisher(msg.Event, "events", HISTORY)
        self._rejections = self.create_publisher(msg.Rejection, "rejections", HISTORY)
        self._facts = self.create_publisher(msg.Facts, "facts", LATCHED)
        self._queue = self.create_publisher(msg.Queue, "queue", LATCHED)
        self._state = self.create_publisher(internal_msg.MemoryState, self.internal("state"), LATCHED)
        self._serve_writes(internal_srv.Commit, "commit", self._commit)
        self._serve_writes(internal_srv.OpenRollout, "open_rollout", self._open_rollout)
        self._serve(srv.GetFacts, "get_facts", self._get_facts)
        self._serve(srv.GetEvents, "get_events", self._get_events)
        self._serve(srv.GetEvents, self.internal("get_events"), self._get_events)
        self._serve(internal_srv.GetPast, self.internal("get_past"), self._get_past)
        self._serve(internal_srv.Query, self.internal("query"), self._query)
        self._serve(srv.Why, "why", self._why)
        self._serve(srv.GetFrame, "get_frame", lambda request: vars(self._memory.frame(request.frame_id)))
        self._publish(())
        if config.storage.budget_mb:
            self.create_timer(_BUDGET_S, self._keep_budget, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def health(self) -> Health:
        state, free_mb = self._memory.state(), shutil.disk_usage(self._database).free // 1_000_000
        values = {"database": self._database.resolve(), "free_mb": free_mb, "rollout": state.task.rollout_id}
        if self._unwritable:
            return Health(self._unwritable, "ERROR", values)
        if free_mb < _LOW_DISK_MB:
            return Health("the disk is nearly full", "WARN", values)
        return Health(f"{len(state.facts)} active facts", values=values)

    def close(self) -> None:
        self._memory.close()

    def _commit(self, request: Any, _: Any) -> Any:
        commit = from_message(_Commit, request)
        seen_ns = (
            max((frame.stamp_ns for frame in commit.proposal.frames), default=0) if commit.proposal else 0
        )
        now_ns = max(self._now_ns(), seen_ns)
        if not now_ns and self.config.simulation:  # a world's clock, not yet heard, began at the wall's
            now_ns = time.time_ns()
        result = self._memory.commit(now_ns=now_ns, **vars(commit))
        if result.rejection:
            self._rejections.publish(to_message(msg.Rejection, result.rejection))
        response = to_message(internal_srv.Commit.Response, result.receipt)
        response.state = self._publish(result.events)
        return response

    def _open_rollout(self, request: Any, response: Any) -> Any:
        self._keep_budget()  # tasks may follow each other too closely for the timer
        events = self._memory.open_rollout(
            request.rollout_id, remember=request.remember, now_ns=self._now_ns()
        )
        response.state = self._publish(events)
        return response

    def _keep_budget(self) -> None:
        """Delete what is over the disk budget, if the memory has changed since the last try."""
        if (revision := self._memory.state().revision) == self._budgeted_revision:
            return
        self._budgeted_revision = revision
        try:
            self._publish(
                self._memory.keep_within(self.config.storage, now_ns=self._now_ns(), videos=self._videos)
            )
        except (StorageError, OSError) as error:
            self.get_logger().error(f"the disk budget cannot be kept: {error}")

    def _get_facts(self, request: Any) -> dict[str, Any]:
        as_of = request.as_of_event_id or None
        return {
            "facts": self._memory.facts(self._rollout(request), include_inactive=request.all, as_of=as_of)
        }

    def _get_events(self, request: Any) -> dict[str, Any]:
        return {"events": self._memory.events(self._rollout(request), after=request.after_event_id or None)}

    def _get_past(self, _: Any) -> dict[str, Any]:
        return {"past": self._memory.past().model_dump_json()}

    def _query(self, request: Any) -> dict[str, Any]:
        return {"result": self._memory.query(Query.model_validate_json(request.query)).model_dump_json()}

    def _why(self, request: Any) -> dict[str, Any]:
        explanation = self._memory.why(request.fact_id)
        return {**vars(explanation), "felled_by": [explanation.felled_by] if explanation.felled_by else []}

    def _rollout(self, request: Any) -> str:
        return str(request.rollout_id or self._memory.state().task.rollout_id)

    def _serve(self, kind: Any, name: str, query: Callable[[Any], dict[str, Any]]) -> None:
        """Serve a query. A `RobomemError` becomes the response's `error`."""

        def answer(request: Any, _: Any) -> Any:
            try:
                return to_message(kind.Response, **query(request))
            except RobomemError as error:
                return kind.Response(error=str(error))

        self.create_service(kind, name, answer)

    def _serve_writes(self, kind: Any, name: str, write: Callable[[Any, Any], Any]) -> None:
        """Serve a write. One that cannot be stored is not acknowledged, so no skill begins meanwhile."""

        def answer(request: Any, response: Any) -> Any:
            try:
                return write(request, response)
            except StorageError as error:
                response.unwritable = self._unwritable = str(error)
                self.get_logger().error(self._unwritable, throttle_duration_sec=10)
                self._publish_task()
                return response

        self.create_service(kind, self.internal(name), answer)

    def _now_ns(self) -> int:
        now_ns = int(self.get_clock().now().nanoseconds)  # zero until /clock is heard
        if now_ns and self._robot_clock.follow(now_ns):
            self._memory.clock_jumped_back()
        return self._robot_clock.now_ns

    def _publish(self, events: Iterable[Event]) -> Any:
        """Publish what has changed, and return the state as a message."""
        before, state = self._published, self._memory.state()
        if before is None or state.revision != before.revision:
            message = self._state_message = to_message(internal_msg.MemoryState, state)
            self._state.publish(message)
            rollout_id = state.task.rollout_id
            if before is None or (before.facts, before.entities) != (state.facts, state.entities):
                entities = [to_message(msg.Entity, entity) for entity in state.entities]
                self._facts.publish(msg.Facts(rollout_id=rollout_id, entities=entities, facts=message.facts))
        self._published, self._unwritable = state, ""
        self._publish_task()
        for event in events:
            self.get_logger().info(event.summary)
            self._events.publish(to_message(msg.Event, event))
        return self._state_message

    def _publish_task(self) -> None:
        """Publish the task if it has changed. While nothing can be stored, it is shown as paused."""
        assert self._published
        task = self._published.task
        if self._unwritable:
            reason = "; ".join(filter(None, (f"{UNWRITABLE}: {self._unwritable}", task.reason)))
            task = task.but(status="paused" if task.status in AT_WORK else task.status, reason=reason)
        if task != self._shown_task:
            self._shown_task = task
            self._queue.publish(to_message(msg.Queue, task))
