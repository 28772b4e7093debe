"""Moves the arm through calibration poses by the running stack's executor, so that its guard holds."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.action import ActionClient
from std_msgs.msg import UInt64

from robomem.calibration.keyframes import Keyframe
from robomem.calibration.tour import tour
from robomem.config import Config
from robomem.errors import PeerLostError, RobomemError
from robomem.records import ENDED, Attempt, Skill, SkillError, SkillResult, new_id
from robomem_interfaces.msg import Queue
from robomem_internal_interfaces.action import RunSkill
from robomem_ros.calibration.listening import KeyframeListener
from robomem_ros.conversions.records import from_message, to_message
from robomem_ros.launching.network import restrict_discovery
from robomem_ros.names import LATCHED, RELIABLE
from robomem_ros.nodes.base import StackNode
from robomem_ros.nodes.standalone import POLL_S, spinning, standalone_node

_FIND_S, _SILENT_S, _BRAKE_S = 10.0, 10.0, 3.0
_REST_S = 0.5


def from_tour(config: Config, namespace: str, announce: Callable[[str], None]) -> list[Keyframe]:
    """Move the arm through the tour's poses, and return the keyframes.

    `announce` is told of each motion beforehand, and may raise to prevent it.
    """
    restrict_discovery(config.network)
    with standalone_node("calibrate", config, namespace) as node:
        listener, executor = KeyframeListener(node), _ExecutorClient(node)
        with spinning(node):
            executor.find()
            poses = tour(config.robot, listener.first_frames().frames[0])
            announce("The arm goes home.")
            executor.run(Skill(kind="retract"))
            for number, pose in enumerate(poses, start=1):
                place = ", ".join(f"{value:.2f}" for value in pose.position)
                announce(f"Pose {number} of {len(poses)}: the tool goes to ({place}).")
                executor.run(Skill(kind="move", waypoints=(pose,)))
                executor.run(Skill(kind="wait", duration_s=_REST_S))
            announce("The arm goes home.")
            executor.run(Skill(kind="retract"))
        return listener.keyframes()


class _ExecutorClient:
    """Has the stack's executor run skills, for as long as the supervisor has no task.

    It borrows the supervisor's epoch, as the executor refuses any older one.
    """

    def __init__(self, node: StackNode) -> None:
        self._node, self._skills = node, ActionClient(node, RunSkill, node.internal("run_skill"))
        self._epoch, self._status, self._heard_s = 0, "", 0.0
        self._goal: Any = None
        node.create_subscription(UInt64, node.internal("epoch"), self._on_epoch, RELIABLE)
        node.create_subscription(Queue, "queue", self._on_queue, LATCHED)

    def find(self) -> None:
        deadline = time.monotonic() + _FIND_S
        while not (self._epoch and self._status and self._skills.server_is_ready()):
            if time.monotonic() > deadline:
                raise PeerLostError(
                    f"--move needs this config's stack, and none answers in {self._node.get_namespace()}; "
                    "start it with `robomem up`"
                )
            time.sleep(POLL_S)
        self._require_idle()

    def run(self, skill: Skill) -> None:
        """Run a skill. A pose that is out of reach is passed over; any other failure ends the tour."""
        self._require_idle()
        attempt = Attempt(attempt_id=new_id("calibration"), skill=skill)
        request = to_message(RunSkill.Goal, attempt=attempt, epoch=self._epoch)

        async def send() -> Any:
            self._goal = await self._skills.send_goal_async(request, feedback_callback=self._on_feedback)
            return (await self._goal.get_result_async()).result

        # Action clients are not thread-safe, so they are used only on the node's own thread.
        self._goal, self._heard_s = None, time.monotonic()
        task = self._node.executor.create_task(send)
        try:
            while not task.done():
                self._require_idle()
                if time.monotonic() - self._heard_s > _SILENT_S:
                    raise PeerLostError("the executor has fallen silent; see its log, and try again")
                time.sleep(POLL_S)
        finally:
            self._cancel(task)
        result = from_message(SkillResult, task.result())
        if result.error_code and not (skill.kind == "move" and result.error_code == SkillError.UNREACHABLE):
            stopped = result.error_code in (SkillError.STOPPED, SkillError.SAFETY_VIOLATION)
            mend = "run `robomem continue` and try again" if stopped else "mend that"
            raise RobomemError(f"the tour has ended: {result.message}; {mend}, or leave --move out")

    def _cancel(self, task: Any) -> None:
        deadline = time.monotonic() + _BRAKE_S
        while not task.done() and time.monotonic() < deadline:
            if goal := self._goal:
                self._node.executor.create_task(goal.cancel_goal_async)
            time.sleep(POLL_S)

    def _require_idle(self) -> None:
        if self._status not in ("idle", *ENDED):
            raise RobomemError(
                "the stack has a task; end that first, or leave --move out and let it move the arm"
            )

    def _on_epoch(self, message: UInt64) -> None:
        self._epoch = message.data

    def _on_queue(self, message: Any) -> None:
        self._status = message.status

    def _on_feedback(self, _: Any) -> None:
        self._heard_s = time.monotonic()
