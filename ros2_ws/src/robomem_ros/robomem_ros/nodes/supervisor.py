"""The supervisor node: the task action and the operator's services."""

import time
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Literal

from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from std_msgs.msg import UInt64
from std_srvs.srv import Trigger

from robomem.config import Config
from robomem.errors import RobomemError
from robomem.records import ENDED, Task
from robomem.supervision import OperatorAnswer, PolicyPrompter, Supervisor
from robomem_interfaces.action import RunTask
from robomem_interfaces.srv import Review
from robomem_ros.conversions.records import from_message, to_message
from robomem_ros.names import RELIABLE, SUPERVISOR_STOP
from robomem_ros.nodes.base import StackNode
from robomem_ros.nodes.health import Health
from robomem_ros.peers.supervisor import ClosingError, RosPeers

_HEARTBEAT_S = 0.25
_RESULT_CODES = {"succeeded": RunTask.Result.NONE, "cancelled": RunTask.Result.CANCELLED}


class SupervisorNode(StackNode):
    def __init__(self, config: Config) -> None:
        super().__init__("supervisor", config)
        self._peers = RosPeers(self)
        self._supervisor: Future[Supervisor] = Future()  # made once the memory has spoken
        self._followed: tuple[Any, Task, Future[Task]] | None = None  # goal, last feedback, end
        self._epoch = self.create_publisher(UInt64, self.internal("epoch"), RELIABLE)
        group = ReentrantCallbackGroup()
        self.create_timer(_HEARTBEAT_S, self._beat)
        self.create_service(Review, "review", self._review, callback_group=group)
        self.create_service(Trigger, SUPERVISOR_STOP, self._stop)
        for word in ("pause", "continue"):
            self.create_service(Trigger, word, self._trigger(word), callback_group=group)
        ActionServer(
            self, RunTask, "run_task", self._run_task, cancel_callback=self._cancel, callback_group=group
        )
        self.loops.append(self._supervise)

    def health(self) -> Health:
        if not self._supervisor.done():
            return Health("waits for the memory", "WARN")
        task = self._supervisor.result().task
        values = {"instruction": task.instruction, "open_subgoals": sum(s.is_open for s in task.subgoals)}
        level: Literal["OK", "WARN"] = "WARN" if task.status in ("review", "paused", "failed") else "OK"
        return Health(": ".join(filter(None, (task.status, task.reason))), level, values)

    def _supervise(self) -> None:
        with suppress(ClosingError):
            # The clock outranks an executor's memory of an epoch from another database.
            self._peers.epoch = max(self._peers.state().task.epoch + 1, time.time_ns() // 1_000_000)
            supervisor = Supervisor(
                self._peers,
                self.config.supervisor,
                self._peers.epoch,
                planner=self.config.planner,
                prompter=PolicyPrompter.of(self.config),
            )
            self._supervisor.set_result(supervisor)
            while True:
                supervisor.step()

    def _beat(self) -> None:
        if self._peers.epoch:
            self._epoch.publish(UInt64(data=self._peers.epoch))
        if self._followed:
            (goal, shown, end), task = self._followed, self._supervisor.result().task
            if task.rollout_id == shown.rollout_id and task != shown:
                goal.publish_feedback(to_message(RunTask.Feedback, queue=task))
                self._followed = (goal, task, end)
            if task.status in ENDED:
                self._end_goal()

    def _end_goal(self) -> None:
        if self._followed:
            self._followed[2].set_result(self._followed[1])
            self._followed = None

    async def _run_task(self, goal: Any) -> Any:
        request, supervisor = goal.request, await self.result_of(self._supervisor)
        if goal.is_cancel_requested:
            goal.canceled()
            return RunTask.Result(error_code=RunTask.Result.CANCELLED, message="cancelled before it began")
        self._beat()  # the task before may have ended since the last one
        try:
            started = supervisor.start(
                request.instruction, watch_first=request.watch_first, remember=request.remember
            )
            self._peers.wake()
            rollout_id = await self.result_of(started)
        except RobomemError as error:
            goal.abort()
            code = RunTask.Result.BUSY if supervisor.busy else RunTask.Result.INVALID
            return RunTask.Result(error_code=code, message=str(error))
        self._end_goal()
        end: Future[Task] = Future()
        self._followed = (goal, Task(rollout_id=rollout_id), end)
        task = await self.result_of(end)
        if task.status == "succeeded":
            goal.succeed()
        elif goal.is_cancel_requested:
            goal.canceled()
        else:
            goal.abort()
        code = _RESULT_CODES.get(task.status, RunTask.Result.FAILED)
        return RunTask.Result(error_code=code, message=task.reason, rollout_id=rollout_id)

    def _cancel(self, _: Any) -> Any:
        if self._supervisor.done():
            self._post(self._supervisor.result(), OperatorAnswer(answer="abort"))
        return CancelResponse.ACCEPT

    def _stop(self, *_: Any) -> Any:
        self._peers.stop()
        return Trigger.Response(success=True)

    async def _review(self, request: Any, _: Any) -> Any:
        try:
            answer = from_message(OperatorAnswer, _with_defaults(request))
        except ValueError:
            return Review.Response(
                message="a fact needs a predicate, one or two entity ids, and true, false or unknown"
            )
        accepted, message = await self._tell(answer)
        return Review.Response(accepted=accepted, message=message)

    def _trigger(self, word: str) -> Any:
        async def answer(*_: Any) -> Any:
            accepted, message = await self._tell(OperatorAnswer(answer=word))
            return Trigger.Response(success=accepted, message=message)

        return answer

    async def _tell(self, answer: OperatorAnswer) -> tuple[bool, str]:
        if answer.answer == "continue":
            self._peers.permit_release()
        reply = self._post(await self.result_of(self._supervisor), answer)
        try:
            return True, await self.result_of(reply)
        except RobomemError as error:
            return False, str(error)

    def _post(self, supervisor: Supervisor, answer: OperatorAnswer) -> Future[str]:
        reply = supervisor.tell(answer)
        if answer.answer == "abort":  # the arm does not wait for the memory to record it
            self._peers.cancel_skill()
        self._peers.wake()
        return reply


def _with_defaults(request: Any) -> Any:
    """Fill in what an operator leaves out of a stated fact: it is direct, certain, and by default true."""
    for delta in request.deltas:
        delta.before, delta.after, delta.confidence, delta.direct = (
            "unknown",
            delta.after or "true",
            1.0,
            True,
        )
    return request
