"""A bag of real frames, of a table that is rearranged, through `robomem replay` and `robomem report`."""

import subprocess

import numpy as np
import pytest
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore

from labelled_frames import labelled_folders
from rig import panda
from robomem.config import CameraConfig
from robomem.memory import MemoryReader
from robomem.perception.sensing.table import pose_over_table
from robomem.recording.frame_folder import read_frame
from robomem.robot.transforms import to_pose, transform

pytestmark = pytest.mark.graph
TYPES = get_typestore(Stores.ROS2_JAZZY)
SCENES = ("learn34", "learn35", "learn41")  # a tin, a pot and a bowl, from one tripod
FRAMES_EACH = 25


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


def record(frames, folder):
    """The arm stands still at home, across the table from the camera."""
    facing_the_arm = transform((1.25, 0, 0), np.diag([-1.0, -1.0, 1.0])) @ pose_over_table(frames[0])
    camera = CameraConfig(
        name="front",
        color_topic="color",
        depth_topic="depth",
        info_topic="camera_info",
        pose=to_pose(facing_the_arm),
    )
    config = panda().but(cameras=(camera,), simulation=None)
    config.save(folder / "table.yaml")
    with Writer(folder / "bag", version=8) as bag:
        connections = {}
        for number in range(FRAMES_EACH * len(frames)):
            stamp_ns = 10**12 + number * 10**8
            for topic, message in messages_of(frames[number // FRAMES_EACH], config.robot, stamp_ns):
                if topic not in connections:
                    connections[topic] = bag.add_connection(f"/{topic}", message.__msgtype__, typestore=TYPES)
                bag.write(connections[topic], stamp_ns, TYPES.serialize_cdr(message, message.__msgtype__))


def test_the_report_has_the_things_their_moves_and_the_beliefs_that_fell(tmp_path):
    record([read_frame(folder) for folder in labelled_folders() if folder.name in SCENES], tmp_path)
    for words in ("replay bag --config table.yaml --out run", "report --db run/memory.db --out report.html"):
        subprocess.run(["robomem", *words.split()], cwd=tmp_path, check=True, timeout=200)
    with MemoryReader(tmp_path / "run/memory.db") as memory:
        first, *later = memory.events()
        tin_or_pot = {name for name in first.entity_ids if not name.startswith(("bowl", "table"))}
        assert len(first.entity_ids) == 4  # with the table
        assert {name for event in later for name in event.entity_ids} == set(first.entity_ids)
        assert any(event.action_type == "shift" for event in later)
        facts = memory.facts(include_inactive=True)
        standing = [f.proposition for f in facts if f.status == "active" and f.value == "true"]
        assert [set(p.arguments) for p in standing if p.predicate == "on" and p.object != "table"] == [
            tin_or_pot
        ]
        assert not any(p.subject.startswith("bowl") for p in standing)
    page = (tmp_path / "report.html").read_text()
    assert all(event.summary in page for event in later)
