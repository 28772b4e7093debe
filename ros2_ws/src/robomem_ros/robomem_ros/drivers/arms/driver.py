"""Connects the executor to an arm's ROS driver."""

import math
import threading
import time
from concurrent.futures import Future

from robomem.execution import JointReading, SkillFaultError, Trajectory
from robomem.execution.joint_monitor import JointMonitor
from robomem.records import SkillError
from robomem.robot.kinematics import Kinematics
from robomem_ros.drivers.arms.channel import ArmChannel, GripperChannel
from robomem_ros.drivers.arms.grippers import GRIPPERS
from robomem_ros.drivers.arms.joint_states import JointStates
from robomem_ros.drivers.arms.targets import TargetTopic
from robomem_ros.drivers.arms.trajectories import TrajectoryAction, TrajectoryTopic
from robomem_ros.names import world_topics
from robomem_ros.nodes.base import StackNode

_WAIT_S = 0.02
_RESEND_S = 1.0


class RosDriver:
    """The executor's `Driver` over ROS: it reads joint states, and sends commands as the config says."""

    def __init__(self, node: StackNode) -> None:
        self._config = config = node.config
        self._arm, self._gripper = arm_channel(node), gripper_channel(node)
        self._gripper_scale = 1.0 if config.simulation else config.robot.gripper.driver_scale
        # The executor looks at some readings only, and at none between skills.
        self._monitor = JointMonitor(config.robot, Kinematics(config.robot), stepped=config.stepped)
        self._joint_states = JointStates(node, self._on_joints, self._monitor)
        self._reading: JointReading | None = None
        self._advanced_s = -math.inf
        self._sent: tuple[float, Trajectory, int] | None = None  # when, the segment, and its start
        self._news = threading.Event()
        self._commands: dict[str, Future[None] | None] = {}  # the arm's newest and the gripper's

    def read(self) -> JointReading:
        reading = self._reading  # taken first, so that the monitor has seen it
        if fault := self._monitor.fault:
            raise SkillFaultError(SkillError.SAFETY_VIOLATION, fault)
        if fault := self.joint_states_fault() or self._missing_controller():
            raise SkillFaultError(SkillError.STALE_DATA, fault)
        return reading or self.read()  # the very first has come meanwhile

    def joint_states_fault(self) -> str:
        """Return why the joint states are stale, or "" if they are fresh."""
        robot = self._config.robot
        if silent := self._joint_states.silent():
            topic = robot.gripper.joint_states_topic if silent == [robot.gripper.joint] else None
            return f"no joint states for {silent[0]} on {topic or robot.joint_states_topic}"
        if time.monotonic() - self._advanced_s > robot.stale_after_s:
            return f"the stamps on {robot.joint_states_topic} do not advance"
        return ""

    def wait(self) -> None:
        self._news.wait(_WAIT_S)
        self._news.clear()
        # A stepped world that has missed a segment would wait for it for ever, and the arm for the world.
        if self._config.stepped and self._sent and time.monotonic() - self._sent[0] > _RESEND_S:
            self.move(*self._sent[1:])
        for part, command in list(self._commands.items()):
            if command and command.done():
                del self._commands[part]
                command.result()

    def move(self, segment: Trajectory, start_ns: int) -> None:
        self._sent = (time.monotonic(), segment, start_ns)
        self._commands["arm"] = self._arm.move(segment, start_ns)

    def grip(self, position: float, duration_s: float) -> Future[None] | None:
        self._commands["gripper"] = self._gripper.grip(position * self._gripper_scale, duration_s)
        return self._commands["gripper"]

    def _missing_controller(self) -> str:
        deaf = [channel.name for channel in (self._arm, self._gripper) if not channel.ready]
        return f"no controller listens on {deaf[0]}" if deaf else ""

    def _on_joints(self, stamp_ns: int, positions: dict[str, float]) -> None:
        advanced = stamp_ns != (self._reading.stamp_ns if self._reading else 0)
        self._reading = JointReading(stamp_ns, positions)
        if advanced or self._config.stepped:  # a stepped world repeats itself while it waits
            self._advanced_s = time.monotonic()
        self._news.set()


def arm_channel(node: StackNode) -> ArmChannel:
    """Create the channel that the config names for the arm."""
    robot = node.config.robot
    if node.config.simulation:
        return TrajectoryTopic(node, world_topics(robot)[0], robot.joints)
    if robot.trajectory_action:
        return TrajectoryAction(node, robot.trajectory_action, robot.joints)
    if robot.target_topic:
        return TargetTopic(node, robot.target_topic, robot.joints)
    return TrajectoryTopic(node, str(robot.trajectory_topic), robot.joints)


def gripper_channel(node: StackNode) -> GripperChannel:
    """Create the channel that the config names for the gripper."""
    gripper = node.config.robot.gripper
    if node.config.simulation:
        return TrajectoryTopic(node, world_topics(node.config.robot)[1], [gripper.joint])
    if gripper.action:
        return GRIPPERS[str(gripper.action_type)](node, gripper)
    if gripper.target_topic:
        return TargetTopic(node, gripper.target_topic, [gripper.joint])
    return TrajectoryTopic(node, str(gripper.trajectory_topic), [gripper.joint])
