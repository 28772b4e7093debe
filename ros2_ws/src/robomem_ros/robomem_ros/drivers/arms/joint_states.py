"""Merges joint states as drivers send them: in any order, split over messages or topics, with any QoS."""

import math
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState

from robomem_ros.conversions.records import from_time
from robomem_ros.names import RELIABLE
from robomem_ros.nodes.base import StackNode

if TYPE_CHECKING:  # the camera node needs nothing else of the executor's
    from robomem.execution.joint_monitor import JointMonitor


class JointStates:
    """Subscribes to the joint states, and calls back with all joints at each of the arm's messages.

    The callback gets the stamp, and the positions in the URDF's names and units. A `monitor` sees every
    message first.
    """

    def __init__(
        self,
        node: StackNode,
        callback: Callable[[int, dict[str, float]], None],
        monitor: "JointMonitor | None" = None,
    ) -> None:
        self._robot = robot = node.config.robot
        self._callback, self._monitor = callback, monitor
        self._real = node.config.simulation is None  # a world speaks in the URDF's terms, on one topic
        self._positions: dict[str, float] = {}
        self._heard_s = dict.fromkeys((*robot.joints, robot.gripper.joint), -math.inf)
        topics = {robot.joint_states_topic: (*robot.joints, robot.gripper.joint)}
        if self._real and robot.gripper.joint_states_topic not in (None, robot.joint_states_topic):
            topics = {
                robot.joint_states_topic: robot.joints,
                str(robot.gripper.joint_states_topic): (robot.gripper.joint,),
            }
        # Best effort hears either kind of publisher, but a stepped world would wait on a lost message.
        qos = RELIABLE if node.config.stepped else qos_profile_sensor_data
        self._gripper_names: set[str] = set()  # all that the gripper's own topic has given
        for topic, joints in topics.items():
            node.create_subscription(JointState, node.driver_topic(topic), partial(self._on, joints), qos)

    @property
    def names(self) -> list[str]:
        """The names of all joints for which a position has come."""
        return list(self._positions)

    def silent(self) -> list[str]:
        """Return the joints for which no position has come within `robot.stale_after_s`."""
        oldest_s = time.monotonic() - self._robot.stale_after_s
        return [name for name, heard_s in self._heard_s.items() if heard_s < oldest_s]

    def _on(self, joints_in_order: Sequence[str], message: JointState) -> None:
        names = joints_in_order if self._real and self._robot.joint_states_by_order else message.name
        news = dict(zip(names, message.position, strict=False))
        gripper, stamp_ns = self._robot.gripper, from_time(message.header.stamp)
        if self._robot.joints[0] in news and math.isnan(news.get(gripper.joint, 0.0)):
            del news[gripper.joint]  # ros2_control lists a joint that it cannot read, and another driver may
        if gripper.joint not in joints_in_order:  # a merged topic has the fingers late, or makes them up
            news = {name: news[name] for name in news.keys() - self._gripper_names - {gripper.joint}}
        elif len(joints_in_order) == 1:
            self._gripper_names |= news.keys() - set(self._robot.joints)
        if self._real and gripper.joint in news:
            news[gripper.joint] /= gripper.driver_scale
        if self._monitor:
            self._monitor.add(stamp_ns, news)
        news = {name: value for name, value in news.items() if math.isfinite(value)}
        self._positions |= news
        self._heard_s.update(dict.fromkeys(self._heard_s.keys() & news, time.monotonic()))
        if self._robot.joints[0] in news and not self.silent():
            self._callback(stamp_ns, dict(self._positions))
