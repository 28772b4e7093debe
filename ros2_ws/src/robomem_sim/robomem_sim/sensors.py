"""Publishes a world's clock, joints and cameras as a real robot's drivers do."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from geometry_msgs.msg import Pose, PoseStamped
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, JointState
from std_msgs.msg import Header

from robomem.errors import RobomemError
from robomem.robot.transforms import to_pose
from robomem_ros.conversions.images import to_image
from robomem_ros.conversions.records import to_message, to_time
from robomem_ros.names import RELIABLE
from robomem_ros.nodes.base import StackNode
from robomem_sim.world import RenderedView

_RIVAL_LATER_NS = 10_000_000  # it has a timer of its own


class Sensors:
    def __init__(self, node: StackNode) -> None:
        def publisher(kind: Any, topic: str | None) -> Any:
            return node.create_publisher(kind, node.driver_topic(topic), RELIABLE) if topic else None

        self._clock = node.create_publisher(Clock, "/clock", RELIABLE)
        self._joints = publisher(JointState, node.config.robot.joint_states_topic)
        self._new_rival = partial(publisher, JointState, node.config.robot.joint_states_topic)
        self._rival: Any = None
        self._cameras = {
            camera.name: (
                publisher(CameraInfo, camera.info_topic),
                publisher(PoseStamped, camera.pose_topic),
                publisher(Image, camera.color_topic),
                publisher(Image, camera.depth_topic),
            )
            for camera in node.config.cameras
        }

    def publish_joints(self, stamp_ns: int, joints: Mapping[str, float]) -> None:
        self._clock.publish(Clock(clock=to_time(stamp_ns)))
        self._joints.publish(_joint_state(stamp_ns, joints))

    def publish_rival_joints(self, stamp_ns: int, joints: Mapping[str, float]) -> None:
        """Publish joints on the same topic from a second publisher, which exists from the first call on."""
        self._rival = self._rival or self._new_rival()
        self._rival.publish(_joint_state(stamp_ns + _RIVAL_LATER_NS, joints))

    def publish_views(self, stamp_ns: int, views: Sequence[RenderedView]) -> None:
        stamp, by_name = to_time(stamp_ns), {view.camera: view for view in views}
        for name, (info, pose, color, depth) in self._cameras.items():
            if name not in by_name:
                raise RobomemError(f"this world has no camera '{name}'; choose from {', '.join(by_name)}")
            view, header = by_name[name], Header(stamp=stamp, frame_id=f"{name}_optical")
            (fx, fy, cx, cy), (height, width) = map(float, view.intrinsics), view.depth_mm.shape
            k = [fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0]
            info.publish(CameraInfo(header=header, height=height, width=width, k=k))
            if pose:
                placed = to_message(Pose, to_pose(view.camera_to_base))
                pose.publish(PoseStamped(header=Header(stamp=stamp, frame_id="base"), pose=placed))
            color.publish(to_image(view.rgb, "rgb8", header))
            if depth:
                depth.publish(to_image(view.depth_mm, "16UC1", header))


def _joint_state(stamp_ns: int, joints: Mapping[str, float]) -> JointState:
    return JointState(
        header=Header(stamp=to_time(stamp_ns)), name=list(joints), position=list(joints.values())
    )
