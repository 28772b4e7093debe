"""Writes the cameras side by side to an H.264 file, with the latest events as a caption."""

from collections import deque
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from robomem.records import FrameSet

_WIDTH, _HEIGHT = 480, 360  # of each camera's tile
_LINES, _LINE_HEIGHT = 3, 22


class VideoWriter:
    def __init__(self, path: Path, cameras: list[str]) -> None:
        self._cameras = cameras
        self._canvas = np.zeros((_HEIGHT + _LINES * _LINE_HEIGHT + 10, _WIDTH * len(cameras), 3), np.uint8)
        # A fragmented file plays even if the process is killed before it closes.
        self._file = av.open(str(path), "w", format="mp4", options={"movflags": "frag_keyframe+empty_moov"})
        options = {"preset": "ultrafast", "tune": "zerolatency", "crf": "24", "g": "30"}
        self._stream = self._file.add_stream("h264", rate=10, options=options)
        self._stream.height, self._stream.width = self._canvas.shape[:2]
        self._stream.codec_context.time_base = Fraction(1, 1000)
        self._captions: deque[str] = deque(maxlen=_LINES)
        self._last_ns: int | None = None
        self._time_ms = 0

    def caption(self, text: str) -> None:
        self._captions.append(text)
        self._canvas[_HEIGHT:] = 0
        for row, line in enumerate(self._captions, start=1):
            shade = 255 if row == len(self._captions) else 130
            origin = (10, _HEIGHT + row * _LINE_HEIGHT)
            cv2.putText(
                self._canvas, line, origin, cv2.FONT_HERSHEY_SIMPLEX, 0.5, (shade,) * 3, 1, cv2.LINE_AA
            )

    def write(self, frame_set: FrameSet) -> None:
        if frame_set.stamp_ns == self._last_ns:
            return
        if self._last_ns is not None:
            self._time_ms += max((frame_set.stamp_ns - self._last_ns) // 1_000_000, 1)
        self._last_ns = frame_set.stamp_ns
        for frame in frame_set.frames:
            left = self._cameras.index(frame.camera) * _WIDTH
            self._canvas[:_HEIGHT, left : left + _WIDTH] = cv2.resize(frame.rgb, (_WIDTH, _HEIGHT))
        picture = av.VideoFrame.from_ndarray(self._canvas, format="rgb24")
        picture.pts = self._time_ms
        self._file.mux(self._stream.encode(picture))

    def close(self) -> None:
        self._file.mux(self._stream.encode())
        self._file.close()
