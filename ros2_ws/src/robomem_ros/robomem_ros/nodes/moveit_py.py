"""The moveit_py node: plans behind move_group's interface. It holds the GIL to plan, so it runs alone."""

from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from xml.etree import ElementTree

import numpy as np
import yaml
from rclpy.action import ActionServer
from trajectory_msgs.msg import JointTrajectoryPoint

from robomem.config import Config, RobotConfig
from robomem.errors import RobomemError
from robomem.records import Pose
from robomem.robot.description import describe, resolve
from robomem.robot.kinematics import Kinematics
from robomem.robot.transforms import from_pose
from robomem_ros.conversions.records import from_message
from robomem_ros.launching.moveit_parameters import check_parameters
from robomem_ros.moveit.client import LINE, PLAN, SCENE
from robomem_ros.names import move_group
from robomem_ros.nodes.base import StackNode
from robomem_ros.packages import require

_KEPT: list[Any] = []  # MoveItPy's destructor can crash the process, so it is never let run


class MoveitPyNode(StackNode):
    def __init__(self, config: Config) -> None:
        super().__init__("moveit_py", config)
        planning = require("moveit.planning", "the moveit_py back end", "moveit-py")
        from moveit_msgs.action import MoveGroup
        from moveit_msgs.srv import ApplyPlanningScene, GetCartesianPath

        check_parameters(config)
        settings, robot = config.executor.moveit, config.robot.but(tool_offset=None)
        prefix = self.driver_topic(move_group(config, "moveit_py"))
        topics = {  # else it would write over move_group's scene in RViz
            "monitored_planning_scene": f"{prefix}/monitored_planning_scene",
            "joint_states": self.driver_topic(robot.joint_states_topic),
        }
        remappings = {name: self.resolve_topic_name(topic) for name, topic in topics.items()}
        try:
            with TemporaryDirectory() as folder:
                files = [_urdf_parameter(robot, Path(folder)), settings.parameters]
                _KEPT.append(moveit := planning.MoveItPy("moveit_py", "", files, None, False, remappings))
            self._arm = moveit.get_planning_component(settings.group)
        except RuntimeError as error:
            raise RobomemError(
                f"MoveItPy does not start ({error}); check executor.moveit.group and {settings.parameters}"
            ) from error
        self._parameters = planning.PlanRequestParameters(moveit, "")
        self._monitor = moveit.get_planning_scene_monitor()
        self._kinematics = Kinematics(robot)
        self._result = MoveGroup.Result
        self.create_service(ApplyPlanningScene, f"{prefix}/{SCENE}", self._apply)
        self.create_service(GetCartesianPath, f"{prefix}/{LINE}", self._line)
        ActionServer(self, MoveGroup, f"{prefix}/{PLAN}", self._plan, result_timeout=10)

    def _apply(self, request: Any, response: Any) -> Any:
        response.success = self._monitor.new_planning_scene_message(request.scene)
        return response

    def _plan(self, goal: Any) -> Any:
        request, parameters = goal.request.request, self._parameters
        with self._monitor.read_only() as scene:
            start = self._posed(deepcopy(scene.current_state), request.start_state.joint_state.position)
        self._arm.set_start_state(robot_state=start)
        self._arm.set_goal_state(motion_plan_constraints=list(request.goal_constraints))
        self._arm.set_path_constraints(request.path_constraints)
        parameters.planning_pipeline = request.pipeline_id or parameters.planning_pipeline
        parameters.planner_id = request.planner_id or parameters.planner_id
        parameters.planning_attempts = request.num_planning_attempts
        parameters.planning_time = request.allowed_planning_time
        parameters.max_velocity_scaling_factor = request.max_velocity_scaling_factor
        parameters.max_acceleration_scaling_factor = request.max_acceleration_scaling_factor
        planned = self._arm.plan(single_plan_parameters=parameters)
        result = self._result(error_code=planned.error_code)
        if planned.trajectory is not None:
            result.planned_trajectory = planned.trajectory.get_robot_trajectory_msg()
        if result.error_code.val != result.error_code.SUCCESS and self._ends_in_collision(request):
            result.error_code.val = result.error_code.GOAL_IN_COLLISION  # OMPL only runs out of time
        goal.succeed()
        return result

    def _ends_in_collision(self, request: Any) -> bool:
        if not (goal := [joint.position for joint in request.goal_constraints[0].joint_constraints]):
            return False
        with self._monitor.read_only() as scene:
            state = self._posed(deepcopy(scene.current_state), goal)
            return not scene.is_state_valid(state, request.group_name, False)

    def _line(self, request: Any, response: Any) -> Any:
        """Serve a Cartesian path. moveit_py has none, so robomem plans it and MoveIt checks it."""
        q = np.array(request.start_state.joint_state.position)
        path = self._kinematics.line(q, from_pose(from_message(Pose, request.waypoints[0])))
        response.error_code.val = response.error_code.SUCCESS
        if path is None:
            return response
        solution = response.solution.joint_trajectory
        solution.joint_names = self._kinematics.names
        with self._monitor.read_only() as scene:
            state = deepcopy(scene.current_state)
            for positions in path.tolist():
                if not scene.is_state_valid(self._posed(state, positions), request.group_name, False):
                    break
                solution.points.append(JointTrajectoryPoint(positions=positions))
        response.fraction = len(solution.points) / len(path)
        return response

    def _posed(self, state: Any, positions: list[float]) -> Any:
        state.joint_positions = dict(zip(self._kinematics.names, positions, strict=True))
        state.update()
        return state


def _urdf_parameter(robot: RobotConfig, folder: Path) -> str:
    """Write the config's URDF as a parameter file, with meshes that MoveIt can find. Return its path."""
    urdf = describe(robot)
    for link in urdf.findall("link"):
        for visual in link.findall("visual"):
            link.remove(visual)
    for mesh in urdf.iter("mesh"):
        mesh.set("filename", resolve(mesh.get("filename", "")).resolve().as_uri())
    parameters = {"robot_description": ElementTree.tostring(urdf, encoding="unicode")}
    path = folder / "urdf.yaml"
    path.write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}), encoding="utf-8")
    return str(path)
