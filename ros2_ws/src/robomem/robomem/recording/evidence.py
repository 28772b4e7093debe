"""Frames as JPEG: how the memory and the recording keep them."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.records import EvidenceFrame, Frame, FrameSet

_JPEG_QUALITY = 90


def as_evidence(frame_sets: Iterable[FrameSet]) -> tuple[EvidenceFrame, ...]:
    return tuple(evidence_of(frame) for frame_set in frame_sets for frame in frame_set.frames)


def evidence_of(frame: Frame) -> EvidenceFrame:
    return EvidenceFrame(
        frame_id=frame.frame_id, camera=frame.camera, stamp_ns=frame.stamp_ns, jpeg=to_jpeg(frame.rgb)
    )


def to_jpeg(rgb: NDArray[np.uint8]) -> bytes:
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()


def from_jpeg(jpeg: bytes) -> NDArray[np.uint8]:
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB), dtype=np.uint8)
