"""`doctor` names what keeps Fast DDS's shared memory from carrying a driver's images."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from bench_top import real_panda
from camera_server import COLOR, INFO, realsense
from robomem_ros.doctor import examine
from robomem_ros.launching.network import PROFILE_VARIABLE
from stack import Command

pytestmark = pytest.mark.graph

DRIVER_AT_720P = f"""
import array, time, rclpy
from sensor_msgs.msg import CameraInfo, Image
rclpy.init(args=["--ros-args", "--disable-external-lib-logs"])
node = rclpy.create_node("camera")
images, infos = node.create_publisher(Image, "{COLOR}", 1), node.create_publisher(CameraInfo, "{INFO}", 1)
image = Image(width=1280, height=720, encoding="rgb8", data=array.array("B", bytes(1280 * 720 * 3)))
print("publishing")
while True:
    images.publish(image)
    infos.publish(CameraInfo(width=1280, height=720))
    time.sleep(0.1)
"""


@pytest.fixture
def driver(ros, tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", str(ros.domain))
    environment = {name: value for name, value in os.environ.items() if name != PROFILE_VARIABLE}
    words = (sys.executable, "-c", DRIVER_AT_720P)
    return lambda **variables: Command(tmp_path, ros.domain, *words, environment=environment | variables)


def assert_doctor_says(words, folder):
    """Ask about the colour topic, for longer each time: a busy machine hears late."""
    config = real_panda({}).but(cameras=(realsense(),))
    for wait_s in (0.8, 4, 20):
        findings = examine(config, folder, "/robomem", wait_s)[1]
        (said,) = (finding.message for finding in findings if finding.subject == "front color_topic")
        if words in said:
            return
    raise AssertionError(said)


def test_a_segment_smaller_than_an_image_is_named_and_the_profile_mends_it(driver, tmp_path):
    with driver() as stock:
        stock.wait_for("publishing")
        assert_doctor_says("2.8 MB and the driver's shared memory only 0.5 MB", tmp_path)
    profile = subprocess.check_output(["robomem", "dds-profile"], text=True).strip()
    with driver(**{PROFILE_VARIABLE: profile}) as mended:
        mended.wait_for("publishing")
        assert_doctor_says("comes, reliably", tmp_path)


@pytest.mark.heavy
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_driver_of_another_user_is_named(driver, tmp_path):
    with driver() as stock:
        stock.wait_for("publishing")
        for descriptor in Path(f"/proc/{stock.process.pid}/fd").iterdir():
            if segment := re.fullmatch(r"(/dev/shm/fastrtps_[0-9a-f]{16})_el", str(descriptor.readlink())):
                os.chown(segment[1], 1234, -1)
        assert_doctor_says("runs as user 1234 and robomem as 0", tmp_path)
