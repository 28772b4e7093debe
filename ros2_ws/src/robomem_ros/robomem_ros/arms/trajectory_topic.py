"""An arm and a gripper that take JointTrajectory messages on topics."""

import threading
import time

from builtin_interfaces.msg import Duration
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import Header
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from robomem.execution import JointReading, Trajectory
from robomem.records import SECOND_NS
from robomem_ros.convert import from_time, to_time
from robomem_ros.names import RELIABLE
from robomem_ros.nodes.base import StackNode

_WAIT_S = 0.02


class TrajectoryTopicDriver:
    def __init__(self, node: StackNode) -> None:
        self._robot = robot = node.config.robot
        self._positions: dict[str, float] = {}
        self._reading: JointReading | None = None
        self._heard_s = 0.0
        self._news = threading.Event()
        self._arm = node.create_publisher(
            JointTrajectory, node.driver_topic(robot.trajectory_topic), RELIABLE
        )
        self._gripper = node.create_publisher(
            JointTrajectory, node.driver_topic(robot.gripper.trajectory_topic), RELIABLE
        )
        # Best effort hears either kind of publisher, but a stepped world would wait on a lost message.
        qos = RELIABLE if node.config.stepped else qos_profile_sensor_data
        node.create_subscription(
            JointState, node.driver_topic(robot.joint_states_topic), self._on_joints, qos
        )

    def read(self) -> JointReading | None:
        listening = self._arm.get_subscription_count() and self._gripper.get_subscription_count()
        fresh = time.monotonic() - self._heard_s < self._robot.stale_after_s
        return self._reading if listening and fresh else None

    def wait(self) -> None:
        self._news.wait(_WAIT_S)
        self._news.clear()

    def move(self, segment: Trajectory, start_ns: int) -> None:
        points = [
            _point(q, at_s) for q, at_s in zip(segment.positions.tolist(), segment.times_s, strict=True)
        ]
        header = Header(stamp=to_time(start_ns))
        self._arm.publish(JointTrajectory(header=header, joint_names=self._robot.joints, points=points))

    def grip(self, position: float, duration_s: float) -> None:
        points = [_point([position], duration_s)]
        self._gripper.publish(JointTrajectory(joint_names=[self._robot.gripper.joint], points=points))

    def _on_joints(self, message: JointState) -> None:
        """Joints come in any order, and the gripper's perhaps in messages of their own."""
        self._positions.update(zip(message.name, message.position, strict=False))
        complete = all(name in self._positions for name in (*self._robot.joints, self._robot.gripper.joint))
        if complete and self._robot.joints[0] in message.name:
            self._reading = JointReading(from_time(message.header.stamp), dict(self._positions))
            self._heard_s = time.monotonic()
            self._news.set()


def _point(positions: list[float], at_s: float) -> JointTrajectoryPoint:
    seconds, nanoseconds = divmod(round(at_s * SECOND_NS), SECOND_NS)
    return JointTrajectoryPoint(
        positions=positions, time_from_start=Duration(sec=seconds, nanosec=nanoseconds)
    )
