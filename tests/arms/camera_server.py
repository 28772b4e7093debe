"""A test server for a camera's driver. It shows one picture of the simulated table, as a RealSense would."""

import time
from collections import deque
from functools import cache

import cv2
import numpy as np
from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from rclpy.qos import QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

from rig import panda
from robomem.config import CameraConfig
from robomem.robot.transforms import to_pose
from robomem_ros.conversions.images import to_image
from robomem_ros.conversions.records import to_time
from robomem_ros.names import LATCHED
from robomem_sim.scenario import load_scenario
from robomem_sim.world import RobotSpec
from robomem_sim.worlds.mujoco import MujocoWorld
from upstream import imported

COLOR, INFO = "/camera/camera/color/image_raw", "/camera/camera/color/camera_info"
DEPTH = "/camera/camera/aligned_depth_to_color/image_raw"
OPTICAL = "camera_color_optical_frame"


@cache
def views():
    world = MujocoWorld(load_scenario("revise", 0), RobotSpec.of(panda().robot))
    try:
        return world.render()
    finally:
        world.close()


def realsense(**changes):
    pose = to_pose(views()[0].camera_to_base)
    camera = CameraConfig(name="front", color_topic=COLOR, depth_topic=DEPTH, info_topic=INFO, pose=pose)
    return camera.but(**{"max_skew_s": 0.5, **changes})  # a busy machine stalls a test server


class CameraServer(Node):
    def __init__(
        self, *, reliable=True, jpeg=False, latched_info=False, depth_frame=OPTICAL, depth_size=None, lag=0
    ):
        """`lag`: depth comes that many images late, and is stamped a little off."""
        super().__init__("camera")
        self._view = view = views()[0]
        self._jpeg, self._depth_frame, self._lag, self._latched = jpeg, depth_frame, lag, latched_info
        self._depth = cv2.resize(view.depth_mm, depth_size or (320, 240), interpolation=cv2.INTER_NEAREST)
        self._stamps = deque(maxlen=lag + 1)
        qos = QoSProfile(depth=10) if reliable else qos_profile_sensor_data
        self._colors = self.create_publisher(CompressedImage if jpeg else Image, COLOR, qos)
        self._depths = self.create_publisher(Image, DEPTH, qos)
        self._infos = self.create_publisher(CameraInfo, INFO, LATCHED if latched_info else qos)
        fx, fy, cx, cy = map(float, view.intrinsics)
        self._info = CameraInfo(width=320, height=240, k=[fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0])
        self._infos.publish(self._info)
        self.create_timer(0.1, self._publish)

    def broadcast_pose(self, base="panda_link0"):
        pose, placed = to_pose(self._view.camera_to_base), TransformStamped(child_frame_id=OPTICAL)
        placed.header.frame_id, at, turn = base, placed.transform.translation, placed.transform.rotation
        (at.x, at.y, at.z), (turn.x, turn.y, turn.z, turn.w) = pose.position, pose.orientation
        self._broadcaster = imported("tf2_ros").StaticTransformBroadcaster(self)
        self._broadcaster.sendTransform(placed)

    def _publish(self):
        self._stamps.append(time.time_ns())
        header = Header(stamp=to_time(self._stamps[-1]), frame_id=OPTICAL)
        if self._jpeg:
            data = cv2.imencode(".jpg", self._view.rgb[..., ::-1])[1].tobytes()
            self._colors.publish(CompressedImage(header=header, format="jpeg", data=data))
        else:
            self._colors.publish(to_image(np.ascontiguousarray(self._view.rgb[..., ::-1]), "bgr8", header))
        stamp = to_time(self._stamps[0] + self._lag * 5_000_000)
        self._depths.publish(to_image(self._depth, "16UC1", Header(stamp=stamp, frame_id=self._depth_frame)))
        if not self._latched:
            self._infos.publish(self._info)
