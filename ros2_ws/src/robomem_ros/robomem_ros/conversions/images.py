"""Converts image messages to arrays and back, without cv_bridge: the one on PyPI is for ROS 1.

An image is any object with the fields of an Image or a CompressedImage, such as one read from a bag.
"""

import array
import struct
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from robomem.errors import RobomemError
from robomem.records import Frame, FrameSet
from robomem_internal_interfaces import msg
from robomem_ros.conversions.records import from_time, to_time

_SIZES = range(16, 8193)  # pixels, each way
# Each encoding's type of value, its values a pixel, and its conversion to RGB.
_COLORS: dict[str, tuple[str, int, int | None]] = {
    **{f"rgb{bits}": (kind, 3, None) for bits, kind in ((8, "u1"), (16, "u2"))},
    **{
        f"{name}{bits}": (kind, channels, code)
        for name, channels, code in (
            ("bgr", 3, cv2.COLOR_BGR2RGB),
            ("rgba", 4, cv2.COLOR_RGBA2RGB),
            ("bgra", 4, cv2.COLOR_BGRA2RGB),
            ("mono", 1, cv2.COLOR_GRAY2RGB),
            ("bayer_rggb", 1, cv2.COLOR_BayerRGGB2RGB),
            ("bayer_bggr", 1, cv2.COLOR_BayerBGGR2RGB),
            ("bayer_gbrg", 1, cv2.COLOR_BayerGBRG2RGB),
            ("bayer_grbg", 1, cv2.COLOR_BayerGRBG2RGB),
        )
        for bits, kind in ((8, "u1"), (16, "u2"))
    },
    "8UC1": ("u1", 1, cv2.COLOR_GRAY2RGB),
    "8UC3": ("u1", 3, cv2.COLOR_BGR2RGB),  # what cv_bridge calls an OpenCV image that is given no encoding
    **dict.fromkeys(("yuv422", "uyvy"), ("u1", 2, cv2.COLOR_YUV2RGB_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), ("u1", 2, cv2.COLOR_YUV2RGB_YUY2)),
    "nv12": ("u1", 1, cv2.COLOR_YUV2RGB_NV12),
    "nv21": ("u1", 1, cv2.COLOR_YUV2RGB_NV21),
}
_DEPTHS = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}  # millimetres and metres
_DEPTH_HEADER = struct.Struct("<iff")  # of compressed_depth_image_transport: format, and two constants


def to_image(pixels: NDArray[Any], encoding: str, header: Header) -> Image:
    height, width = pixels.shape[:2]
    data = array.array("B")
    data.frombytes(np.ascontiguousarray(pixels).data.cast("B"))
    return Image(
        header=header, height=height, width=width, encoding=encoding, step=len(data) // height, data=data
    )


def is_depth(image: Any) -> bool:
    return (image.format if hasattr(image, "format") else image.encoding).startswith(("16UC1", "32FC1"))


def to_rgb(image: Any) -> NDArray[np.uint8]:
    if is_depth(image):
        raise RobomemError("the colour topic carries depth images; name the camera's colour topic")
    if hasattr(image, "format"):
        return _decompressed(image, cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION)
    if image.encoding not in _COLORS:
        raise RobomemError(f"colour images cannot be '{image.encoding}'; have the driver send rgb8")
    kind, channels, conversion = _COLORS[image.encoding]
    # The colour plane of NV12 and NV21 follows the brightness plane, and is half as tall.
    pixels = _pixels(image, kind, channels, image.height // 2 if image.encoding.startswith("nv") else 0)
    if kind == "u2":
        pixels = (pixels >> 8).astype(np.uint8)
    try:
        return np.ascontiguousarray(pixels if conversion is None else cv2.cvtColor(pixels, conversion))
    except cv2.error as error:
        raise RobomemError(f"a {image.encoding} image cannot be {image.width}x{image.height}") from error


def to_depth_m(image: Any) -> NDArray[np.float32]:
    """Decode a depth image to metres, with 0 where there is no reading."""
    if hasattr(image, "format"):
        values = _decompressed_depth(image)
    elif image.encoding in _DEPTHS:
        values = _pixels(image, _DEPTHS[image.encoding], 1)[:, :, 0]
    else:
        raise RobomemError(f"depth images must be {', '.join(_DEPTHS)}, not '{image.encoding}'")
    if values.dtype.kind == "f":
        return np.where((values > 0) & (values < np.inf), values, 0).astype(np.float32, copy=False)
    return np.multiply(values, np.float32(0.001), dtype=np.float32)


def to_frame_set(message: Any) -> FrameSet:
    frames = tuple(
        Frame(
            frame_id=frame.frame_id,
            camera=frame.camera,
            stamp_ns=from_time(frame.stamp),
            rgb=to_rgb(frame.color),
            depth_m=to_depth_m(frame.depth),
            intrinsics=tuple(frame.intrinsics.tolist()),
            camera_to_base=frame.camera_to_base.reshape(4, 4),
            has_depth=frame.has_depth,
        )
        for frame in message.frames
    )
    return FrameSet(frames, dict(zip(message.joint_names, message.joint_positions, strict=True)))


def from_frame_set(frame_set: FrameSet) -> msg.FrameSet:
    """Convert a frame set to its message. Depth is sent in whole millimetres, which halves its bytes."""
    frames = [
        msg.Frame(
            frame_id=frame.frame_id,
            camera=frame.camera,
            stamp=to_time(frame.stamp_ns),
            color=to_image(frame.rgb, "rgb8", Header()),
            depth=to_image(_millimetres(frame.depth_m), "16UC1", Header()),
            has_depth=frame.has_depth,
            intrinsics=[float(value) for value in frame.intrinsics],
            camera_to_base=frame.camera_to_base.ravel(),
        )
        for frame in frame_set.frames
    ]
    joints = frame_set.joints
    return msg.FrameSet(frames=frames, joint_names=list(joints), joint_positions=list(joints.values()))


def _millimetres(depth_m: NDArray[np.float32]) -> NDArray[Any]:
    return cv2.addWeighted(depth_m, 1000, depth_m, 0, 0, dtype=cv2.CV_16U)  # scales, rounds and clips at once


def _pixels(image: Any, kind: str, channels: int, extra_rows: int = 0) -> NDArray[Any]:
    _check_size(image.width, image.height)
    dtype = np.dtype(kind).newbyteorder(">" if image.is_bigendian else "<")
    rows, row_bytes = image.height + extra_rows, image.width * channels * dtype.itemsize
    step = image.step or row_bytes
    if step < row_bytes or len(image.data) < (rows - 1) * step + row_bytes:
        raise RobomemError(
            f"a {image.width}x{image.height} {image.encoding} image cannot have {len(image.data)} bytes "
            f"and a step of {step}"
        )
    strides = (step, channels * dtype.itemsize, dtype.itemsize)
    return np.ndarray((rows, image.width, channels), dtype, image.data, strides=strides)


def _decompressed(image: Any, flags: int, skip: int = 0) -> NDArray[Any]:
    data = np.frombuffer(image.data, np.uint8)[skip:]
    pixels = cv2.imdecode(data, flags) if data.size else None
    if pixels is None:
        raise RobomemError(f"cannot decode a '{image.format}' image; have the driver send JPEG or PNG")
    _check_size(pixels.shape[1], pixels.shape[0])
    return pixels


def _decompressed_depth(image: Any) -> NDArray[Any]:
    has_header = "compressedDepth" in image.format
    values = _decompressed(image, cv2.IMREAD_UNCHANGED, _DEPTH_HEADER.size * has_header)
    if values.ndim != 2 or values.dtype != np.uint16:
        raise RobomemError(f"a '{image.format}' image holds no depth; use the raw or compressedDepth topic")
    if not (has_header and image.format.startswith("32FC1")):
        return values
    _, scale, offset = _DEPTH_HEADER.unpack_from(image.data)  # it holds inverse depth
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(values > 0, scale / (values.astype(np.float32) - offset), 0)


def _check_size(width: int, height: int) -> None:
    if width not in _SIZES or height not in _SIZES:
        raise RobomemError(
            f"an image is {width}x{height}; each side must be {_SIZES[0]} to {_SIZES[-1]} pixels"
        )
