"""A Python client for a running stack."""

import math
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self
from uuid import uuid4

import rclpy
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from unique_identifier_msgs.msg import UUID

from robomem.errors import PeerLostError, RobomemError
from robomem.files import checked_text
from robomem.names import checked_name
from robomem.records import ENDED, Delta, Entity, Event, EvidenceFrame, Explanation, Fact, Task, new_id
from robomem.records.past import Past, Rule
from robomem.records.queries import Query, QueryResult
from robomem_interfaces import msg, srv
from robomem_interfaces.action import RunTask
from robomem_internal_interfaces import srv as internal_srv
from robomem_ros.clients.stopping import Stopper
from robomem_ros.conversions.records import from_message, from_time, to_message
from robomem_ros.launching.graph import NAMESPACE, checked_namespace
from robomem_ros.launching.network import restrict_discovery
from robomem_ros.names import LATCHED, RELIABLE, internal_names
from robomem_ros.peers.calls import call

_WAIT_S = 0.1
_RESEND_S = 1.0
_MODEL_S = 100.0  # more for an answer to a question, which a model may have to read first


class Client:
    """Gives tasks to a running stack, answers it as an operator, and reads its memory.

    It has a ROS context and a thread of its own. It looks for the stack on this host only, unless
    ROS_AUTOMATIC_DISCOVERY_RANGE says otherwise. A refusal raises `RobomemError`.
    """

    def __init__(
        self, namespace: str = NAMESPACE, *, domain: int | None = None, timeout_s: float = 10.0
    ) -> None:
        self._namespace, self._timeout_s = checked_namespace(namespace), timeout_s
        if "ROS_AUTOMATIC_DISCOVERY_RANGE" not in os.environ:
            restrict_discovery()
        self._context = rclpy.Context()
        rclpy.init(
            args=["--ros-args", "--disable-external-lib-logs"], context=self._context, domain_id=domain
        )
        self._node = rclpy.create_node(
            new_id("client"),
            namespace=self._namespace,
            context=self._context,
            start_parameter_services=False,
        )
        self._task: Task | None = None
        self._facts: Any = None  # the newest message, once entities have been asked for
        self._facts_subscription: Any = None
        self._news = threading.Event()
        self._clients: dict[str, Any] = {}
        self._stopper = Stopper(self._node, timeout_s)
        self._given_id: str | None = None  # the rollout of the last task that this client has started
        self._unconfirmed: list[Any] | None = (
            None  # the results of a goal that was sent and not seen to begin
        )
        self._run_task = ActionClient(self._node, RunTask, "run_task")
        self._node.create_subscription(msg.Queue, "queue", self._on_queue, LATCHED)
        self._node.create_subscription(msg.Event, "events", lambda _: self._news.set(), RELIABLE)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self._node)
        self._open = True
        self._spinner = threading.Thread(target=self._spin, daemon=True)
        self._spinner.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._open = False
        self._executor.wake()
        self._spinner.join()
        self._run_task.destroy()
        self._node.destroy_node()
        self._executor.shutdown()
        self._context.try_shutdown()

    @property
    def ready(self) -> bool:
        """Whether a stack has been found."""
        return self._task is not None and self._run_task.server_is_ready()

    @property
    def task(self) -> Task:
        """The current task, or the last one."""
        self._until(lambda: self._task is not None)
        assert self._task is not None
        return self._task

    def run(self, instruction: str, *, remember: bool = True) -> Task:
        """Carry the instruction out, and return the task as it ended."""
        for _ in self.follow(self.start(instruction, remember=remember)):
            pass
        return self.task

    def start(self, instruction: str, *, watch_first: bool = False, remember: bool = True) -> str:
        """Start a task, and return its rollout id.

        With `watch_first`, the arm waits for the answer `continue`. Without `remember`, the task takes over
        no beliefs from the one before.
        """
        instruction = checked_text(instruction, "the instruction")
        goal = RunTask.Goal(instruction=instruction, watch_first=watch_first, remember=remember)
        return self._start(goal, self._until)

    def follow(self, rollout_id: str, on_wait: Callable[[], None] = lambda: None) -> Iterator[Event]:
        """Yield every event of the rollout in order, until its task ends. Nodes may restart meanwhile."""
        after, behind, over = "", True, False
        while behind or not over:
            over = self.task.rollout_id != rollout_id or self.task.status in ENDED
            if behind or over:
                try:
                    for event in self.events(rollout_id, after=after):
                        after = event.event_id
                        yield event
                    behind = False
                except PeerLostError:
                    behind = True
            on_wait()
            if not over and self._news.wait(_WAIT_S):
                self._news.clear()
                behind = True

    def events(self, rollout_id: str = "", *, after: str | None = None) -> list[Event]:
        """Return the events of a rollout, by default the current one. `after` is an event's id."""
        response = self._query(srv.GetEvents, "get_events", rollout_id=rollout_id, after_event_id=after)
        return [from_message(Event, event) for event in response.events]

    def facts(
        self, rollout_id: str = "", *, include_inactive: bool = False, as_of: str | None = None
    ) -> list[Fact]:
        """Return the facts of a rollout, by default the current one. `as_of` is an event's id."""
        response = self._query(
            srv.GetFacts, "get_facts", rollout_id=rollout_id, all=include_inactive, as_of_event_id=as_of
        )
        return [from_message(Fact, fact) for fact in response.facts]

    def entities(self) -> list[Entity]:
        """Return the entities that the memory has now."""
        if not self._facts_subscription:
            self._facts_subscription = self._node.create_subscription(
                msg.Facts, "facts", self._on_facts, LATCHED
            )
        self._until(lambda: self._facts is not None)
        return [from_message(Entity, entity) for entity in self._facts.entities]

    def labels(self) -> dict[str, str]:
        """Return each thing's name, or else its colour and shape, by its id."""
        return {entity.entity_id: entity.label for entity in self.entities()}

    def why(self, fact_id: str) -> Explanation:
        """Return what a fact rests on, the events behind it, and the fact that ended it, if one has."""
        response = self._query(srv.Why, "why", fact_id=fact_id)
        return Explanation(
            fact=from_message(Fact, response.fact),
            support=tuple(from_message(Fact, fact) for fact in response.support),
            felled_by=from_message(Fact, response.felled_by[0]) if response.felled_by else None,
            events=tuple(from_message(Event, event) for event in response.events),
        )

    def ask(self, question: str) -> QueryResult:
        """Answer a question in everyday words about the table or the past. It never moves the arm."""
        request = srv.Ask.Request(question=checked_text(question, "the question"))
        response = call(self._service(srv.Ask, "ask"), request, self._timeout_s + _MODEL_S)
        return from_message(QueryResult, _checked(response))

    def query(self, query: Query) -> QueryResult:
        """Answer a typed query, with no model."""
        service = self._service(internal_srv.Query, *internal_names("query"))
        response = call(service, internal_srv.Query.Request(query=query.model_dump_json()), self._timeout_s)
        return QueryResult.model_validate_json(_checked(response).result)

    def past(self) -> Past:
        """Return what planners are told of earlier tasks, with the standing rules."""
        service = self._service(internal_srv.GetPast, *internal_names("get_past"))
        response = call(service, internal_srv.GetPast.Request(), self._timeout_s)
        return Past.model_validate_json(_checked(response).past)

    def rules(self) -> list[Rule]:
        """Return the standing rules in force."""
        return list(self.past().rules)

    def frame(self, frame_id: str) -> EvidenceFrame:
        """Return a stored frame that an event or a rejection cites."""
        found = self._query(srv.GetFrame, "get_frame", frame_id=frame_id)
        return EvidenceFrame(
            frame_id=frame_id, camera=found.camera, stamp_ns=from_time(found.stamp), jpeg=bytes(found.jpeg)
        )

    def answer(self, answer: str, *deltas: Delta, instruction: str = "", operator_name: str = "") -> str:
        """Give an operator's answer (see Review.srv), and return the supervisor's reply.

        If the supervisor is slow to confirm an `abort`, the arm is stopped as by `stop`.
        """
        fields: dict[str, Any] = {
            "answer": answer,
            "deltas": deltas,
            "instruction": checked_text(instruction, "the instruction"),
            "operator_name": operator_name,
        }
        if answer == "abort":
            response = self._abort(to_message(srv.Review.Request, **fields))
        else:
            response = self._call(srv.Review, "review", **fields)
        if not response.accepted:
            raise RobomemError(response.message)
        return str(response.message)

    def name(self, thing: str | tuple[float, float], name: str, *, camera: str = "") -> Entity:
        """Name the thing that has this id, or that shows at this pixel (x, y) of a camera's picture."""
        name = checked_name(name)
        if thing == "":  # the service would read it as the pixel (0, 0)
            raise RobomemError("give the thing's id, or a pixel that shows it")
        aim = {"entity_id": thing} if isinstance(thing, str) else {"x": float(thing[0]), "y": float(thing[1])}
        return from_message(
            Entity, self._query(srv.NameThing, "name", name=name, camera=camera, **aim).entity
        )

    def stop(self) -> str:
        """Brake the arm and hold it until the answer `continue`. Raise if the executor does not confirm."""
        return self._stopper.stop()

    def withdraw(self) -> str:
        """Abort the task that this client has given, and return the reply; "" if it is over already."""
        task = self._task
        if self._may_yet_start() or (task and task.rollout_id == self._given_id and task.status not in ENDED):
            return str(self._abort(srv.Review.Request(answer="abort")).message)
        return ""

    def _abort(self, request: Any) -> Any:
        try:
            return self._stopper.abort(request, self._may_yet_start)
        finally:
            self._unconfirmed = None

    def _may_yet_start(self) -> bool:
        return self._unconfirmed == []

    def _start(self, goal: Any, until: Callable[[Callable[[], bool]], None]) -> str:
        until(lambda: self.ready)
        before, goal_id = self.task, UUID(uuid=list(uuid4().bytes))
        heard, results, sent_s = threading.Event(), list[Any](), -math.inf

        async def send() -> None:
            handle = await self._run_task.send_goal_async(goal, goal_uuid=goal_id)
            heard.set()
            results.append((await handle.get_result_async()).result)

        def started() -> bool:
            task = self.task
            fresh = before.status == "idle" or task.rollout_id != before.rollout_id
            return fresh and task.status != "idle" and task.instruction == goal.instruction

        def settled() -> bool:
            """Return whether the task has begun or been refused, and resend the goal if it is unanswered.

            A server that has died still seems ready for a while. A live one takes each id only once.
            """
            nonlocal sent_s
            if started() or (results and not results[0].rollout_id):
                return True
            if not heard.is_set() and time.monotonic() - sent_s > _RESEND_S:
                sent_s, self._unconfirmed = time.monotonic(), results
                self._executor.create_task(send)
            return False

        until(settled)
        if not started():
            raise RobomemError(results[0].message)
        self._given_id, self._unconfirmed = self.task.rollout_id, None
        return self._given_id

    def _query(self, kind: Any, name: str, /, **fields: Any) -> Any:
        return _checked(self._call(kind, name, **fields))

    def _call(self, kind: Any, name: str, /, **fields: Any) -> Any:
        with self._while_ros_runs():
            return call(self._service(kind, name), to_message(kind.Request, **fields), self._timeout_s)

    @contextmanager
    def _while_ros_runs(self) -> Iterator[None]:
        """Raise `PeerLostError` in place of rclpy's errors once ROS is shut down, as on Ctrl-C."""
        try:
            yield
        except Exception as error:
            if self._context.ok():
                raise
            raise PeerLostError("ROS has been shut down in this process") from error

    def _service(self, kind: Any, *names: str) -> Any:
        """Wait until one of these names is served, and return its client."""
        for name in set(names) - self._clients.keys():
            self._clients[name] = self._node.create_client(kind, name)
        clients = [self._clients[name] for name in names]
        self._until(lambda: any(client.service_is_ready() for client in clients))
        return max(clients, key=lambda client: client.service_is_ready())

    def _until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + self._timeout_s
        while not condition():
            if time.monotonic() > deadline:
                raise PeerLostError(f"no stack answers in {self._namespace}; start one with `robomem up`")
            time.sleep(0.01)

    def _on_queue(self, message: Any) -> None:
        self._task = from_message(Task, message)
        self._news.set()

    def _on_facts(self, message: Any) -> None:
        self._facts = message

    def _spin(self) -> None:
        with suppress(PeerLostError), self._while_ros_runs():
            while self._open:
                self._executor.spin_once(timeout_sec=_WAIT_S)


def _checked(response: Any) -> Any:
    if response.error:
        raise RobomemError(response.error)
    return response
