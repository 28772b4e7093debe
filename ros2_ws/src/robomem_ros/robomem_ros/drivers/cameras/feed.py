"""Synchronises all cameras and the arm's joints into frame sets."""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.clock import Clock, ClockType
from sensor_msgs.msg import CameraInfo

from robomem.config import CameraConfig, Config
from robomem.errors import RobomemError
from robomem.recording.pairing import JointCache, Synchronizer
from robomem.records import Frame, FrameSet
from robomem.robot.kinematics import Kinematics
from robomem_ros.conversions.records import from_time
from robomem_ros.drivers.arms.joint_states import JointStates
from robomem_ros.drivers.cameras.camera import Camera
from robomem_ros.drivers.cameras.mounts import HISTORY_S, FixedMount, Mount, TfMount, TopicMount
from robomem_ros.drivers.cameras.streams import IMAGES, POLL_S, TopicStream
from robomem_ros.nodes.base import StackNode


@dataclass(frozen=True, eq=False)
class LeadImage:
    """A colour image of the lead camera, which is the config's first. It sets the time of a frame set."""

    number: int
    stamp_ns: int
    color: Any


class CameraFeed:
    """Subscribes to all cameras and the joint states, and synchronises them by their stamps.

    It calls back with each lead image once the other streams have caught up. Nothing is decoded until the
    caller asks for that image's `frame_set`.
    """

    def __init__(self, node: StackNode, config: Config, on_lead_image: Callable[[LeadImage], None]) -> None:
        self._node, self._config, self._on_lead_image = node, config, on_lead_image
        self._run_id = secrets.token_hex(3)  # so that no id comes again after a restart
        self._number = 0
        self._tf: TfMount | None = None
        self.joints = JointCache(HISTORY_S)
        self.streams: dict[tuple[str, str], TopicStream] = {}  # by camera and config key
        self.cameras = [self._camera(camera) for camera in config.cameras]
        self.lead = self.cameras[0]
        self.synchronizer: Synchronizer[LeadImage] = Synchronizer(
            [*self.cameras, self.joints], lossless=config.stepped
        )
        self.joint_states = JointStates(node, self._on_joints)
        node.create_timer(POLL_S, self._match_publishers, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def frame_id(self, camera: Camera, lead_image: LeadImage) -> str:
        return f"{camera.config.name}_{self._run_id}_{lead_image.number}"

    def frame_set(self, lead_image: LeadImage) -> tuple[FrameSet | None, dict[str, str]]:
        """Return the frame set of a lead image, and the fault of each camera that is missing from it.

        The set is None if the lead camera's frame or the joint states are missing.
        """
        frames: list[Frame] = []
        faults = {}
        for camera in self.cameras:
            try:
                frames.append(
                    camera.frame(self.frame_id(camera, lead_image), *self._color_of(camera, lead_image))
                )
            except RobomemError as error:
                faults[camera.config.name] = str(error)
        lead = self.lead.config.name
        if (joints := self.joints.at(lead_image.stamp_ns, self.lead.skew_ns)) is None:
            faults.setdefault(lead, _apart("joint state", self.joints.newest, lead_image))
        return (None if joints is None or lead in faults else FrameSet(tuple(frames), joints)), faults

    def flush(self) -> None:
        """Call back with every lead image that still waits. Use it when no more messages will come."""
        for _, lead_image in self.synchronizer.rest():
            self._on_lead_image(lead_image)

    def _color_of(self, camera: Camera, lead_image: LeadImage) -> tuple[int, Any]:
        if camera is self.lead:
            return lead_image.stamp_ns, lead_image.color
        if found := camera.colors.nearest(lead_image.stamp_ns, camera.skew_ns):
            return found
        raise RobomemError(_apart("image", camera.colors.newest, lead_image))

    def _camera(self, config: CameraConfig) -> Camera:
        def stream(key: str, kinds: Any, callback: Callable[[Any], None]) -> None:
            if topic := getattr(config, key):
                self.streams[config.name, key] = TopicStream(
                    self._node, self._node.driver_topic(topic), kinds, callback
                )

        robot = self._config.robot
        mount: Mount
        if config.pose_topic:
            mount = TopicMount(still=config is self._config.cameras[0])
            stream("pose_topic", [PoseStamped], partial(self._on_part, mount.add))
        elif config.tf:
            mount = self._tf = self._tf or TfMount(self._node, Kinematics(robot).urdf.root_link)
        else:
            mount = FixedMount(config, Kinematics(robot), self.joints)
        camera = Camera(config, mount, robot.workspace.min[2])
        stream(
            "info_topic", [CameraInfo], partial(self._on_part, lambda _, info: setattr(camera, "info", info))
        )
        stream("depth_topic", IMAGES, partial(self._on_part, camera.depths.add))
        stream("color_topic", IMAGES, partial(self._on_part, partial(self._on_color, camera)))
        return camera

    def _match_publishers(self) -> None:
        for stream in self.streams.values():
            stream.match_publishers()

    def _on_color(self, camera: Camera, stamp_ns: int, color: Any) -> None:
        is_new = camera.colors.add(stamp_ns, color)
        # A stepped world repeats its frames while it waits. From a real camera, a repeat is no sign of life.
        if camera is self.lead and (
            is_new or (self._config.stepped and not camera.colors.reaches(stamp_ns + 1))
        ):
            self._number += is_new
            self.synchronizer.add(stamp_ns, LeadImage(self._number, stamp_ns, color))

    def _on_part(self, keep: Callable[[int, Any], object], message: Any) -> None:
        keep(self._stamped(from_time(message.header.stamp)), message)
        self._pair()

    def _on_joints(self, stamp_ns: int, positions: Mapping[str, float]) -> None:
        self.joints.add(self._stamped(stamp_ns), dict(positions))
        self._pair()

    def _stamped(self, stamp_ns: int) -> int:
        """Return the stamp, or the present time if the driver has left it zero."""
        return stamp_ns or int(self._node.get_clock().now().nanoseconds)

    def _pair(self) -> None:
        for _, lead_image in self.synchronizer.ready():
            self._on_lead_image(lead_image)


def _apart(what: str, newest: tuple[int, Any] | None, lead_image: LeadImage) -> str:
    if newest is None:
        return f"no {what} has come"
    off_s = (newest[0] - lead_image.stamp_ns) / 1e9
    return (
        f"no {what} is stamped near the lead camera's image (the newest is "
        f"{off_s:+.2f} s off); put the drivers on one clock or raise max_skew_s"
    )
