"""Commands grippers through ROS actions. A grasp is told by the measured width, not by the result."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any

from action_msgs.msg import GoalStatus
from sensor_msgs.msg import JointState

from robomem.config import GripperConfig
from robomem.errors import RobomemError
from robomem_ros.drivers.actions import DriverAction
from robomem_ros.nodes.base import StackNode
from robomem_ros.packages import require

_FRANKA_SPARE_M = 0.001  # it refuses more than the width that it measured when homing
_FRANKA_SHORT_M = 0.003


class GripperCommand(DriverAction):
    _ACTION = "GripperCommand"

    def __init__(self, node: StackNode, gripper: GripperConfig) -> None:
        actions = require("control_msgs.action", "robot.gripper.action")
        if not hasattr(actions, self._ACTION):
            raise RobomemError(f"this control_msgs has no {self._ACTION}; change robot.gripper.action_type")
        self._kind, self._gripper = getattr(actions, self._ACTION), gripper
        super().__init__(node, self._kind, str(gripper.action))

    def grip(self, position: float, duration_s: float) -> Future[None]:
        return self.command(self._goal(position), _fault)

    def _goal(self, position: float) -> Any:
        goal = self._kind.Goal()
        goal.command.position, goal.command.max_effort = position, self._gripper.max_effort
        return goal


class ParallelGripperCommand(GripperCommand):
    _ACTION = "ParallelGripperCommand"

    def _goal(self, position: float) -> Any:
        gripper = self._gripper
        return self._kind.Goal(
            command=JointState(name=[gripper.joint], position=[position], effort=[gripper.max_effort])
        )


class FrankaGripper(GripperCommand):
    """Commands Franka's gripper, whose goal is half the width between the fingers.

    A new goal does not replace the last one there, so each waits for the last to end.
    """

    def __init__(self, node: StackNode, gripper: GripperConfig) -> None:
        super().__init__(node, gripper)
        self._last: Future[None] = Future()
        self._last.set_result(None)

    def grip(self, position: float, duration_s: float) -> Future[None]:
        gripper = self._gripper
        width_m = min(gripper.width_at(position), gripper.open_width_m - _FRANKA_SPARE_M)
        before, done = self._last, Future[None]()
        self._last = done

        judge = partial(self._judge, partial(_franka_fault, width_m), done)

        def send(then: Callable[[Future[Any]], None]) -> None:
            if self._last is done:
                self.send(self._goal(width_m / 2)).add_done_callback(then)
            else:  # a newer command has come meanwhile
                done.set_result(None)

        def reopen_or_judge(outcome: Future[Any]) -> None:
            """Reopen the fingers if they have closed too far, and else judge the outcome.

            Franka's gripper narrows only by grasping, which overshoots when it holds nothing.
            """
            if not outcome.exception() and outcome.result().result.position < width_m - _FRANKA_SHORT_M:
                send(judge)
            else:
                judge(outcome)

        before.add_done_callback(lambda _: send(reopen_or_judge))
        return done


def _fault(outcome: Any) -> str:
    """Return why the goal failed, or "". By default, controllers abort a good grasp with `stalled` set."""
    return "" if outcome.status == GoalStatus.STATUS_SUCCEEDED or outcome.result.stalled else "gave up"


def _franka_fault(width_m: float, outcome: Any) -> str:
    """Return why a goal of Franka's gripper failed, or "".

    It aborts whenever the fingers end wider than they were told, which is what a grasp does. Unlike the
    goal's position, the result's is the whole width.
    """
    if outcome.status == GoalStatus.STATUS_SUCCEEDED or outcome.result.position > width_m:
        return ""
    return "gave up; home the gripper, and check open_width_m"


GRIPPERS = {
    "gripper_command": GripperCommand,
    "parallel_gripper_command": ParallelGripperCommand,
    "franka": FrankaGripper,
}
