"""Frames as JPEG: how the memory and the recording keep them."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from robomem.records import EvidenceFrame, Frame, FrameSet, Record

_JPEG_QUALITY = 90
_HEADER_BYTES = 20  # the start of a JPEG and its JFIF segment, which must come first
_COMMENT = b"\xff\xfe"  # the marker of a comment segment
_CALIBRATION = b"robomem calibration "


class CameraCalibration(Record):
    """A camera's intrinsics and pose, as they are stored in the JPEG of a frame."""

    size: tuple[int, int]  # width and height in pixels
    intrinsics: tuple[float, float, float, float]  # fx, fy, cx, cy
    camera_to_base: tuple[float, ...]  # the first three rows, one after another


def as_evidence(frame_sets: Iterable[FrameSet]) -> tuple[EvidenceFrame, ...]:
    return tuple(evidence_of(frame) for frame_set in frame_sets for frame in frame_set.frames)


def evidence_of(frame: Frame) -> EvidenceFrame:
    """Return the frame as a JPEG with its calibration in a comment, so that things can be drawn on it."""
    calibration = CameraCalibration(
        size=(frame.rgb.shape[1], frame.rgb.shape[0]),
        intrinsics=frame.intrinsics,
        camera_to_base=tuple(frame.camera_to_base[:3].ravel().round(5).tolist()),
    )
    comment = _CALIBRATION + calibration.model_dump_json().encode()
    segment = _COMMENT + (len(comment) + 2).to_bytes(2, "big") + comment
    plain = to_jpeg(frame.rgb)
    jpeg = plain[:_HEADER_BYTES] + segment + plain[_HEADER_BYTES:]
    return EvidenceFrame(frame_id=frame.frame_id, camera=frame.camera, stamp_ns=frame.stamp_ns, jpeg=jpeg)


def calibration_of(jpeg: bytes) -> CameraCalibration | None:
    """Return what `evidence_of` wrote into a JPEG, or None if the picture is from elsewhere."""
    length = int.from_bytes(jpeg[_HEADER_BYTES + 2 : _HEADER_BYTES + 4], "big")
    comment = jpeg[_HEADER_BYTES + 4 : _HEADER_BYTES + 2 + length]
    try:
        return CameraCalibration.model_validate_json(comment.removeprefix(_CALIBRATION))
    except ValidationError:
        return None


def to_jpeg(rgb: NDArray[np.uint8]) -> bytes:
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()


def from_jpeg(jpeg: bytes) -> NDArray[np.uint8]:
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB), dtype=np.uint8)
