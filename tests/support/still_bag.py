"""Writes frames as the bag of one fixed camera, beside an arm that stands still at home."""

import numpy as np
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore

from rig import panda
from robomem.config import CameraConfig
from robomem.robot.transforms import to_pose

TYPES = get_typestore(Stores.ROS2_JAZZY)


def messages_of(frame, robot, stamp_ns):
    make = TYPES.types
    header = make["std_msgs/msg/Header"](
        make["builtin_interfaces/msg/Time"](*divmod(stamp_ns, 10**9)), "camera"
    )
    (height, width), (fx, fy, cx, cy) = frame.depth_m.shape, frame.intrinsics
    for topic, encoding, pixels in (("color", "rgb8", frame.rgb), ("depth", "32FC1", frame.depth_m)):
        data = np.ascontiguousarray(pixels).view(np.uint8).ravel()
        yield (
            topic,
            make["sensor_msgs/msg/Image"](header, height, width, encoding, 0, len(data) // height, data),
        )
    k, roi = (
        np.array([fx, 0, cx, 0, fy, cy, 0, 0, 1]),
        make["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False),
    )
    lens = ("plumb_bob", np.zeros(5), k, np.eye(3).ravel(), np.zeros(12), 0, 0, roi)
    yield "camera_info", make["sensor_msgs/msg/CameraInfo"](header, height, width, *lens)
    joints = ([*robot.joints, robot.gripper.joint], np.array([*robot.home, 0.04]), np.zeros(0), np.zeros(0))
    yield "joint_states", make["sensor_msgs/msg/JointState"](header, *joints)


def write_bag(path, frames, camera_to_base, start_ns):
    """Write ten frames a second, and return the config for reading them."""
    camera = CameraConfig(
        name="front",
        color_topic="color",
        depth_topic="depth",
        info_topic="camera_info",
        pose=to_pose(camera_to_base),
    )
    config = panda().but(cameras=(camera,), simulation=None)
    with Writer(path, version=8) as bag:
        connections = {}
        for number, frame in enumerate(frames):
            stamp_ns = start_ns + number * 10**8
            for topic, message in messages_of(frame, config.robot, stamp_ns):
                if topic not in connections:
                    connections[topic] = bag.add_connection(f"/{topic}", message.__msgtype__, typestore=TYPES)
                bag.write(connections[topic], stamp_ns, TYPES.serialize_cdr(message, message.__msgtype__))
    return config
