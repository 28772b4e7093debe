"""Asks move_group for plans, and never to move: its own execution goes on after a cancel."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import numpy as np
from moveit_msgs.action import MoveGroup
from moveit_msgs.msg import (
    BoundingVolume,
    Constraints,
    JointConstraint,
    MotionPlanRequest,
    MoveItErrorCodes,
    OrientationConstraint,
    PlanningOptions,
    PositionConstraint,
    RobotState,
)
from moveit_msgs.srv import ApplyPlanningScene, GetCartesianPath
from sensor_msgs.msg import JointState
from shape_msgs.msg import SolidPrimitive
from std_msgs.msg import Header

from robomem.execution import SkillFaultError, Trajectory
from robomem.execution.obstacles import Obstacles
from robomem.records import SECOND_NS, SkillError
from robomem.robot.transforms import Array
from robomem_ros.arms.goals import Goals
from robomem_ros.convert import from_time
from robomem_ros.moveit.frames import Frames
from robomem_ros.moveit.scene import scene_change
from robomem_ros.nodes.base import StackNode

PLAN, LINE, SCENE = "move_action", "compute_cartesian_path", "apply_planning_scene"

_POLL_S = 0.005
_ANSWER_S = 5.0  # beyond the planning time
_GOAL_M, _GOAL_RAD, _JOINT_RAD = 0.001, 0.005, 0.0001
_LINE_STEP_M = 0.005
_ACCELERATION_FRACTION = 0.5  # of the speed fraction
_CODES = {code: name for name, code in vars(MoveItErrorCodes).items() if name.isupper() and type(code) is int}
_SET_UP_FAULTS = {
    MoveItErrorCodes.INVALID_GROUP_NAME: "set executor.moveit.group to the arm's group in the SRDF",
    MoveItErrorCodes.INVALID_LINK_NAME: "robot.tool_link must be in MoveIt's URDF",
    MoveItErrorCodes.FRAME_TRANSFORM_FAILURE: "give MoveIt and robomem the same URDF",
}


class MoveGroupClient:
    """A `MotionPlanner`. It blocks, so it is for any thread but the node's own."""

    def __init__(self, node: StackNode, namespace: str, raise_if_interrupted: Callable[[], None]) -> None:
        self._robot, self._settings = node.config.robot, node.config.executor.moveit
        self._raise_if_interrupted = raise_if_interrupted
        self._frames = Frames.of(self._robot)
        self._plans = Goals(node, MoveGroup, f"{namespace}/{PLAN}")
        self._lines = node.create_client(GetCartesianPath, node.driver_topic(f"{namespace}/{LINE}"))
        self._scene = node.create_client(ApplyPlanningScene, node.driver_topic(f"{namespace}/{SCENE}"))
        self._planning: tuple[Future[Any], float] | None = None  # with its deadline

    def missing(self) -> list[str]:
        """The names that nothing serves."""
        absent = [client.srv_name for client in (self._scene, self._lines) if not client.service_is_ready()]
        return absent if self._plans.ready else [self._plans.name, *absent]

    def show(self, obstacles: Obstacles) -> None:
        request = ApplyPlanningScene.Request(scene=scene_change(obstacles, self._frames))
        if not self._call(self._scene, request).success:
            raise _failure(f"MoveIt refused the planning scene; has its URDF a link '{self._frames.base}'?")

    def plan_to_joints(self, q: Array, goal: Array) -> Trajectory:
        within = {"tolerance_above": _JOINT_RAD, "tolerance_below": _JOINT_RAD, "weight": 1.0}
        joints = [
            JointConstraint(joint_name=name, position=position, **within)
            for name, position in zip(self._robot.joints, goal.tolist(), strict=True)
        ]
        return self._plan(q, Constraints(joint_constraints=joints))

    def plan_to_pose(self, q: Array, tool_to_base: Array) -> Trajectory:
        pose = self._frames.link_pose(tool_to_base)
        link = {"header": Header(frame_id=self._frames.base), "link_name": self._frames.link, "weight": 1.0}
        ball = SolidPrimitive(type=SolidPrimitive.SPHERE, dimensions=[_GOAL_M])
        region = BoundingVolume(primitives=[ball], primitive_poses=[pose])
        within = {f"absolute_{axis}_axis_tolerance": _GOAL_RAD for axis in "xyz"}
        goal = Constraints(
            position_constraints=[PositionConstraint(constraint_region=region, **link)],
            orientation_constraints=[OrientationConstraint(orientation=pose.orientation, **within, **link)],
        )
        return self._plan(q, goal)

    def plan_line(self, q: Array, tool_to_base: Array) -> Trajectory:
        request = GetCartesianPath.Request(
            header=Header(frame_id=self._frames.base),
            start_state=self._state(q),
            group_name=self._settings.group,
            link_name=self._frames.link,
            waypoints=[self._frames.link_pose(tool_to_base)],
            max_step=_LINE_STEP_M,
            avoid_collisions=True,
        )
        response = self._call(self._lines, request)
        _check(response.error_code)
        if not response.fraction > 0.999:  # a part of the way is a success to MoveIt
            message = f"MoveIt can follow only {response.fraction:.0%} of the straight line"
            raise SkillFaultError(SkillError.UNREACHABLE, message)
        return self._read(response.solution)

    def _plan(self, q: Array, goal: Constraints) -> Trajectory:
        settings = self._settings
        request = MotionPlanRequest(
            start_state=self._state(q),
            goal_constraints=[goal],
            group_name=settings.group,
            pipeline_id=settings.pipeline,
            planner_id=settings.planner,
            num_planning_attempts=1,
            allowed_planning_time=float(settings.planning_time_s),
            max_velocity_scaling_factor=float(self._robot.speed_fraction),
            max_acceleration_scaling_factor=self._robot.speed_fraction * _ACCELERATION_FRACTION,
        )
        options = PlanningOptions(plan_only=True)
        options.planning_scene_diff.is_diff = options.planning_scene_diff.robot_state.is_diff = True
        if self._planning:  # move_group keeps one goal at a time, so an abandoned one must end first
            self._wait(self._planning[0].done, self._planning[1])
        self._require_server()
        outcome = self._plans.send(MoveGroup.Goal(request=request, planning_options=options))
        self._planning = (outcome, time.monotonic() + settings.planning_time_s + _ANSWER_S)
        if not self._wait(outcome.done, self._planning[1]):
            raise _failure(f"{self._plans.name} does not answer; see MoveIt's log")
        result = outcome.result().result
        _check(result.error_code)
        trajectory = self._read(result.planned_trajectory)
        if (np.diff(trajectory.times_s) <= 0).any():
            raise _failure("MoveIt's plan has no times; add AddTimeOptimalParameterization to its pipeline")
        return trajectory

    def _call(self, client: Any, request: Any) -> Any:
        self._require_server()
        answer = client.call_async(request)
        try:
            if not self._wait(answer.done, time.monotonic() + _ANSWER_S):
                raise _failure(f"{client.srv_name} does not answer; see MoveIt's log")
        finally:
            client.remove_pending_request(answer)
        return answer.result()

    def _require_server(self) -> None:
        if not self._wait(lambda: not self.missing(), time.monotonic() + _ANSWER_S):
            raise _failure(
                f"nothing serves {', '.join(self.missing())}; start MoveIt, or set executor.moveit.namespace"
            )

    def _wait(self, condition: Callable[[], bool], deadline_s: float) -> bool:
        while not (met := condition()) and time.monotonic() < deadline_s:
            self._raise_if_interrupted()
            time.sleep(_POLL_S)
        return met

    def _state(self, q: Array) -> RobotState:
        """As a change, so that the fingers and what they hold stay as MoveIt has them."""
        return RobotState(joint_state=JointState(name=self._robot.joints, position=q.tolist()), is_diff=True)

    def _read(self, planned: Any) -> Trajectory:
        names, points = list(planned.joint_trajectory.joint_names), planned.joint_trajectory.points
        if sorted(names) != sorted(self._robot.joints) or not points:
            raise _failure(
                f"MoveIt's plan moves {', '.join(names) or 'nothing'}; "
                "set executor.moveit.group to the group of exactly robot.joints"
            )
        if any(len(p.positions) != len(names) or not np.isfinite(p.positions).all() for p in points):
            message = "MoveIt's plan lacks a value, or has one that is not a number"
            raise SkillFaultError(SkillError.SAFETY_VIOLATION, message)
        times = np.array([from_time(point.time_from_start) / SECOND_NS for point in points])
        columns = [names.index(name) for name in self._robot.joints]
        return Trajectory(times - times[0], np.array([point.positions for point in points])[:, columns])


def _check(code: MoveItErrorCodes) -> None:
    """Success is 1 here, and 0 is no answer at all."""
    name = _CODES.get(code.val, code.val)
    if mend := _SET_UP_FAULTS.get(code.val):
        raise _failure(f"MoveIt answers {name}; {mend}")
    if code.val != MoveItErrorCodes.SUCCESS:
        raise SkillFaultError(SkillError.UNREACHABLE, f"MoveIt finds no way ({name})")


def _failure(message: str) -> SkillFaultError:
    return SkillFaultError(SkillError.BACK_END_FAILED, message)
