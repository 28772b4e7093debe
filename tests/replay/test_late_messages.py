"""Bags whose streams were recorded late, or whose index was rebuilt."""

import numpy as np
import pytest
import yaml
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from rig import panda
from robomem.config import CameraConfig
from robomem.errors import RobomemError
from robomem.recording.reordering import ReorderBuffer
from robomem.recording.summary import ReplaySummary
from robomem.records import Pose
from robomem_ros.bags.reader import read_bag
from robomem_ros.bags.replay import SUMMARY_FILE
from robomem_ros.nodes.player import PlayerNode
from spinning import ros  # noqa: F401

STORE = get_typestore(Stores.ROS2_JAZZY)
FRAMES, PERIOD_NS = 50, 100_000_000
CAMERA = CameraConfig(
    name="front",
    color_topic="/color",
    depth_topic="/depth",
    info_topic="/info",
    pose=Pose(position=(0, 0, 1)),
)


def message(kind, stamp_ns, *fields):
    stamp = STORE.types["builtin_interfaces/msg/Time"](*divmod(stamp_ns, 10**9))
    return STORE.types[f"sensor_msgs/msg/{kind}"](
        STORE.types["std_msgs/msg/Header"](stamp, "optical"), *fields
    )


def messages_at(stamp_ns, number):
    """By topic. The colour is `number`, and so is the depth in millimetres beyond a metre."""
    robot = panda().robot
    joints, none = [*robot.joints, robot.gripper.joint], np.zeros(0)
    lens = (np.zeros(5), np.array([16.0, 0, 8, 0, 16, 8, 0, 0, 1]), np.eye(3).ravel(), np.zeros(12))
    region = STORE.types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False)
    depth = np.full(256, 1000 + number, np.uint16).view(np.uint8)
    return {
        "/joint_states": message("JointState", stamp_ns, joints, np.zeros(len(joints)), none, none),
        "/info": message("CameraInfo", stamp_ns, 16, 16, "plumb_bob", *lens, 0, 0, region),
        "/color": message("Image", stamp_ns, 16, 16, "rgb8", 0, 48, np.full(768, number, np.uint8)),
        "/depth": message("Image", stamp_ns, 16, 16, "16UC1", 0, 32, depth),
    }


def record(path, late_s=None, *, change=lambda topic, number, sent: sent, storage=StoragePlugin.MCAP):
    rows = []
    for number in range(FRAMES):
        stamp_ns = 10**12 + number * PERIOD_NS
        for topic, sent in messages_at(stamp_ns, number).items():
            if kept := change(topic, number, sent):
                rows.append((stamp_ns + round((late_s or {}).get(topic, 0) * 1e9), topic, kept))
    with Writer(path, version=8, storage_plugin=storage) as bag:
        kinds = {topic: sent.__msgtype__ for _, topic, sent in rows}
        connections = {
            topic: bag.add_connection(topic, kind, typestore=STORE) for topic, kind in kinds.items()
        }
        for recorded_ns, topic, sent in sorted(rows, key=lambda row: row[0]):
            bag.write(connections[topic], recorded_ns, STORE.serialize_cdr(sent, sent.__msgtype__))
    return path


@pytest.fixture
def play(ros, tmp_path, monkeypatch):  # noqa: F811
    """Plays a bag with no observer to wait for. Returns each frame's colour and depth as numbers."""
    monkeypatch.chdir(tmp_path)
    seen = []

    class Player(PlayerNode):
        def _wait_for_observer(self):
            pass

        def _publish(self, frames):
            frame = frames.frames[0]
            seen.append((frame.rgb[8, 8, 0], round(frame.depth_m[8, 8] * 1000) - 1000))
            super()._publish(frames)

    def run(bag):
        robot = panda().robot.but(joint_states_topic="/joint_states", stale_after_s=60)
        node = Player(panda().but(robot=robot, cameras=(CAMERA,), simulation=None), bag)
        try:
            node.loops[-1]()
        finally:
            node.destroy_node()
        return seen

    return run


@pytest.mark.graph
@pytest.mark.parametrize(
    "late_s",
    [{"/depth": 0.7}, {"/depth": 2}, {"/color": 2}, {"/joint_states": 2}, {"/color": 1.9, "/depth": 2}],
    ids=str,
)
def test_streams_are_paired_by_stamp_up_to_two_seconds_late(play, tmp_path, late_s):
    assert play(record(tmp_path / "bag", late_s)) == [(number, number) for number in range(FRAMES)]
    assert ReplaySummary.model_validate_json((tmp_path / SUMMARY_FILE).read_bytes()).unusable == 0


def depth_ends(topic, number, sent):
    return None if topic == "/depth" and number >= 10 else sent


def stamps_freeze(topic, number, sent):
    return messages_at(10**12, number)[topic] if topic == "/color" else sent


@pytest.mark.graph
@pytest.mark.parametrize(
    ("change", "cause"),
    [(depth_ends, "40 of 50 .*no depth image"), (stamps_freeze, "49 of 50 .*stamps repeat")],
)
def test_a_bag_whose_frames_are_mostly_lost_is_an_error(play, tmp_path, change, cause):
    with pytest.raises(RobomemError, match=cause):
        play(record(tmp_path / "bag", change=change))


@pytest.mark.graph
@pytest.mark.parametrize("storage", StoragePlugin)
def test_a_reindexed_bag_is_read_whole(play, tmp_path, storage):
    index = record(tmp_path / "bag", storage=storage) / "metadata.yaml"
    document = yaml.safe_load(index.read_text())
    document["rosbag2_bagfile_information"]["storage_identifier"] = ""
    index.write_text(yaml.safe_dump(document))
    assert len(play(index.parent)) == len(list(read_bag(index.parent))) == FRAMES


def test_messages_are_not_sorted_across_a_jump_of_the_clock():
    buffer, seconds = ReorderBuffer(), [100, 101, 102, 103, 5, 6, 7, 8]
    released = [each for second in seconds for each in buffer.add("color", second * 10**9, second)]
    assert [*released, *buffer.rest()] == seconds
