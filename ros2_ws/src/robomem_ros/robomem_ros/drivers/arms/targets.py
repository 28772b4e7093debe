"""Commands a driver that has no trajectory controller, and goes to the last JointState that it was sent."""

import time
from collections.abc import Sequence

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import Header

from robomem.execution import Trajectory
from robomem.execution.trajectory import hold
from robomem_ros.names import RELIABLE
from robomem_ros.nodes.base import StackNode

_PERIOD_S = 0.01
_LATE_S = 0.15  # after a longer stall the next target would be a leap


class TargetTopic:
    """Streams a trajectory as position targets, one every 10 ms."""

    def __init__(self, node: StackNode, topic: str, joints: Sequence[str]) -> None:
        self.name = node.driver_topic(topic)
        self._joints = joints
        self._clock = node.get_clock()
        self._publisher = node.create_publisher(JointState, self.name, RELIABLE)
        self._motion: tuple[Trajectory, float] | None = None  # with its start on the steady clock
        self._sent: tuple[Trajectory, float] | None = None  # the last motion that was sent to its end
        self._ticked_s = 0.0
        node.create_timer(_PERIOD_S, self._send)

    @property
    def ready(self) -> bool:
        return bool(self._publisher.get_subscription_count())

    def move(self, segment: Trajectory, start_ns: int) -> None:
        self._motion = (segment, time.monotonic())

    def grip(self, position: float, duration_s: float) -> None:
        """Send the position for the whole duration, as such drivers listen with best effort."""
        self._motion = (hold(np.array([position]), duration_s), time.monotonic())

    def _send(self) -> None:
        if (motion := self._motion) is None or motion is self._sent:
            return
        (segment, start_s), now_s = motion, time.monotonic()
        gap_s, elapsed_s, self._ticked_s = now_s - max(self._ticked_s, start_s), now_s - start_s, now_s
        if gap_s > _LATE_S and np.ptp(segment.positions, axis=0).any():
            self._sent = motion
            return
        position = segment.at(np.array([elapsed_s]))[0].tolist()
        header = Header(stamp=self._clock.now().to_msg())
        self._publisher.publish(JointState(header=header, name=self._joints, position=position))
        if elapsed_s >= segment.duration_s:
            self._sent = motion
