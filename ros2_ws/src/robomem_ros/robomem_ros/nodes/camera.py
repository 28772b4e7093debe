"""The camera node: pairs colour, depth, calibration, pose and joints, and records the video."""

import secrets
from functools import partial
from pathlib import Path
from typing import Any

from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import CameraInfo, Image, JointState

from robomem.config import Config
from robomem.recording.pairing import Pairer
from robomem.recording.recording import Recording
from robomem.records import Pose
from robomem.robot.transforms import from_pose
from robomem_interfaces.msg import Event
from robomem_internal_interfaces.msg import Frame, FrameSet
from robomem_ros.convert import from_message, from_time
from robomem_ros.footage import FootageServer
from robomem_ros.images import to_frame_set
from robomem_ros.names import HISTORY, RELIABLE
from robomem_ros.nodes.base import StackNode

_JOINTS = ("", "joints")
_PARTS = ("color", "depth", "pose")
_UNCAPTIONED = ("skill_started", "skill_ended", "goals_set")


class CameraNode(StackNode):
    def __init__(self, config: Config, video: Path | None) -> None:
        super().__init__("camera", config)
        keys = [(camera.name, part) for camera in config.cameras for part in _PARTS]
        self._pairer = Pairer([*keys[: len(_PARTS)], _JOINTS], keys[len(_PARTS) :])
        self._intrinsics: dict[str, list[float]] = {}
        self._run_id = secrets.token_hex(3)  # ids outlast a restart
        self._frames = self.create_publisher(FrameSet, self.inner("frames"), RELIABLE)
        self._seen = self.create_publisher(Time, self.inner("seen"), RELIABLE)
        self._recording = Recording(config.recording)
        self._server = FootageServer(self, self._recording)
        self._number, self._last_ns = 0, -1
        self._listen(JointState, config.robot.joint_states_topic, partial(self._on_part, _JOINTS))
        for camera in config.cameras:
            self._listen(CameraInfo, camera.info_topic, partial(self._on_info, camera.name))
            self._listen(PoseStamped, camera.pose_topic, partial(self._on_part, (camera.name, "pose")))
            self._listen(Image, camera.color_topic, partial(self._on_part, (camera.name, "color")))
            self._listen(Image, camera.depth_topic, partial(self._on_part, (camera.name, "depth")))
        self._video = None
        if video:
            from robomem.recording.video import VideoWriter  # FFmpeg is slow to load

            self._video = VideoWriter(video, [camera.name for camera in config.cameras])
            self.create_subscription(Event, "events", self._on_event, HISTORY)

    def close(self) -> None:
        if self._video:
            self._video.close()

    def _listen(self, kind: Any, topic: str, callback: Any) -> None:
        self.create_subscription(kind, self.driver_topic(topic), callback, RELIABLE)

    def _on_info(self, camera: str, info: CameraInfo) -> None:
        self._intrinsics[camera] = [info.k[0], info.k[4], info.k[2], info.k[5]]

    def _on_event(self, event: Event) -> None:
        if self._video and event.event_type not in _UNCAPTIONED:
            self._video.caption(event.summary)

    def _on_part(self, key: tuple[str, str], message: Any) -> None:
        for parts in self._pairer.add(key, from_time(message.header.stamp), message):
            if self.config.cameras[0].name in self._intrinsics:
                self._publish(parts)

    def _publish(self, parts: dict[tuple[str, str], Any]) -> None:
        stamp = parts[self.config.cameras[0].name, "color"].header.stamp
        self._number += from_time(stamp) != self._last_ns  # a stepped world repeats its frames
        number, self._last_ns = self._number, from_time(stamp)
        frames = [
            Frame(
                frame_id=f"{name}_{self._run_id}_{number}",
                camera=name,
                stamp=parts[name, "color"].header.stamp,
                color=parts[name, "color"],
                depth=parts[name, "depth"],
                intrinsics=self._intrinsics[name],
                camera_to_base=from_pose(from_message(Pose, parts[name, "pose"].pose)).ravel(),
            )
            for name in (camera.name for camera in self.config.cameras)
            if name in self._intrinsics and all((name, part) in parts for part in _PARTS)
        ]
        message = FrameSet(
            frames=frames, joint_names=parts[_JOINTS].name, joint_positions=parts[_JOINTS].position
        )
        frame_set = to_frame_set(message)
        self._recording.add(frame_set)
        self._seen.publish(stamp)
        self._frames.publish(message)
        if self._video:
            self._video.write(frame_set)
