"""From a camera driver's topics to frames, over ROS."""

import numpy as np
import pytest

from arm_servers import ArmServer
from bench_top import real_panda
from camera_server import CameraServer, realsense, views
from robomem.robot.kinematics import Kinematics
from robomem.robot.pinhole import point_at
from robomem.robot.transforms import to_pose
from robomem_ros.drivers.cameras.feed import CameraFeed
from robomem_ros.nodes.base import StackNode
from stack import until

pytestmark = pytest.mark.graph


def first_frame(ros, camera, server):
    config, sets = real_panda().but(cameras=(camera,)), []
    node = StackNode("camera_node", config)
    feed = CameraFeed(node, config, lambda lead_image: sets.append(feed.frame_set(lead_image)[0]))
    for each in (ArmServer(config.robot), server, node):
        ros.spin(each)
    frames = until(lambda: next(filter(None, sets), None), "a frame set")
    assert [frames.joints[name] for name in config.robot.joints] == pytest.approx(config.robot.home)
    return frames.frames[0]


@pytest.mark.parametrize(
    "driver", [{}, {"reliable": False, "jpeg": True}, {"latched_info": True, "lag": 2}], ids=str
)
def test_either_qos_compressed_and_unsynchronised_streams_give_the_same_frame(ros, driver):
    frame, view = first_frame(ros, realsense(), CameraServer(**driver)), views()[0]
    assert np.abs(frame.rgb.astype(int) - view.rgb).mean() < 2
    assert np.allclose(frame.depth_m, view.depth_mm / 1000)
    assert frame.intrinsics == pytest.approx(view.intrinsics)
    assert np.allclose(frame.camera_to_base, view.camera_to_base)


def test_decimated_depth_is_brought_to_the_colour_s_size(ros):
    frame = first_frame(ros, realsense(), CameraServer(depth_size=(160, 120)))
    assert np.median(np.abs(frame.depth_m - views()[0].depth_mm / 1000)) < 0.005


def test_without_depth_points_fall_on_the_table(ros):
    frame = first_frame(ros, realsense(depth_topic=None), CameraServer())
    assert not frame.has_depth
    assert [point_at(frame, pixel)[2] for pixel in ((160, 120), (20, 220))] == pytest.approx([0, 0], abs=1e-4)


def test_a_camera_on_a_link_moves_with_the_joints(ros):
    kinematics, truth = Kinematics(real_panda().robot), views()[1].camera_to_base
    in_hand = to_pose(np.linalg.inv(kinematics.tool_pose(kinematics.home)) @ truth)
    frame = first_frame(ros, realsense(link="panda_hand_tcp", pose=in_hand), CameraServer())
    assert np.allclose(frame.camera_to_base, truth)


def test_a_pose_from_tf(ros):
    server = CameraServer()
    server.broadcast_pose()
    frame = first_frame(ros, realsense(pose=None, tf=True), server)
    assert np.allclose(frame.camera_to_base, views()[0].camera_to_base)
