"""Frames as the memory keeps them."""

from collections.abc import Iterable

import cv2

from robomem.records import EvidenceFrame, FrameSet

_JPEG_QUALITY = 90


def as_evidence(frame_sets: Iterable[FrameSet]) -> tuple[EvidenceFrame, ...]:
    return tuple(
        EvidenceFrame(
            frame_id=frame.frame_id,
            camera=frame.camera,
            stamp_ns=frame.stamp_ns,
            jpeg=cv2.imencode(
                ".jpg", cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY]
            )[1].tobytes(),
        )
        for frame_set in frame_sets
        for frame in frame_set.frames
    )
