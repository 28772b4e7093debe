"""Asks MoveIt for plans, and never to move: its own execution goes on after a cancel."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import numpy as np
from moveit_msgs.action import MoveGroup
from moveit_msgs.msg import MoveItErrorCodes
from moveit_msgs.srv import ApplyPlanningScene, GetCartesianPath

from robomem.execution import SkillFaultError, Trajectory
from robomem.execution.obstacles import Obstacles
from robomem.records import SECOND_NS, SkillError
from robomem.robot.transforms import Array
from robomem_ros.conversions.records import from_time
from robomem_ros.drivers.actions import DriverAction
from robomem_ros.moveit.frames import RobotFrames
from robomem_ros.moveit.requests import RequestBuilder
from robomem_ros.moveit.scene import scene_change
from robomem_ros.nodes.base import StackNode

PLAN, LINE, SCENE = "move_action", "compute_cartesian_path", "apply_planning_scene"

_POLL_S = 0.005
_ANSWER_S = 5.0  # beyond the planning time
_CODES = {code: name for name, code in vars(MoveItErrorCodes).items() if name.isupper() and type(code) is int}
_SET_UP_FAULTS = {
    MoveItErrorCodes.INVALID_GROUP_NAME: "set executor.moveit.group to the arm's group in the SRDF",
    MoveItErrorCodes.INVALID_LINK_NAME: "give MoveIt and robomem the same URDF, with robot.tool_link in it",
    MoveItErrorCodes.FRAME_TRANSFORM_FAILURE: "give MoveIt and robomem the same URDF",
}


class MoveItClient:
    """A `MotionPlanner` that asks MoveIt. Its calls block, so keep them off the node's thread."""

    def __init__(self, node: StackNode, namespace: str, raise_if_interrupted: Callable[[], None]) -> None:
        self._robot, self._settings = node.config.robot, node.config.executor.moveit
        self._raise_if_interrupted = raise_if_interrupted
        self._frames = RobotFrames.of(self._robot)
        self._requests = RequestBuilder(node.config, self._frames)
        self._plans = DriverAction(node, MoveGroup, f"{namespace}/{PLAN}")
        self._lines = node.create_client(GetCartesianPath, node.driver_topic(f"{namespace}/{LINE}"))
        self._scene = node.create_client(ApplyPlanningScene, node.driver_topic(f"{namespace}/{SCENE}"))
        self._services = [self._scene, self._lines]
        self._planning: tuple[Future[Any], float] | None = None  # with its deadline

    def missing(self) -> list[str]:
        """Return the names of MoveIt's action and services that nothing serves."""
        absent = [client.srv_name for client in self._services if not client.service_is_ready()]
        return absent if self._plans.ready else [self._plans.name, *absent]

    def show(self, obstacles: Obstacles) -> None:
        self._requests.is_holding = obstacles.held is not None
        request = ApplyPlanningScene.Request(scene=scene_change(obstacles, self._frames))
        if not self._call(self._scene, request).success:
            raise failure(f"MoveIt refused the planning scene; has its URDF a link '{self._frames.base}'?")

    def plan_to_joints(self, q: Array, goal: Array) -> Trajectory:
        return self._trajectory(self._plan(self._requests.plan_to_joints(q, goal)), q, goal)

    def plan_to_pose(self, q: Array, tool_to_base: Array) -> Trajectory:
        return self._trajectory(self._plan(self._requests.plan_to_pose(q, tool_to_base)), q)

    def plan_line(self, q: Array, tool_to_base: Array) -> Trajectory:
        response = self._call(self._lines, self._requests.line(q, tool_to_base))
        check_code(response.error_code)
        if not response.fraction > 0.999:  # a part of the way is a success to MoveIt
            message = f"MoveIt can follow only {response.fraction:.0%} of the straight line"
            raise SkillFaultError(SkillError.UNREACHABLE, message)
        return self._read(response.solution)

    def _plan(self, goal: MoveGroup.Goal) -> MoveGroup.Result:
        if self._planning:  # move_group keeps one goal at a time, so an abandoned one must end first
            self._wait(self._planning[0].done, self._planning[1])
        self._require_server()
        outcome = self._plans.send(goal)
        self._planning = (outcome, time.monotonic() + self._settings.planning_time_s + _ANSWER_S)
        if not self._wait(outcome.done, self._planning[1]):
            raise failure(f"{self._plans.name} does not answer; see MoveIt's log")
        return outcome.result().result

    def _trajectory(self, result: MoveGroup.Result, start: Array, goal: Array | None = None) -> Trajectory:
        check_code(result.error_code)
        trajectory = self._read(result.planned_trajectory)
        if (np.diff(trajectory.times_s) <= 0).any():
            raise failure("MoveIt's plan has no times; add AddTimeOptimalParameterization to its pipeline")
        return trajectory

    def _call(self, client: Any, request: Any) -> Any:
        self._require_server()
        answer = client.call_async(request)
        try:
            if not self._wait(answer.done, time.monotonic() + _ANSWER_S):
                raise failure(f"{client.srv_name} does not answer; see MoveIt's log")
        finally:
            client.remove_pending_request(answer)
        return answer.result()

    def _require_server(self) -> None:
        if not self._wait(lambda: not self.missing(), time.monotonic() + _ANSWER_S):
            raise failure(
                f"nothing serves {', '.join(self.missing())}; start MoveIt, or set executor.moveit.namespace"
            )

    def _wait(self, condition: Callable[[], bool], deadline_s: float) -> bool:
        while not (met := condition()) and time.monotonic() < deadline_s:
            self._raise_if_interrupted()
            time.sleep(_POLL_S)
        return met

    def _read(self, planned: Any) -> Trajectory:
        names, points = list(planned.joint_trajectory.joint_names), planned.joint_trajectory.points
        if sorted(names) != sorted(self._robot.joints) or not points:
            raise failure(
                f"MoveIt's plan moves {', '.join(names) or 'nothing'}; "
                "set executor.moveit.group to the group of exactly robot.joints"
            )
        if any(len(p.positions) != len(names) or not np.isfinite(p.positions).all() for p in points):
            message = "MoveIt's plan lacks a value, or has one that is not a number"
            raise SkillFaultError(SkillError.SAFETY_VIOLATION, message)
        times = np.array([from_time(point.time_from_start) / SECOND_NS for point in points])
        columns = [names.index(name) for name in self._robot.joints]
        return Trajectory(times - times[0], np.array([point.positions for point in points])[:, columns])


def check_code(code: MoveItErrorCodes) -> None:
    """Raise `SkillFaultError` unless MoveIt's code is SUCCESS, which is 1. A 0 is no answer at all."""
    name = _CODES.get(code.val, code.val)
    if mend := _SET_UP_FAULTS.get(code.val):
        raise failure(f"MoveIt answers {name}; {mend}")
    if code.val != MoveItErrorCodes.SUCCESS:
        raise SkillFaultError(SkillError.UNREACHABLE, f"MoveIt finds no way ({name})")


def failure(message: str) -> SkillFaultError:
    """Return a fault of the set-up, which another try would not mend."""
    return SkillFaultError(SkillError.BACK_END_FAILED, message)
