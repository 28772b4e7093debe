"""Builds the messages that ask MoveIt for plans and checks."""

from geometry_msgs.msg import Pose
from moveit_msgs.action import MoveGroup
from moveit_msgs.msg import (
    BoundingVolume,
    Constraints,
    JointConstraint,
    MotionPlanRequest,
    OrientationConstraint,
    PlanningOptions,
    PositionConstraint,
    RobotState,
)
from moveit_msgs.srv import GetCartesianPath, GetPositionFK, GetStateValidity
from sensor_msgs.msg import JointState
from shape_msgs.msg import SolidPrimitive
from std_msgs.msg import Header

from robomem.config import Config
from robomem.robot.kinematics import Kinematics
from robomem.robot.transforms import Array
from robomem_ros.moveit.frames import RobotFrames
from robomem_ros.moveit.path_constraints import path_constraints

_GOAL_M, _GOAL_RAD, _JOINT_RAD = 0.001, 0.005, 0.0001
_LINE_STEP_M = 0.005
_ACCELERATION_FRACTION = 0.5  # of the speed fraction


class RequestBuilder:
    def __init__(self, config: Config, frames: RobotFrames) -> None:
        self._robot, self._settings, self._frames = config.robot, config.executor.moveit, frames
        self._tool_pose = Kinematics(config.robot).tool_pose
        self.is_holding = False

    def plan_to_joints(self, q: Array, goal: Array) -> MoveGroup.Goal:
        within = {"tolerance_above": _JOINT_RAD, "tolerance_below": _JOINT_RAD, "weight": 1.0}
        joints = [
            JointConstraint(joint_name=name, position=position, **within)
            for name, position in zip(self._robot.joints, goal.tolist(), strict=True)
        ]
        return self._plan(q, self._tool_pose(goal), Constraints(joint_constraints=joints))

    def plan_to_pose(self, q: Array, tool_to_base: Array) -> MoveGroup.Goal:
        pose = self._frames.link_pose(tool_to_base)
        link = {"header": Header(frame_id=self._frames.base), "link_name": self._frames.link, "weight": 1.0}
        ball = SolidPrimitive(type=SolidPrimitive.SPHERE, dimensions=[_GOAL_M])
        region = BoundingVolume(primitives=[ball], primitive_poses=[pose])
        within = {f"absolute_{axis}_axis_tolerance": _GOAL_RAD for axis in "xyz"}
        goal = Constraints(
            position_constraints=[PositionConstraint(constraint_region=region, **link)],
            orientation_constraints=[OrientationConstraint(orientation=pose.orientation, **within, **link)],
        )
        return self._plan(q, tool_to_base, goal)

    def line(self, q: Array, tool_to_base: Array) -> GetCartesianPath.Request:
        return self._line(q, self._frames.base, self._frames.link_pose(tool_to_base))

    def line_of_no_length(self) -> GetCartesianPath.Request:
        """Return a request that names no joint, and whose answer lists the group's."""
        return self._line(None, self._frames.link, Pose())

    def link_poses(self) -> GetPositionFK.Request:
        return GetPositionFK.Request(
            fk_link_names=[self._frames.base, self._frames.link], robot_state=self._state(None)
        )

    def contacts(self, q: Array) -> GetStateValidity.Request:
        return GetStateValidity.Request(robot_state=self._state(q), group_name=self._settings.group)

    def _plan(self, q: Array, end: Array, goal: Constraints) -> MoveGroup.Goal:
        robot, settings = self._robot, self._settings
        on_the_way = path_constraints(
            robot.workspace, self._frames, robot.joints[0], self._tool_pose(q), end, level=self.is_holding
        )
        request = MotionPlanRequest(
            start_state=self._state(q),
            goal_constraints=[goal],
            path_constraints=on_the_way,
            group_name=settings.group,
            pipeline_id=settings.pipeline,
            planner_id=settings.planner,
            num_planning_attempts=1,
            allowed_planning_time=float(settings.planning_time_s),
            max_velocity_scaling_factor=float(robot.speed_fraction),
            max_acceleration_scaling_factor=robot.speed_fraction * _ACCELERATION_FRACTION,
        )
        options = PlanningOptions(plan_only=True)
        options.planning_scene_diff.is_diff = options.planning_scene_diff.robot_state.is_diff = True
        return MoveGroup.Goal(request=request, planning_options=options)

    def _line(self, q: Array | None, frame: str, end: Pose) -> GetCartesianPath.Request:
        return GetCartesianPath.Request(
            header=Header(frame_id=frame),
            start_state=self._state(q),
            group_name=self._settings.group,
            link_name=self._frames.link,
            waypoints=[end],
            max_step=_LINE_STEP_M,
            avoid_collisions=True,
            max_velocity_scaling_factor=1.0,  # only the path is used
            max_acceleration_scaling_factor=1.0,
        )

    def _state(self, q: Array | None) -> RobotState:
        """Return the arm's state as a diff, so that the fingers and what they hold stay as they are."""
        joints = JointState() if q is None else JointState(name=self._robot.joints, position=q.tolist())
        return RobotState(joint_state=joints, is_diff=True)
