"""Makes frames from one camera's messages."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.config import CameraConfig
from robomem.errors import RobomemError
from robomem.recording.lens import Lens, same_shape
from robomem.recording.pairing import MessageCache
from robomem.records import SECOND_NS, Frame
from robomem.robot.pinhole import depth_of_plane
from robomem_ros.conversions.images import to_depth_m, to_rgb
from robomem_ros.drivers.cameras.mounts import Mount

ALIGN = "set depth_topic to depth aligned to the colour (RealSense: align_depth.enable:=true)"
_KEEP_S = 1.0  # of images


class Camera:
    """Caches one camera's messages, and decodes a frame from them on request.

    A method that cannot make its frame raises `RobomemError` with the reason.
    """

    def __init__(self, config: CameraConfig, mount: Mount, table_z_m: float) -> None:
        self.config, self.mount, self._table_z_m = config, mount, table_z_m
        self.skew_ns = round(config.max_skew_s * SECOND_NS)
        self.colors: MessageCache[Any] = MessageCache(_KEEP_S)
        self.depths: MessageCache[Any] = MessageCache(_KEEP_S)
        self.info: Any = None
        self._calibration: tuple[Any, ...] = ()
        self._lens: Lens | None = None

    def reaches(self, stamp_ns: int) -> bool:
        """Return whether all that a frame at this time needs has come, or can no longer come."""
        if self.info is None or not self.colors.reaches(stamp_ns):
            return False
        if not (found := self.colors.nearest(stamp_ns, self.skew_ns)):
            return True
        own_ns, color = found
        has_depth = not self.config.depth_topic or self.depths.reaches(own_ns)
        return has_depth and self.mount.reaches(own_ns, color.header.frame_id)

    def rgb(self, color: Any) -> NDArray[np.uint8]:
        """Decode and undistort a colour message."""
        rgb = to_rgb(color)
        return self._lens_for(rgb).undistorted(rgb)

    def frame(self, frame_id: str, stamp_ns: int, color: Any) -> Frame:
        """Make a frame from a colour message, with the depth and the pose of the same time."""
        rgb = self.rgb(color)
        lens, pose = self._lens_for(rgb), self.mount.at(stamp_ns, color.header.frame_id, self.skew_ns)
        depth_m = np.empty(rgb.shape[:2], np.float32)
        frame = Frame(frame_id, self.config.name, stamp_ns, rgb, depth_m, lens.intrinsics, pose)
        if not self.config.depth_topic:
            return replace(frame, depth_m=depth_of_plane(frame, self._table_z_m), has_depth=False)
        return replace(frame, depth_m=lens.undistorted(self._depth_m(stamp_ns, lens.size)))

    def misalignment(self) -> str:
        """Return a warning if the depth is not aligned to the colour, or else "".

        Unaligned depth may have the colour's size, so this compares the `frame_id` of the two.
        """
        if not (self.colors.newest and self.depths.newest):
            return ""
        color, depth = (newest[1].header.frame_id for newest in (self.colors.newest, self.depths.newest))
        unaligned = color and depth and color != depth
        return (
            f"its depth is not aligned: it is in '{depth}', the colour in '{color}'; {ALIGN}"
            if unaligned
            else ""
        )

    def _depth_m(self, stamp_ns: int, size: tuple[int, int]) -> NDArray[Any]:
        if not (found := self.depths.nearest(stamp_ns, self.skew_ns)):
            raise RobomemError(
                "no depth image is stamped near its colour image; synchronise them (RealSense: "
                "enable_sync:=true), or raise max_skew_s"
            )
        depth_m = to_depth_m(found[1])
        own = (depth_m.shape[1], depth_m.shape[0])
        if own == size:
            return depth_m
        if not same_shape(own, size) or self.misalignment():
            raise RobomemError(
                "its depth is not aligned: it is {}x{}, the colour {}x{}; ".format(*own, *size) + ALIGN
            )
        return cv2.resize(depth_m, size, interpolation=cv2.INTER_NEAREST_EXACT)  # aligned, then decimated

    def _lens_for(self, rgb: NDArray[np.uint8]) -> Lens:
        if (info := self.info) is None:
            raise RobomemError(f"no calibration has come on {self.config.info_topic}")
        if self.config.rectified and info.p[0]:
            intrinsics = (info.p[0], info.p[5], info.p[2], info.p[6])
        else:
            intrinsics = (info.k[0], info.k[4], info.k[2], info.k[5])
        distortion = () if self.config.rectified else tuple(info.d)
        size = (rgb.shape[1], rgb.shape[0])
        calibration = ((info.width, info.height), intrinsics, info.distortion_model, distortion)
        if self._lens is None or (calibration, size) != self._calibration:  # its maps are dear to make
            self._lens, self._calibration = Lens(*calibration).resized(size), (calibration, size)
        return self._lens
