"""Image messages to arrays and back, with numpy alone: the cv_bridge on PyPI is for ROS 1."""

import array
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from robomem.errors import RobomemError
from robomem.records import Frame, FrameSet
from robomem_internal_interfaces import msg
from robomem_ros.convert import from_time, to_time

_COLOR_CHANNELS = {
    "rgb8": (3, slice(3)),
    "rgba8": (4, slice(3)),
    "bgr8": (3, [2, 1, 0]),
    "bgra8": (4, [2, 1, 0]),
}
_DEPTH_UNITS = {"16UC1": ("u2", 0.001), "mono16": ("u2", 0.001), "32FC1": ("f4", 1.0)}


def to_image(pixels: NDArray[Any], encoding: str, header: Header) -> Image:
    height, width = pixels.shape[:2]
    data = array.array("B", pixels.tobytes())
    return Image(
        header=header, height=height, width=width, encoding=encoding, step=len(data) // height, data=data
    )


def to_rgb(image: Image) -> NDArray[np.uint8]:
    if image.encoding not in _COLOR_CHANNELS:
        raise RobomemError(f"colour images must be {', '.join(_COLOR_CHANNELS)}, not '{image.encoding}'")
    channels, order = _COLOR_CHANNELS[image.encoding]
    return np.ascontiguousarray(_pixels(image, "u1", channels)[:, :, order])


def to_depth_m(image: Image) -> NDArray[np.float32]:
    if image.encoding not in _DEPTH_UNITS:
        raise RobomemError(f"depth images must be {', '.join(_DEPTH_UNITS)}, not '{image.encoding}'")
    kind, unit_m = _DEPTH_UNITS[image.encoding]
    depth = _pixels(image, kind, 1)[:, :, 0].astype(np.float32) * np.float32(unit_m)
    return np.nan_to_num(depth, copy=False, posinf=0.0, neginf=0.0) if kind == "f4" else depth


def to_frame_set(message: Any) -> FrameSet:
    frames = []
    for frame in message.frames:
        rgb, depth_m = to_rgb(frame.color), to_depth_m(frame.depth)
        if rgb.shape[:2] != depth_m.shape:
            raise RobomemError(f"camera '{frame.camera}': depth and colour differ in size; align the depth")
        intrinsics, pose = tuple(frame.intrinsics.tolist()), frame.camera_to_base.reshape(4, 4)
        frames.append(
            Frame(
                frame.frame_id,
                frame.camera,
                from_time(frame.stamp),
                rgb,
                depth_m,
                intrinsics,
                pose,
                frame.has_depth,
            )
        )
    return FrameSet(tuple(frames), dict(zip(message.joint_names, message.joint_positions, strict=True)))


def from_frame_set(frame_set: FrameSet) -> msg.FrameSet:
    """Depth travels in whole millimetres, at half the size."""
    frames = [
        msg.Frame(
            frame_id=frame.frame_id,
            camera=frame.camera,
            stamp=to_time(frame.stamp_ns),
            color=to_image(frame.rgb, "rgb8", Header()),
            depth=to_image(
                cv2.addWeighted(frame.depth_m, 1000, frame.depth_m, 0, 0, dtype=cv2.CV_16U), "16UC1", Header()
            ),
            has_depth=frame.has_depth,
            intrinsics=[float(value) for value in frame.intrinsics],
            camera_to_base=frame.camera_to_base.ravel(),
        )
        for frame in frame_set.frames
    ]
    joints = frame_set.joints
    return msg.FrameSet(frames=frames, joint_names=list(joints), joint_positions=list(joints.values()))


def _pixels(image: Image, kind: str, channels: int) -> NDArray[Any]:
    dtype = np.dtype(kind).newbyteorder(">" if image.is_bigendian else "<")
    strides = (image.step, channels * dtype.itemsize, dtype.itemsize)
    try:
        return np.ndarray((image.height, image.width, channels), dtype, image.data, strides=strides)
    except (TypeError, ValueError) as error:
        raise RobomemError(
            f"a {image.width}x{image.height} image has only {len(image.data)} bytes"
        ) from error
