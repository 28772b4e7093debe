"""An action client for a driver, which any thread may use."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any

from rclpy.action import ActionClient

from robomem.execution import SkillFaultError
from robomem.records import SkillError
from robomem_ros.nodes.base import StackNode


class DriverAction:
    """Sends goals to one action of a driver, in order, and returns a future for each."""

    def __init__(self, node: StackNode, kind: Any, name: str) -> None:
        self.name = node.driver_topic(name)
        self._node = node
        self._client = ActionClient(node, kind, self.name)
        self._unsent: deque[tuple[Any, Future[Any]]] = deque()

    @property
    def ready(self) -> bool:
        return bool(self._client.server_is_ready())

    def send(self, goal: Any) -> Future[Any]:
        """Send a goal, and return a future of its `status` and `result`.

        The future raises `SkillFaultError` if the goal is refused.
        """
        outcome: Future[Any] = Future()
        # rclpy's client is not thread-safe and its tasks run in any order, so they drain one queue.
        self._unsent.append((goal, outcome))
        self._node.executor.create_task(self._send_next)
        return outcome

    def command(self, goal: Any, fault_of: Callable[[Any], str]) -> Future[None]:
        """Send a goal, and return a future that tells only whether it went well.

        The future raises `SkillFaultError` if the goal is refused, or if `fault_of` finds a fault in its
        outcome.
        """
        ended: Future[None] = Future()
        self.send(goal).add_done_callback(partial(self._judge, fault_of, ended))
        return ended

    def _judge(self, fault_of: Callable[[Any], str], ended: Future[None], outcome: Future[Any]) -> None:
        error = outcome.exception()
        if not error and (fault := fault_of(outcome.result())):
            error = SkillFaultError(SkillError.BACK_END_FAILED, f"{self.name} {fault}")
        if error:
            ended.set_exception(error)
        else:
            ended.set_result(None)

    def _send_next(self) -> None:
        goal, outcome = self._unsent.popleft()

        def on_answer(answer: Any) -> None:
            if (handle := answer.result()).accepted:
                handle.get_result_async().add_done_callback(lambda done: outcome.set_result(done.result()))
            else:
                message = f"{self.name} refused the goal; is its controller active, and for these joints?"
                outcome.set_exception(SkillFaultError(SkillError.BACK_END_FAILED, message))

        self._client.send_goal_async(goal).add_done_callback(on_answer)
