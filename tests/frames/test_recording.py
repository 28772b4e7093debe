"""The recording: its cap, its watches, and demonstrations from each source."""

import tracemalloc

import av
import numpy as np
import pytest
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from clip_making import painted, scene, spoiled, write_video
from robomem.config import RecordingConfig
from robomem.errors import RobomemError
from robomem.recording.evidence import calibration_of, evidence_of, from_jpeg, to_jpeg
from robomem.recording.recording import Recording
from robomem.recording.video import VideoWriter
from robomem.recording.video_stamps import read_stamps
from robomem.records import SECOND_NS, Frame, FrameSet, Pose, Target
from robomem_ros.clients.demonstration import read_source

STILL = scene("smooth")
FLASH = painted(STILL, (210, 120), (255, 255, 255))
AT_THE_FLASH = Target(pose=Pose(position=(0.25, 0.0, 1.0)))
EVER = 10_000 * SECOND_NS


def feed(recording, pictures, first=0):
    depth_m = np.ones(STILL.shape[:2], np.float32)
    for n, rgb in enumerate(pictures, start=first):
        frame = Frame(
            f"front_{n}", "front", n * SECOND_NS // 10, rgb, depth_m, (200, 200, 160, 120), np.eye(4)
        )
        recording.add(FrameSet((frame,), {}))
    return recording


def ids(frames):
    return [frame.frame_id for frame in frames]


def test_a_watch_gives_what_changed_and_no_watch_nothing():
    recording = feed(Recording(), [STILL] * 5 + [FLASH] + [STILL] * 5)
    by_pixel = Target(frame_id="front_2", pixel=(210, 120))
    for point in (AT_THE_FLASH, by_pixel):
        assert ids(recording.changed_near([point], 0, EVER, cap=8)) == ["front_5", "front_6"]
    assert ids(recording.changed_near([by_pixel], 0, EVER, cap=1)) == ["front_5"]
    assert recording.changed_near([by_pixel], SECOND_NS * 6 // 10, EVER, cap=8) == []
    assert recording.changed_near([], 0, EVER, cap=8) == []
    assert ids(recording.every(4, 0, EVER)) == ["front_1", "front_5", "front_9"]


def test_a_crop_shows_the_change_and_leads_back_to_its_frame():
    recording = feed(Recording(), [STILL, FLASH])
    (crop,) = recording.changed_near([AT_THE_FLASH], 0, EVER, cap=8, crop=True)
    rgb = from_jpeg(crop.jpeg)
    assert rgb.shape == (100, 100, 3)
    assert rgb[50, 50].min() > 240
    assert recording.frame(crop.frame_id).frame_id == "front_1"


@pytest.mark.parametrize("watching", [False, True])
def test_memory_stays_under_the_cap(watching):
    recording = Recording(RecordingConfig(max_megabytes=2))
    recording.follow_task("r", watching=watching)
    noisy = list(spoiled([STILL] * 10, noise=10))
    tracemalloc.start()
    for first in range(0, 600, 10):  # 15 MB as JPEG
        feed(recording, noisy, first).every(3, 0, EVER)
        assert recording.size_bytes <= 2e6
    held_bytes, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 1e6 < held_bytes < 2.5e6
    assert recording.frame("front_599")
    if watching:  # it is thinned, and still spans the whole show
        shown = recording.demonstration(range(recording.demonstration_length()))
        assert shown[0].frame_id == "front_0"
        assert shown[-1].stamp_ns > 55 * SECOND_NS


def test_a_frame_that_was_handed_out_outlives_the_others():
    recording = feed(Recording(RecordingConfig(max_age_s=1)), [STILL] * 2)
    recording.current()
    feed(recording, [STILL] * 30, first=2)
    assert recording.frame("front_1")
    assert not recording.frame("front_2")


def write_bag(path, storage, topics):
    types = get_typestore(Stores.ROS2_JAZZY)
    kind = types.types["sensor_msgs/msg/Image"]
    header = types.types["std_msgs/msg/Header"](types.types["builtin_interfaces/msg/Time"](0, 0), "")
    with Writer(path, version=9, storage_plugin=storage) as bag:
        for topic in topics:
            connection = bag.add_connection(topic, kind.__msgtype__, typestore=types)
            for n, rgb in enumerate([STILL, FLASH, STILL]):
                image = kind(header, 240, 320, "bgr8", 0, 960, rgb[:, :, ::-1].ravel())
                bag.write(connection, n + 1, types.serialize_cdr(image, kind.__msgtype__))
    return path


@pytest.mark.parametrize("source", ["video", StoragePlugin.SQLITE3, StoragePlugin.MCAP])
def test_a_demonstration_comes_from_a_file_or_a_bag(tmp_path, source):
    if source == "video":
        path = write_video(tmp_path / "show.mp4", [STILL, FLASH, STILL])
    else:
        path = write_bag(tmp_path / "bag", source, ["/front"])
    recording = Recording()
    recording.follow_task("r", watching=True)
    recording.demonstrate(read_source(str(path)).frames)
    feed(recording, [STILL] * 4)  # the robot's own camera is then no part of it
    assert recording.demonstration_length() == 3
    (second,) = recording.demonstration([1, 7])
    assert np.abs(from_jpeg(second.jpeg).astype(int) - FLASH).mean() < 4
    recording.follow_task("next", watching=False)
    assert recording.demonstration_length() == 0


def test_a_source_that_cannot_be_used_is_refused(tmp_path):
    bag = str(write_bag(tmp_path / "bag", StoragePlugin.SQLITE3, ["/front", "/side"]))
    assert len(read_source(bag, "side").frames) == 3
    for arguments, words in [
        ((bag,), "--bag-topic: /front, /side"),
        ((bag, "/frnt"), "no colour images on /frnt"),
        ((str(tmp_path),), "not a rosbag2"),
        (("show.mp4",), "no such file"),
    ]:
        with pytest.raises(RobomemError, match=words):
            read_source(*arguments)


def frame_at(stamp_ns):
    return Frame("f", "front", stamp_ns, STILL, np.ones(STILL.shape[:2]), (200, 201, 160, 120), np.eye(4))


def test_a_stored_frame_keeps_its_calibration_and_its_pixels():
    jpeg = evidence_of(frame_at(0)).jpeg
    assert (calibration_of(jpeg).size, calibration_of(jpeg).intrinsics) == ((320, 240), (200, 201, 160, 120))
    assert np.array_equal(from_jpeg(jpeg), from_jpeg(to_jpeg(STILL)))
    assert [calibration_of(other) for other in (to_jpeg(STILL), b"")] == [None, None]


def test_a_videos_stamps_give_each_frames_time_across_a_pause_and_a_jump_back(tmp_path):
    stamps_ns = [start_s * SECOND_NS + n * SECOND_NS // 30 for start_s in (100, 900, 5) for n in range(12)]
    writer = VideoWriter(tmp_path / "a.mp4", ["front"])
    for stamp_ns in stamps_ns:
        writer.write(FrameSet((frame_at(stamp_ns),), {}))
    writer.close()
    stretches, found_ns = read_stamps(tmp_path / "a.mp4").stretches, []
    with av.open(tmp_path / "a.mp4") as video:
        for at_ms in (round(frame.time * 1000) for frame in video.decode(video=0)):
            start_ms, start_ns = max(stretch for stretch in stretches if stretch[0] <= at_ms)
            found_ns.append(start_ns + (at_ms - start_ms) * 1_000_000)
    assert found_ns[: len(stamps_ns)] == pytest.approx(stamps_ns, abs=1_000_000)
