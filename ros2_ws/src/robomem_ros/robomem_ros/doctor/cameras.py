"""Checks each camera: its topics, whether they make frames, and where those put the table and the arm."""

from collections import deque
from functools import partial

import numpy as np

from robomem.calibration.check import check_by_arm
from robomem.config import CameraConfig
from robomem.errors import RobomemError
from robomem.perception.sensing.survey import survey
from robomem.records import SECOND_NS, Frame, FrameSet
from robomem_ros.doctor.checks import Check, failing
from robomem_ros.doctor.topics import require_publisher
from robomem_ros.doctor.transport import require_segment_size
from robomem_ros.drivers.cameras.feed import CameraFeed, LeadImage
from robomem_ros.drivers.sensors import CAMERA_TYPES, IMAGE_TYPES
from robomem_ros.nodes.base import StackNode

_SETS, _APART_NS = 8, 90_000_000
_MIN_RATE_HZ = 3.0  # below it, the observer takes every frame for one after a gap
_PIXEL_BYTES = {"color_topic": 3, "depth_topic": 2}  # in the usual encodings
_LOSSY = "QoS best effort loses large images: make the driver reliable, or lower its resolution"


class CameraChecks:
    """Listens to the cameras. Run its `checks` once `heard_all` is true, or the time is up."""

    def __init__(self, node: StackNode) -> None:
        self._node, self._config = node, node.config
        self.sets: deque[FrameSet] = deque(maxlen=_SETS)
        self._tried_ns = 0
        self._faults: dict[str, str] = {}  # the last of each camera
        self._feed: CameraFeed | None = None
        self.checks: dict[str, Check] = {}
        try:
            self._feed = CameraFeed(node, self._config, self._on_lead_image)
        except RobomemError as error:
            if self._config.robot.urdf:  # else that is the fault, and it has been named
                self.checks["cameras"] = failing(error)
        for camera in self._config.cameras:
            for key in filter(vars(camera).get, CAMERA_TYPES):
                self.checks[f"{camera.name} {key}"] = partial(self._check_topic, camera, key)
            self.checks[f"{camera.name} frames"] = partial(self._check_frames, camera)
            self.checks[f"{camera.name} calibration"] = partial(self._check_calibration, camera)

    @property
    def heard_all(self) -> bool:
        whole = [frames for frames in list(self.sets) if len(frames.frames) == len(self._config.cameras)]
        return len(whole) >= (1 if self._config.stepped else _SETS)

    def _on_lead_image(self, lead_image: LeadImage) -> None:
        if self._feed and (self._config.stepped or not 0 <= lead_image.stamp_ns - self._tried_ns < _APART_NS):
            self._tried_ns = lead_image.stamp_ns
            frames, faults = self._feed.frame_set(lead_image)
            self._faults |= faults
            self.sets.extend([frames] if frames else [])

    def _frames_of(self, camera: CameraConfig) -> list[Frame]:
        return [frame for frames in self.sets for frame in frames.frames if frame.camera == camera.name]

    def _check_topic(self, camera: CameraConfig, key: str) -> str:
        require_publisher(self._node, getattr(camera, key), CAMERA_TYPES[key], f"the camera's {key}")
        if not self._feed:
            return "it has a publisher"
        stream = self._feed.streams[camera.name, key]
        info = self._feed.cameras[self._config.cameras.index(camera)].info
        if info and stream.type_name == "sensor_msgs/msg/Image":
            require_segment_size(self._node, stream.topic, info.width * info.height * _PIXEL_BYTES[key])
        if not stream.count:
            mend = "see the driver's log" if stream.reliable or CAMERA_TYPES[key] != IMAGE_TYPES else _LOSSY
            raise RobomemError(f"{stream.topic} has a publisher, but nothing comes; {mend}")
        return f"{stream.topic} comes, {'reliably' if stream.reliable else 'with best effort'}"

    def _check_frames(self, camera: CameraConfig) -> str | None:
        if not self._feed:
            return None
        streams = [stream for (name, _), stream in self._feed.streams.items() if name == camera.name]
        if not all(stream.count for stream in streams):  # that is the fault, and it has been named
            return None
        frames, fault = self._frames_of(camera), self._faults.get(camera.name)
        if misaligned := self._feed.cameras[self._config.cameras.index(camera)].misalignment():
            raise RobomemError(misaligned)
        if fault and len(frames) <= len(self.sets) / 2:
            raise RobomemError(fault)
        if not frames:
            if camera is not self._config.cameras[0] and not self.sets:
                return None
            raise RobomemError("its images make no frames; do their stamps advance?")
        height, width = frames[-1].rgb.shape[:2]
        if not self._config.stepped:
            gaps_ns = np.diff([frame.stamp_ns for frame in frames])
            if not gaps_ns.size or np.median(gaps_ns) > SECOND_NS / _MIN_RATE_HZ:
                mend = "raise its rate" if all(stream.reliable for stream in streams) else _LOSSY
                raise RobomemError(f"fewer than {_MIN_RATE_HZ:g} frames come a second; {mend}")
        depth = "with depth" if camera.depth_topic else "without depth"
        return f"{width}x{height}, {depth}"

    def _check_calibration(self, camera: CameraConfig) -> str | None:
        """Check the camera's pose against the table and the arm. Only the first must see the table."""
        frames = self._frames_of(camera)
        if not frames or not camera.depth_topic:
            return None
        is_first, robot = camera is self._config.cameras[0], self._config.robot
        table = survey(frames[-1], robot.workspace, must_see=is_first)
        if not is_first and (camera.link or not camera.pose):  # it may be on the arm
            return table
        newest = next(each for each in reversed(self.sets) if frames[-1] in each.frames)
        return f"{table}; {check_by_arm(robot, newest, camera.name)}"
