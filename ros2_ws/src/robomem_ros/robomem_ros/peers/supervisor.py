"""Connects the supervisor to the other nodes."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rclpy.action import ActionClient
from std_msgs.msg import String
from std_srvs.srv import Trigger

from robomem.errors import RobomemError
from robomem.records import (
    Attempt,
    Decision,
    Event,
    Grounding,
    MemoryState,
    Proposal,
    Receipt,
    Scene,
    Situation,
    Skill,
    SkillError,
    SkillResult,
    Target,
    Task,
)
from robomem.records.past import Past
from robomem.retrying import until_answered
from robomem_interfaces.srv import GetEvents
from robomem_internal_interfaces import msg, srv
from robomem_internal_interfaces.action import RunSkill
from robomem_ros.conversions.records import from_message, to_message
from robomem_ros.names import LATCHED
from robomem_ros.nodes.base import StackNode
from robomem_ros.peers.calls import call

_CALL_S = 2.0
_WAIT_S = 0.1
_CALL_AGAIN_S = (0.05, 0.5)
_CANCELLED = SkillResult(error_code=SkillError.CANCELLED, message="cancelled")


class ClosingError(Exception):
    """The node is shutting down."""


@dataclass
class _SkillGoal:
    """A skill's goal at the executor. It can be cancelled before the executor has taken it."""

    handle: Any = None
    cancelled: bool = False
    stopped: bool = False

    def cancel(self) -> None:
        self.cancelled = True
        if self.handle:
            self.handle.cancel_goal_async()


class RosPeers:
    """The supervisor's `Peers` over ROS. A service call is repeated until its node answers."""

    def __init__(self, node: StackNode) -> None:
        self.epoch = 0
        self._camera_fault = ""
        self._node = node
        self._news = threading.Event()
        self._lock = threading.Lock()
        self._state: MemoryState | None = None
        self._executor_heard_s = 0.0
        self._goal = _SkillGoal()
        self._stopped, self._may_release = False, True
        services = {
            "commit": srv.Commit,
            "open_rollout": srv.OpenRollout,
            "get_events": GetEvents,
            "get_past": srv.GetPast,
            "look": srv.Look,
            "footage": srv.Footage,
            "ground": srv.Ground,
            "verify": srv.Verify,
            "decide": srv.Decide,
            "is_stopped": Trigger,
            "release": Trigger,
        }
        self._clients = {
            name: node.create_client(kind, node.internal(name)) for name, kind in services.items()
        }
        self._skills = ActionClient(node, RunSkill, node.internal("run_skill"))
        node.create_subscription(msg.MemoryState, node.internal("state"), self._on_state, LATCHED)
        node.create_subscription(String, node.internal("camera_fault"), self._on_camera_fault, LATCHED)

    def state(self) -> MemoryState:
        while self._state is None:
            self.wait()
        return self._state

    def open_rollout(self, rollout_id: str, *, remember: bool) -> None:
        self._on_state(self._call("open_rollout", rollout_id=rollout_id, remember=remember).state)

    def commit(self, proposal: Proposal, task: Task | None) -> Receipt:
        response = self._call("commit", proposal=proposal, task=task)
        self._on_state(response.state)
        return Receipt(outcome=response.outcome, reason=response.reason)

    def events(self, rollout_id: str) -> list[Event]:
        return [
            from_message(Event, event) for event in self._call("get_events", rollout_id=rollout_id).events
        ]

    def past(self) -> Past:
        return Past.model_validate_json(self._call("get_past").past)

    def look(self, after_ns: int, *, with_frames: bool = False) -> Scene:
        def ask() -> Any:
            response = self._call("look", after_ns=after_ns, with_frames=with_frames)
            return response if response.ready else None

        response = until_answered(
            ask, self._sleep, self._complain, "the observer has not reached the arm's last frame"
        )
        until_answered(  # a restarted memory may reach the observer first
            lambda: self.state().revision >= response.revision or None,
            lambda _: self.wait(),
            self._complain,
            "the memory's latest state has not come",
        )
        return from_message(Scene, response)

    def has_changed(self, point: Target, since_ns: int, until_ns: int) -> bool:
        question, span = srv.Footage.Request.CHANGED_NEAR, {"since_ns": since_ns, "until_ns": until_ns}
        return bool(self._call("footage", question=question, points=[point], cap=1, **span).frames)

    def camera_fault(self) -> str:
        return self._camera_fault

    def ground(self, skill: Skill) -> Grounding:
        self.look(0)  # an observer that has just restarted has no scene yet
        return from_message(Grounding, self._call("ground", skill=skill))

    def verify(self, task: Task, since_ns: int) -> Proposal | None:
        proposal = self._call("verify", task=task, since_ns=since_ns).proposal
        return from_message(Proposal, proposal) if proposal.gate else None

    def decide(self, situation: Situation) -> Decision | None:
        response = self._call("decide", request_id=situation.request_id)
        if not response.known:
            response = self._call("decide", **vars(situation) | {"past": situation.past.model_dump_json()})
        if not response.decision:
            return None
        memo = {pair.key: pair.value for pair in response.memo}
        return from_message(Decision, response.decision[0]).but(memo=memo)

    def stop(self) -> None:
        """Start no skill until `release_stop`, whether or not the executor has heard of the stop."""
        with self._lock:
            self._stopped, self._may_release = True, False
        self._goal.stopped = True
        self.cancel_skill()

    def is_stopped(self) -> bool:
        return self._stopped or bool(self._call("is_stopped").success)

    def permit_release(self) -> None:
        """Note that a `continue` has come since the last stop."""
        self._may_release = True

    def release_stop(self) -> None:
        with self._lock:
            if not self._may_release:
                raise RobomemError("a stop came after this `continue`; give it again")
            self._stopped = False
        self._call("release")

    def cancel_skill(self) -> None:
        """Cancel the running skill. Call it on the node's thread, as the supervisor's may be blocked."""
        self._goal.cancel()
        self.wake()

    def execute(self, attempt: Attempt, keep_going: Callable[[], bool]) -> SkillResult:
        """Have the executor run an attempt, and return its result.

        An attempt is sent once. If its result is lost, the supervisor looks at what happened.
        """
        goal = self._goal = _SkillGoal()
        while (wanted := keep_going() and not self._stopped) and not self._skills.server_is_ready():
            self._complain("the executor is not found")
            self.wait()
        result = self._run(goal, attempt, keep_going) if wanted and not goal.cancelled else _CANCELLED
        if result.error_code in (SkillError.CANCELLED, SkillError.PEER_LOST):
            keep_going()  # takes the abort that was the cause
            if goal.stopped or self._stopped:
                return result.but(error_code=SkillError.STOPPED, message="stopped by the operator")
        return result

    def _run(self, goal: _SkillGoal, attempt: Attempt, keep_going: Callable[[], bool]) -> SkillResult:
        request = to_message(RunSkill.Goal, attempt=attempt, epoch=self.epoch)

        async def run() -> Any:
            goal.handle = await self._skills.send_goal_async(request, feedback_callback=self._on_feedback)
            if goal.cancelled:
                goal.cancel()
            return (await goal.handle.get_result_async()).result

        # Action clients are not thread-safe, so they are used only on the node's own thread.
        spinner = self._node.executor
        self._executor_heard_s, task = time.monotonic(), spinner.create_task(run)
        task.add_done_callback(lambda _: self._news.set())
        while not task.done():
            if time.monotonic() - self._executor_heard_s > self._node.config.robot.stale_after_s:
                task.cancel()
                spinner.create_task(goal.cancel)
                self.epoch += 1  # so that an executor which wakes refuses a goal that it had not yet taken
                return SkillResult(error_code=SkillError.PEER_LOST, message="the executor has fallen silent")
            if not keep_going():
                spinner.create_task(goal.cancel)
            self.wait()
        return from_message(SkillResult, task.result())

    def wait(self) -> None:
        self._news.wait(_WAIT_S)
        self._news.clear()
        if self._node.closing.is_set():
            raise ClosingError

    def wake(self) -> None:
        self._news.set()

    def _complain(self, lack: str) -> None:
        self._node.get_logger().warning(f"{lack}; waiting for it", throttle_duration_sec=10)

    def _on_feedback(self, _: Any) -> None:
        self._executor_heard_s = time.monotonic()

    def _on_camera_fault(self, message: String) -> None:
        self._camera_fault = message.data
        self._news.set()

    def _on_state(self, message: Any) -> None:
        with self._lock:
            if self._state is None or message.revision > self._state.revision:
                self._state = from_message(MemoryState, message)
                self._news.set()

    def _call(self, name: str, **fields: Any) -> Any:
        """Call a service until it answers. All these services can be called twice without harm."""
        client = self._clients[name]
        request = to_message(client.srv_type.Request, **fields)

        def ask() -> Any:
            response = call(client, request, _CALL_S)
            return None if getattr(response, "unwritable", "") else response

        self._sleep(0)  # a node that is closing sends nothing more
        return until_answered(ask, self._sleep, self._complain, pauses_s=_CALL_AGAIN_S)

    def _sleep(self, duration_s: float) -> None:
        if self._node.closing.wait(duration_s):
            raise ClosingError
