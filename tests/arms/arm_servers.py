"""Test servers for an arm's driver: ros2_control's controllers and Franka's gripper, with their quirks."""

import time
from functools import partial

import numpy as np
from rcl_interfaces.srv import GetParameters
from rclpy.action import ActionServer, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from rclpy.task import Future
from sensor_msgs.msg import JointState
from std_msgs.msg import Header
from trajectory_msgs.msg import JointTrajectory

from robomem_ros.conversions.records import to_time
from robomem_sim.controller import Controller
from upstream import imported

_FINGERS_M_S = 0.3
_FRANKA_EPSILON_M = 0.005


class Leftover(Node):
    """A second publisher of joint states, with no stamps."""

    def __init__(self, topic, positions):
        super().__init__("joint_state_publisher")
        state = JointState(name=list(positions), position=list(positions.values()))
        publisher = self.create_publisher(JointState, topic, 10)
        self.create_timer(0.1, lambda: publisher.publish(state))


class ArmServer(Node):
    """Serves what a robot's config names. The arm has no physics, and the fingers stop at `object_m`."""

    def __init__(self, robot):
        super().__init__("arm_server")
        self.robot, self.gripper = robot, robot.gripper
        self.q = dict(zip(robot.joints, robot.home, strict=True))
        self.width_m = self._wanted_m = self.gripper.open_width_m
        self.object_m, self.widest_m = 0.0, self.gripper.open_width_m
        self.pace = 1.0  # a UR's speed slider
        self.parameters = {"interpolate_from_desired_state": True}  # ros2_control's default is False
        self.mode = "sound"  # or silent, frozen, refusing, giving up
        self.trajectories, self.refused, self.grips = [], [], []
        self._controller, self._played_s, self._ticked_s = Controller(self.q), 0.0, time.monotonic()
        self._stamp_ns = time.time_ns()
        self._arm_goal = self._gripper_goal = None
        self._states, self._finger_states = (
            self.create_publisher(JointState, topic or robot.joint_states_topic, qos_profile_sensor_data)
            for topic in (None, self.gripper.joint_states_topic)
        )
        self._serve_arm()
        self._serve_gripper()
        self.create_timer(0.02, self._tick)

    def _serve_arm(self):
        robot = self.robot
        if name := robot.trajectory_action or robot.trajectory_topic:
            self.create_service(GetParameters, f"{name.rpartition('/')[0]}/get_parameters", self._tell)
        if robot.trajectory_action:
            self._follow = imported("control_msgs.action").FollowJointTrajectory
            self._action(
                self._follow,
                robot.trajectory_action,
                self._execute_trajectory,
                lambda goal: GoalResponse.ACCEPT if self.take(goal.trajectory) else GoalResponse.REJECT,
            )
        elif robot.target_topic:
            self.create_subscription(JointState, robot.target_topic, self._go_to, qos_profile_sensor_data)
        else:
            self.create_subscription(JointTrajectory, robot.trajectory_topic, self.take, 10)

    def _tell(self, request, response):
        response.values = [
            Parameter(n, value=self.parameters.get(n)).get_parameter_value() for n in request.names
        ]
        return response

    def _serve_gripper(self):
        gripper = self.gripper
        if gripper.action:
            actions, kind = imported("control_msgs.action"), gripper.action_type
            action = actions.ParallelGripperCommand if "parallel" in kind else actions.GripperCommand
            execute = self._execute_franka if kind == "franka" else self._execute_grip
            self._action(action, gripper.action, partial(execute, action), lambda _: GoalResponse.ACCEPT)
        elif gripper.target_topic:
            self.create_subscription(
                JointState, gripper.target_topic, lambda m: self.grip(m.position[0]), qos_profile_sensor_data
            )
        else:
            self.create_subscription(
                JointTrajectory, gripper.trajectory_topic, lambda m: self.grip(m.points[-1].positions[0]), 10
            )

    def _action(self, kind, name, execute, admit):
        async def run(goal):
            return await execute(goal)

        group = ReentrantCallbackGroup()
        ActionServer(self, kind, name, run, goal_callback=admit, callback_group=group, result_timeout=2)

    def take(self, trajectory):
        sound = self.mode != "refusing" and not any(trajectory.points[-1].velocities)
        taken = sound and self._controller.accept(trajectory, self._played_s, 0)
        (self.trajectories if taken else self.refused).append(trajectory)
        return taken

    def grip(self, position):
        self.grips.append(position)
        self._wanted_m = self.gripper.width_at(position / self.gripper.driver_scale)

    def _go_to(self, target):
        self._controller = Controller(dict(zip(self.robot.joints, target.position, strict=True)))

    async def _execute_trajectory(self, goal):
        if self._arm_goal:
            self._arm_goal.set_result("Current goal cancelled due to new incoming action.")
        self._arm_goal = ended = Future(executor=self.executor)
        if not (complaint := await ended):
            goal.succeed()
            return self._follow.Result()
        goal.abort()
        return self._follow.Result(error_code=-4, error_string=complaint)

    async def _fingers_stop(self):
        if self._gripper_goal:
            self._gripper_goal.set_result(None)
        self._gripper_goal = stopped = Future(executor=self.executor)
        await stopped

    async def _execute_grip(self, action, goal):
        """Unless `allow_stalling` is set, fingers that meet something abort the goal."""
        self.grip(float(np.ravel(goal.request.command.position)[0]))
        await self._fingers_stop()
        reached = abs(self.width_m - self._wanted_m) < 0.001
        goal.succeed() if reached else goal.abort()
        return action.Result(reached_goal=reached, stalled=not reached and self.mode != "giving up")

    async def _execute_franka(self, action, goal):
        """It takes half the width and answers with the whole. To narrow is to grasp, as far as it goes."""
        assert not self._gripper_goal, "libfranka runs one command at a time"
        target_m = 2 * goal.request.command.position
        self.grips.append(goal.request.command.position)
        if target_m > self.widest_m:
            goal.abort()
            return action.Result()
        self._wanted_m = target_m if target_m >= self.width_m else 0.0
        await self._fingers_stop()
        reached = abs(self.width_m - target_m) < _FRANKA_EPSILON_M
        goal.succeed() if reached else goal.abort()
        return action.Result(position=self.width_m, reached_goal=reached)

    def _tick(self):
        now_s = time.monotonic()
        elapsed_s, self._ticked_s = now_s - self._ticked_s, now_s
        self._played_s += elapsed_s * self.pace
        stop_m = min(max(self._wanted_m, self.object_m), self.widest_m)
        self.width_m += float(np.clip(stop_m - self.width_m, *np.array([-1, 1]) * _FINGERS_M_S * elapsed_s))
        self.q = self._controller.at(self._played_s)
        self._end_goals(fingers_still=abs(stop_m - self.width_m) < 1e-9)
        if self.mode != "frozen":
            self._stamp_ns = time.time_ns()
        if self.mode != "silent":
            self._publish()

    def _end_goals(self, *, fingers_still):
        if self._gripper_goal and fingers_still:
            self._gripper_goal.set_result(None)
            self._gripper_goal = None
        if self._arm_goal and (self.mode == "giving up" or self._played_s >= self._controller.end_s):
            self._arm_goal.set_result("path tolerance violated" * (self.mode == "giving up"))
            self._arm_goal = None

    def _publish(self):
        """The arm's joints in another order than the URDF's, and the fingers in a message of their own."""
        header, by_order = Header(stamp=to_time(self._stamp_ns)), self.robot.joint_states_by_order
        names = self.robot.joints if by_order else self.robot.joints[::-1]
        finger = self.gripper.position_for(self.width_m) * self.gripper.driver_scale
        self._finger_states.publish(
            JointState(header=header, name=["hand" if by_order else self.gripper.joint], position=[finger])
        )
        self._states.publish(
            JointState(
                header=header, name=["arm"] if by_order else names, position=[self.q[n] for n in names]
            )
        )
