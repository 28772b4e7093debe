"""The camera node: publishes frame sets, keeps and serves the recording, and writes the video."""

import time
from contextlib import suppress
from pathlib import Path

from builtin_interfaces.msg import Time

from robomem.config import Config
from robomem.errors import RobomemError
from robomem.recording.recording import Recording
from robomem.records import FrameSet
from robomem_internal_interfaces import msg
from robomem_ros.conversions.images import from_frame_set
from robomem_ros.conversions.records import to_time
from robomem_ros.drivers.cameras.feed import CameraFeed, LeadImage
from robomem_ros.names import RELIABLE
from robomem_ros.nodes.base import StackNode
from robomem_ros.nodes.health import Health
from robomem_ros.peers.demonstrations import DemonstrationServer
from robomem_ros.peers.footage import FootageServer

_MIN_PERIOD_NS = 45_000_000  # between frame sets, so 15 Hz from a camera at 30; every frame is recorded
_GRACE_S, _REMIND_S = 2.0, 30.0  # a fault is logged once it has lasted, and then now and again


class CameraNode(StackNode):
    def __init__(self, config: Config, video: Path | None) -> None:
        super().__init__("camera", config)
        self._frames = self.create_publisher(msg.FrameSet, self.internal("frames"), RELIABLE)
        self._seen = self.create_publisher(Time, self.internal("seen"), RELIABLE)
        self._recording = Recording(config.recording)
        self._servers = (FootageServer(self, self._recording), DemonstrationServer(self, self._recording))
        self._feed = CameraFeed(self, config, self._on_lead_image)
        self._published_ns = 0
        self._log_at_s: dict[str, float] = {}
        self._faults: dict[str, str] = {}
        self._published_s = 0.0
        self._video = None
        if video:
            from robomem_ros.visualization.video import VideoRecorder  # FFmpeg is slow to load

            self._video = VideoRecorder(self, video)

    def health(self) -> Health:
        streams = self._feed.streams.items()
        images = sum(stream.count for (_, key), stream in streams if key in ("color_topic", "depth_topic"))
        values = {**self._faults, "images": images}
        if time.monotonic() - self._published_s > self.config.robot.stale_after_s:
            return Health("no frames; `robomem doctor` says why", "ERROR", values)
        if self._faults:
            return Health(f"trouble with {', '.join(self._faults)}", "WARN", values)
        return Health("frames arrive", values=values)

    def close(self) -> None:
        if self._video:
            self._video.close()

    def _on_lead_image(self, lead_image: LeadImage) -> None:
        if self.config.stepped or not 0 <= lead_image.stamp_ns - self._published_ns < _MIN_PERIOD_NS:
            frames, faults = self._feed.frame_set(lead_image)
            self._log(faults)
            if frames:
                self._publish(frames)
                return
        lead = self._feed.lead
        with suppress(RobomemError):  # logged with the next frame set
            frame_id = self._feed.frame_id(lead, lead_image)
            self._recording.add_between(
                frame_id, lead.config.name, lead_image.stamp_ns, lead.rgb(lead_image.color)
            )

    def _publish(self, frames: FrameSet) -> None:
        self._published_ns, self._published_s = frames.stamp_ns, time.monotonic()
        self._recording.add(frames)  # first: whoever hears of a frame may ask the recording for it
        self._seen.publish(to_time(frames.stamp_ns))
        self._frames.publish(from_frame_set(frames))
        if self._video:
            self._video.write(frames)

    def _log(self, faults: dict[str, str]) -> None:
        now_s, self._faults = time.monotonic(), faults
        for camera in self._feed.cameras:
            name = camera.config.name
            if not (fault := faults.get(name) or camera.misalignment()):
                self._log_at_s.pop(name, None)
            elif now_s >= self._log_at_s.setdefault(name, now_s + _GRACE_S):
                self._log_at_s[name] = now_s + _REMIND_S
                self.get_logger().warning(f"camera '{name}': {fault}")
