"""Recording a run as a rosbag2, and replaying it."""

import json
import shutil
import subprocess
import sys
from collections import Counter

import cv2
import numpy as np
import pytest
import yaml
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore

from rig import panda
from robomem.memory import MemoryReader
from robomem.robot.description import resolve
from robomem_ros.launching.network import private_domain
from stack import Command, bystander, processes_in
from upstream import environment_with

pytestmark = pytest.mark.graph
TYPES = get_typestore(Stores.ROS2_JAZZY)


def robomem(folder, *words):
    return subprocess.run(
        ["robomem", *map(str, words)], cwd=folder, capture_output=True, text=True, timeout=280
    )


def ledger(folder, event_type):
    with MemoryReader(folder / "memory.db") as memory:
        assert memory.check() == []
        return [event for event in memory.events() if event.event_type == event_type]


def disturbances(folder):
    return [event.summary for event in ledger(folder, "external_disturbance")]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded") / "my run"
    done = robomem(folder.parent, "demo", "--bag", "--out", folder)
    assert done.returncode == 0, done.stdout + done.stderr
    return folder


def as_a_real_robots(run, folder, seconds, *, drop=""):
    """The bag's start as other drivers would have sent it, in sqlite3, and a config for them.

    Names are absolute, colour is compressed and late, depth is in metres, the calibration comes once, the
    gripper has its own topic, and the URDF is on one.
    """
    config = panda().model_dump(mode="json")
    with AnyReader([run / "bag"]) as source, Writer(folder / "real", version=8) as bag:
        connections, messages = {}, []

        def send(topic, time_ns, message):
            if topic != drop and not (topic.endswith("camera_info") and topic in connections):
                if topic not in connections:
                    connections[topic] = bag.add_connection(topic, message.__msgtype__, typestore=TYPES)
                messages.append((time_ns, topic, TYPES.serialize_cdr(message, message.__msgtype__)))

        urdf = TYPES.types["std_msgs/msg/String"](resolve(config["robot"]["urdf"]).read_text())
        send("/robot_description", source.start_time, urdf)
        sensors = [each for each in source.connections if "/sim/" in each.topic]
        for connection, time_ns, data in source.messages(sensors, stop=source.start_time + seconds * 10**9):
            topic, message = (
                connection.topic.partition("/sim")[2],
                source.deserialize(data, connection.msgtype),
            )
            if topic.endswith("color/image_raw"):
                bgr = message.data.reshape(message.height, message.width, 3)[..., ::-1]
                png = cv2.imencode(".png", bgr)[1].ravel()
                message = TYPES.types["sensor_msgs/msg/CompressedImage"](message.header, "png", png)
                topic, time_ns = f"{topic}/compressed", time_ns + 150_000_000
            elif topic.endswith("depth/image_raw"):
                message.data = (message.data.view(np.uint16) / np.float32(1000)).view(np.uint8)
                message.encoding, message.step = "32FC1", message.step * 2
            elif topic == "/joint_states":
                send("/gripper/joint_states", time_ns, message)
            send(topic, time_ns, message)
        for time_ns, topic, data in sorted(messages, key=lambda message: message[0]):
            bag.write(connections[topic], time_ns, data)
    config["simulation"] = None
    config["robot"] |= {"urdf": "", "urdf_topic": "/robot_description", "joint_states_topic": "/joint_states"}
    config["robot"]["gripper"]["joint_states_topic"] = "/gripper/joint_states"
    (folder / "real.yaml").write_text(yaml.safe_dump(config))
    return folder / "real", folder / "real.yaml"


def test_the_bag_has_every_frame_once_and_every_event_by_its_own_definitions(run):
    with AnyReader([run / "bag"]) as bag, MemoryReader(run / "memory.db") as memory:

        def read(topic):
            found = bag.messages([each for each in bag.connections if each.topic == f"/robomem/{topic}"])
            return [bag.deserialize(data, connection.msgtype) for connection, _, data in found]

        assert [event.event_id for event in read("events")] == [event.event_id for event in memory.events()]
        assert read("queue")[-1].status == "succeeded"
        stamps = [image.header.stamp for image in read("sim/front/color/image_raw")]
        assert set(np.diff([stamp.sec * 10**9 + stamp.nanosec for stamp in stamps])) == {100_000_000}
        counts = {each.topic: each.msgcount for each in bag.connections}
        assert {count for topic, count in counts.items() if "/sim/" in topic} == {counts["/clock"]}
        assert {"/robomem/facts", "/robomem/decisions"} < counts.keys()
        assert not any("trajectory" in topic for topic in counts)
        assert bag.duration / 1e9 == pytest.approx(len(stamps) / 10, abs=0.5)
    assert (run / "bag/bag.mcap").stat().st_size < len(stamps) * 320 * 240


def test_a_replay_finds_the_same_disturbance_and_knows_the_arms_moves(run, tmp_path):
    done = robomem(tmp_path, "replay", run / "bag", "--out", "again", "--json")
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    (live,), (again,) = (ledger(folder, "external_disturbance") for folder in (run, tmp_path / "again"))
    assert (again.summary, again.predicate_deltas) == (live.summary, live.predicate_deltas)
    assert abs(again.timestamp_ns - live.timestamp_ns) <= 200_000_000
    assert live.summary in done.stderr
    moves = len(ledger(run, "skill_completed"))
    kinds = Counter(event["event_type"] for event in result["events"])
    assert kinds == {"observation": 1, "external_disturbance": 1, "arm_moved": moves}
    with AnyReader([run / "bag"]) as bag:
        images = bag.topics["/robomem/sim/front/color/image_raw"].msgcount
    assert (result["frames"], result["unusable"], result["disturbances"]) == (images, 0, 1)
    assert processes_in(tmp_path) == []


def test_a_real_robots_bag_gives_the_same_and_reaches_no_robot(run, tmp_path):
    bag, config = as_a_real_robots(run, tmp_path, 18)
    seen = set()
    with (
        private_domain() as domain,
        bystander(domain) as (robot, spin),
        Command(tmp_path, domain, "robomem", "replay", bag, "--config", config, "--out", "again") as replay,
    ):
        while replay.process.poll() is None:
            spin()
            seen.update(robot.get_node_names())
    assert (replay.wait(), seen) == (0, {"bystander"}), replay.output
    assert disturbances(tmp_path / "again") == disturbances(run)
    assert "Unusable" not in replay.output


def test_bad_input_gets_one_line(run, tmp_path):
    bag, config = as_a_real_robots(run, tmp_path, 1, drop="/front/depth/image_raw")
    whole = (run / "bag/bag.mcap").read_bytes()
    (tmp_path / "cut.mcap").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "text.db3").write_text("no database")
    shutil.copytree(run / "bag", tmp_path / "killed", ignore=shutil.ignore_patterns("metadata.yaml"))
    (tmp_path / "other.yaml").write_text((run / "config.yaml").read_text().replace("front/pose", "side/pose"))
    for words, cause in {
        (bag, "--config", config): "no Image on front/depth/image_raw",
        (run, "--config", "other.yaml"): "it has /robomem/sim/front/pose",
        ("cut.mcap",): "cut short",
        ("text.db3",): "not a rosbag2",
        ("killed",): "no metadata.yaml",
        ("absent.mcap",): "no such file",
        (run / "bag", "--out", run): "holds a memory already",
    }.items():
        done = robomem(tmp_path, "replay", *words)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.stderr
        assert cause in done.stderr
    assert not (tmp_path / "runs").exists()


def test_ros2_launch_replays_and_ends(run, tmp_path):
    environment = environment_with("ros2launch", "launch_ros")
    ros2 = (sys.executable, shutil.which("ros2", path=environment["PATH"]))  # whichever Python built it
    words = (*ros2, "launch", "robomem_bringup", "replay.launch.py", f"bag:={run / 'bag'}", "out:=again")
    with private_domain() as domain, Command(tmp_path, domain, *words, environment=environment) as launch:
        assert launch.wait() == 0, launch.output
    assert disturbances(tmp_path / "again") == disturbances(run)
    assert "Traceback" not in launch.output
    assert processes_in(tmp_path) == []
