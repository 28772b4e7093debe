"""Writes the cameras side by side to an H.264 file, with the latest events as a caption."""

import textwrap
from collections import deque
from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.files import write_whole
from robomem.recording.video_stamps import STAMPS_SUFFIX, TILE_SIZE, VideoStamps
from robomem.records import FrameSet

_WIDTH, _HEIGHT = TILE_SIZE
_LINES, _LINE_HEIGHT, _CHARACTER_WIDTH = 3, 22, 9
_MILLISECOND_NS = 1_000_000
_CLOSING_MS = 2000  # the last picture stays, so that its caption can be read


class VideoWriter:
    def __init__(self, path: Path, cameras: list[str]) -> None:
        self._cameras = cameras
        self._stamps, self._stamps_path = VideoStamps(cameras=tuple(cameras)), path.with_suffix(STAMPS_SUFFIX)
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
        lines = textwrap.wrap(text, self._canvas.shape[1] // _CHARACTER_WIDTH, max_lines=_LINES)
        self._captions.extend(lines)
        self._canvas[_HEIGHT:] = 0
        for row, line in enumerate(self._captions, start=1):
            shade = 255 if row > len(self._captions) - len(lines) else 130
            origin = (10, _HEIGHT + row * _LINE_HEIGHT)
            cv2.putText(
                self._canvas, line, origin, cv2.FONT_HERSHEY_SIMPLEX, 0.5, (shade,) * 3, 1, cv2.LINE_AA
            )

    def write(self, frame_set: FrameSet) -> None:
        self.write_pictures({frame.camera: frame.rgb for frame in frame_set.frames}, frame_set.stamp_ns)

    def write_pictures(self, pictures: Mapping[str, NDArray[np.uint8]], stamp_ns: int) -> None:
        if stamp_ns == self._last_ns:
            return
        self._advance_to(stamp_ns)
        for camera, rgb in pictures.items():
            left = self._cameras.index(camera) * _WIDTH
            self._canvas[:_HEIGHT, left : left + _WIDTH] = cv2.resize(rgb, (_WIDTH, _HEIGHT))
        self._encode(self._time_ms)

    def close(self) -> None:
        for after_ms in range(100, _CLOSING_MS + 1, 100):
            self._encode(self._time_ms + after_ms)
        self._file.mux(self._stream.encode())
        self._file.close()

    def _advance_to(self, stamp_ns: int) -> None:
        """Move the video's time on to a stamp. A long pause is cut short, and a jump back is skipped."""
        gap_ms = 0 if self._last_ns is None else (stamp_ns - self._last_ns) / _MILLISECOND_NS
        self._last_ns = stamp_ns
        if 0 < gap_ms <= _CLOSING_MS:
            start_ms, start_ns = self._stamps.stretches[-1]
            self._time_ms = max(start_ms + (stamp_ns - start_ns) // _MILLISECOND_NS, self._time_ms + 1)
        else:
            self._time_ms += _CLOSING_MS if gap_ms > 0 else 1 if gap_ms else 0
            self._stamps = self._stamps.but(stretches=(*self._stamps.stretches, (self._time_ms, stamp_ns)))
            write_whole(self._stamps_path, self._stamps)

    def _encode(self, time_ms: int) -> None:
        picture = av.VideoFrame.from_ndarray(self._canvas, format="rgb24")
        picture.pts = time_ms
        self._file.mux(self._stream.encode(picture))
