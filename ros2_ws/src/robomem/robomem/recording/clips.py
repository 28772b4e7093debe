"""Reads the pictures of a video file."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from robomem.errors import RobomemError
from robomem.records import SECOND_NS

_SIZES = range(16, 8193)  # pixels, each way


def read_video(path: Path) -> Iterator[tuple[int, NDArray[np.uint8]]]:
    """Each picture's time from the start in ns, and its RGB: upright, and at the size of the first."""
    if not path.is_file():
        raise RobomemError(f"{path}: no such file")
    count = 0
    try:
        with av.open(f"file:{path}", metadata_errors="ignore") as file:  # never a URL, whatever its name
            for stream in file.streams.video[:1]:
                for count, frame in enumerate(file.decode(stream), start=1):
                    if count == 1:
                        width, height, turns = frame.width, frame.height, round(frame.rotation / 90)
                    if width not in _SIZES or height not in _SIZES:
                        raise RobomemError(f"{path}: each side must be {_SIZES[0]} to {_SIZES[-1]} pixels")
                    rgb = np.rot90(frame.to_ndarray(format="rgb24", width=width, height=height), turns)
                    yield max(round((frame.time or 0) * SECOND_NS), 0), np.ascontiguousarray(rgb, np.uint8)
    except (av.FFmpegError, OSError) as error:
        fault = f"damaged after {count} frames" if count else "not a video that FFmpeg can read"
        raise RobomemError(f"{path}: {fault} ({error.strerror})") from error
    if not count:
        raise RobomemError(f"{path}: holds no video frames")
