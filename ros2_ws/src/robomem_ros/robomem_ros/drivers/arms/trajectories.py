"""Commands a joint trajectory controller, on its topic or through FollowJointTrajectory."""

from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any

import numpy as np
from action_msgs.msg import GoalStatus
from builtin_interfaces.msg import Duration
from std_msgs.msg import Header
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from robomem.execution import Trajectory
from robomem.records import SECOND_NS
from robomem_ros.conversions.records import to_time
from robomem_ros.drivers.actions import DriverAction
from robomem_ros.names import RELIABLE
from robomem_ros.nodes.base import StackNode
from robomem_ros.packages import require

_BLEND_S = 0.15


class TrajectoryTopic:
    def __init__(self, node: StackNode, topic: str, joints: Sequence[str]) -> None:
        self.name = node.driver_topic(topic)
        self._joints = joints
        self._simulated = node.config.simulation is not None
        self._publisher = node.create_publisher(JointTrajectory, self.name, RELIABLE)

    @property
    def ready(self) -> bool:
        return bool(self._publisher.get_subscription_count())

    def move(self, segment: Trajectory, start_ns: int) -> None:
        if self._simulated:  # a world's time is its stamps', and may run on before it reads this
            points = list(map(_point, segment.times_s, segment.positions.tolist()))
            header = Header(stamp=to_time(start_ns))
            self._publisher.publish(JointTrajectory(header=header, joint_names=self._joints, points=points))
        else:
            self._publisher.publish(_for_controller(self._joints, segment))

    def grip(self, position: float, duration_s: float) -> None:
        points = [_point(duration_s, [position])]
        self._publisher.publish(JointTrajectory(joint_names=self._joints, points=points))


class TrajectoryAction(DriverAction):
    def __init__(self, node: StackNode, name: str, joints: Sequence[str]) -> None:
        self._kind = require("control_msgs.action", "robot.trajectory_action").FollowJointTrajectory
        self._joints = joints
        super().__init__(node, self._kind, name)

    def move(self, segment: Trajectory, start_ns: int) -> Future[None]:
        return self.command(self._kind.Goal(trajectory=_for_controller(self._joints, segment)), self._fault)

    def _fault(self, outcome: Any) -> str:
        """Return why the goal failed, or "". Code 0 is success, but an abort with no reason has it too."""
        if outcome.status == GoalStatus.STATUS_SUCCEEDED and not outcome.result.error_code:
            return ""
        return f"gave up (code {outcome.result.error_code}) {outcome.result.error_string}".strip()


def _for_controller(joints: Sequence[str], segment: Trajectory) -> JointTrajectory:
    """Convert a segment to the message that a real trajectory controller takes.

    It has no stamp, so that clocks need not agree. The first point leaves the controller time to blend in
    from where the arm is. The last velocity is zero, as the controller refuses any other.
    """
    velocities = np.gradient(segment.positions, segment.times_s, axis=0)
    velocities[-1] = 0.0
    first = min(int(segment.times_s.searchsorted(_BLEND_S - 1e-6)), len(segment.times_s) - 1)
    rows = (np.maximum(segment.times_s, _BLEND_S), segment.positions, velocities)
    return JointTrajectory(
        joint_names=joints, points=list(map(_point, *(row[first:].tolist() for row in rows)))
    )


def _point(at_s: float, positions: list[float], velocities: Sequence[float] = ()) -> JointTrajectoryPoint:
    seconds, nanoseconds = divmod(round(at_s * SECOND_NS), SECOND_NS)
    return JointTrajectoryPoint(
        positions=positions, velocities=velocities, time_from_start=Duration(sec=seconds, nanosec=nanoseconds)
    )
