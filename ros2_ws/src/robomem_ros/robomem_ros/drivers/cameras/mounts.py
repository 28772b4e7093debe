"""The sources of a camera's pose: fixed to a link, on a topic, or in TF."""

from typing import Any, Protocol

from rclpy.node import Node
from rclpy.time import Time

from robomem.config import CameraConfig
from robomem.errors import RobomemError
from robomem.files import suggest
from robomem.recording.pairing import JointCache, MessageCache
from robomem.records import Pose
from robomem.robot.kinematics import Kinematics
from robomem.robot.transforms import Array, from_pose
from robomem_ros.conversions.records import from_message, from_time

HISTORY_S = 3.0  # of joint states and poses, which arrive well before the images of the same moment


class Mount(Protocol):
    """Gives a camera's pose at the time of an image."""

    def reaches(self, stamp_ns: int, optical_frame: str) -> bool:
        """Return whether the pose at this time has come, so that there is no need to wait."""

    def at(self, stamp_ns: int, optical_frame: str, within_ns: int) -> Array:
        """Return the optical frame's pose in the base frame. Raise `RobomemError` if it is not known."""


class FixedMount:
    """A pose from the config, relative to the base or to a link of the arm."""

    def __init__(self, camera: CameraConfig, kinematics: Kinematics, joints: JointCache) -> None:
        assert camera.pose
        self._camera_to_link, self._kinematics, self._joints = from_pose(camera.pose), kinematics, joints
        self._link = None if camera.link == kinematics.urdf.root_link else camera.link
        links = [joint.child for joint in kinematics.urdf.joints]
        if self._link and self._link not in links:
            raise RobomemError(f"the URDF has no link '{self._link}'; {suggest(self._link, links)}")

    def reaches(self, stamp_ns: int, optical_frame: str) -> bool:
        return not self._link or self._joints.reaches(stamp_ns)

    def at(self, stamp_ns: int, optical_frame: str, within_ns: int) -> Array:
        if not self._link:
            return self._camera_to_link
        if (joints := self._joints.at(stamp_ns, within_ns)) is None:
            raise RobomemError("no joint state is stamped near its image; put both drivers on one clock")
        return self._kinematics.link_poses(joints)[self._link] @ self._camera_to_link


class TopicMount:
    """A pose from a PoseStamped topic. That of a `still` camera holds however old it is."""

    def __init__(self, *, still: bool) -> None:
        self._still = still
        self._poses: MessageCache[Any] = MessageCache(HISTORY_S)

    def add(self, stamp_ns: int, message: Any) -> None:
        self._poses.add(stamp_ns, message.pose)

    def reaches(self, stamp_ns: int, optical_frame: str) -> bool:
        return self._poses.reaches(0 if self._still else stamp_ns)

    def at(self, stamp_ns: int, optical_frame: str, within_ns: int) -> Array:
        found = self._poses.nearest(stamp_ns, within_ns) or (self._poses.newest if self._still else None)
        if not found:
            raise RobomemError("nothing on its pose_topic is stamped near its image")
        try:
            return from_pose(from_message(Pose, found[1]))
        except ValueError as error:
            raise RobomemError("its pose_topic holds NaN or a zero quaternion") from error


class TfMount:
    """A pose from TF. One instance serves all cameras, and looks each up by its images' `frame_id`."""

    def __init__(self, node: Node, base_frame: str) -> None:
        try:
            import tf2_ros
        except ImportError as error:
            raise RobomemError(
                "`tf: true` needs tf2_ros, which comes with a system ROS; or give the camera a `pose`"
            ) from error
        self._base, self._unknown = base_frame, tf2_ros.TransformException
        self._buffer = tf2_ros.Buffer()
        self._listener = tf2_ros.TransformListener(self._buffer, node)

    def reaches(self, stamp_ns: int, optical_frame: str) -> bool:
        try:
            newest_ns = from_time(self._look_up(0, optical_frame).header.stamp)
        except self._unknown:
            return False
        return newest_ns == 0 or newest_ns >= stamp_ns  # a chain of static transforms has no time

    def at(self, stamp_ns: int, optical_frame: str, within_ns: int) -> Array:
        try:
            placed = self._look_up(stamp_ns, optical_frame).transform
        except self._unknown as error:
            raise RobomemError(
                f"TF does not lead from '{self._base}' to '{optical_frame}' ({error}); "
                "publish the hand-eye calibration, or give the camera a `pose`"
            ) from error
        at, turn = placed.translation, placed.rotation
        return from_pose(Pose(position=(at.x, at.y, at.z), orientation=(turn.x, turn.y, turn.z, turn.w)))

    def _look_up(self, stamp_ns: int, optical_frame: str) -> Any:
        """Return the transform to the base frame at this time. Time zero stands for the newest."""
        return self._buffer.lookup_transform(
            self._base, optical_frame.lstrip("/"), Time(nanoseconds=stamp_ns)
        )
