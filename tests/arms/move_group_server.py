"""A test server for move_group. It plans in straight lines, and keeps a scene by MoveIt's rules."""

import numpy as np
from rclpy.action import ActionServer
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.task import Future
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from robomem.records import Pose
from robomem.robot.kinematics import Kinematics
from robomem.robot.transforms import from_pose
from robomem_ros.conversions.records import from_message
from upstream import imported

SUCCESS, FAILURE, INVALID_GROUP_NAME, INVALID_LINK_NAME = 1, 99999, -15, -18


class MoveGroupServer(Node):
    def __init__(self, robot, prefix=""):
        super().__init__("move_group")
        self._action, services = imported("moveit_msgs.action").MoveGroup, imported("moveit_msgs.srv")
        self._contact = imported("moveit_msgs.msg").ContactInformation
        self._kinematics = Kinematics(robot.but(tool_offset=None))  # MoveIt knows only the URDF
        self.links = set(self._kinematics.link_poses({}))
        self.touches = lambda q: False
        self.has_accelerations = True
        self.world, self.attached = {}, {}
        self.goals, self.lines, self.scenes = [], [], []  # with each request, the scene at that time
        self.code, self.fraction, self.duration_s = SUCCESS, 1.0, 1.0
        self.refuses_joint_goals = False
        self.bend = lambda path: path
        self.thinking: Future | None = None  # a plan waits for it
        self.create_service(services.ApplyPlanningScene, f"{prefix}/apply_planning_scene", self._apply)
        self.create_service(services.GetCartesianPath, f"{prefix}/compute_cartesian_path", self._line)
        self.create_service(services.GetPositionFK, f"{prefix}/compute_fk", self._poses)
        self.create_service(services.GetStateValidity, f"{prefix}/check_state_validity", self._validity)
        ActionServer(
            self, self._action, f"{prefix}/move_action", self._plan, callback_group=ReentrantCallbackGroup()
        )

    def _apply(self, request, response):
        scene = request.scene
        assert scene.is_diff and scene.robot_state.is_diff, "it would wipe out what the user has put there"
        if any(a.link_name not in {"", *self.links} for a in scene.robot_state.attached_collision_objects):
            return response
        for attached in scene.robot_state.attached_collision_objects:
            thing = attached.object
            if thing.operation == thing.ADD:
                self.attached[thing.id] = attached
            else:  # what is detached falls back into the world
                assert thing.id in self.attached, "move_group logs an error"
                self.world[thing.id] = self.attached.pop(thing.id).object
        response.success = True
        for thing in scene.world.collision_objects:
            if thing.operation == thing.ADD:
                self.world[thing.id] = thing
                response.success &= bool(thing.primitives)
            else:
                response.success &= self.world.pop(thing.id, None) is not None
        return response

    def _poses(self, request, response):
        response.error_code.val = SUCCESS if set(request.fk_link_names) <= self.links else INVALID_LINK_NAME
        return response

    def _validity(self, request, response):
        if self.touches(self._positions(request.robot_state)):
            response.contacts = [self._contact(contact_body_1="wall", contact_body_2="panda_hand")]
        response.valid = not response.contacts
        return response

    async def _plan(self, goal):
        """Whatever goes wrong in a plan, a wrong group too, the answer is FAILURE."""
        assert goal.request.planning_options.plan_only, "MoveIt must not move the arm past the guard"
        request = goal.request.request
        self.goals.append(request)
        self.scenes.append((dict(self.world), dict(self.attached)))
        if self.thinking is not None:
            await self.thinking
        result, start = self._action.Result(), self._positions(request.start_state)
        [constraints] = request.goal_constraints
        if constraints.joint_constraints:
            by_name = {joint.joint_name: joint.position for joint in constraints.joint_constraints}
            end = np.array([by_name[name] for name in self._kinematics.names])
            end = None if self.refuses_joint_goals and (end != start).any() else end
        else:
            [position], [orientation] = constraints.position_constraints, constraints.orientation_constraints
            [pose] = position.constraint_region.primitive_poses
            assert position.link_name == orientation.link_name == self._kinematics.tool_link
            pose.orientation = orientation.orientation
            end = self._kinematics.solve(from_pose(from_message(Pose, pose)), start)
        is_set_up = request.group_name == "manipulator" and self.has_accelerations
        found = is_set_up and end is not None and not self.touches(start) and not self.touches(end)
        result.error_code.val = self.code if found else FAILURE
        if result.error_code.val == SUCCESS:
            phase = np.linspace(0, 1, 11)
            path = start + np.outer(phase**2 * (3 - 2 * phase), end - start)
            result.planned_trajectory.joint_trajectory = self._trajectory(self.bend(path))
        goal.succeed() if result.error_code.val == SUCCESS else goal.abort()
        return result

    def _line(self, request, response):
        """A part of the way is a success too."""
        if request.group_name != "manipulator":
            response.error_code.val = INVALID_GROUP_NAME
            return response
        assert request.link_name in self.links, "move_group crashes"
        assert request.avoid_collisions
        response.error_code.val = SUCCESS
        if request.header.frame_id == request.link_name:  # from the link's own pose
            response.fraction = 1.0
            response.solution.joint_trajectory = self._trajectory([self._kinematics.home])
            return response
        self.lines.append(request)
        self.scenes.append((dict(self.world), dict(self.attached)))
        start, [end] = self._positions(request.start_state), request.waypoints
        path = self._kinematics.line(start, from_pose(from_message(Pose, end)))
        response.fraction = 0.0 if path is None else self.fraction
        if path is not None:
            kept = path[: max(round(len(path) * self.fraction), 1)]
            response.solution.joint_trajectory = self._trajectory(self.bend(kept))
        return response

    def _positions(self, robot_state):
        state = robot_state.joint_state
        return np.array([state.position[list(state.name).index(name)] for name in self._kinematics.names])

    def _trajectory(self, path):
        """In the group's own order of joints."""
        points = [
            JointTrajectoryPoint(positions=q[::-1].tolist(), time_from_start=Duration(seconds=at_s).to_msg())
            for at_s, q in zip(np.linspace(0, self.duration_s, len(path)), path, strict=True)
        ]
        return JointTrajectory(joint_names=self._kinematics.names[::-1], points=points)
