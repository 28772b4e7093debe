"""Shows a video's pictures to a memory."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from robomem.perception.sensing.shake import CameraMovedError
from robomem.recording.video import VideoWriter
from robomem.records import SECOND_NS, Event, Frame, FrameSet
from robomem.scene_memory import CAMERA, SceneMemory

_SHORTEST_S = 1 / 35  # between the pictures that are read
_BARE_RATE = 25  # of a stream that has no times
_START_S = 1.0  # a stamp of 0 means never


@dataclass
class Tally:
    frames: int = 0  # that the memory took
    seconds: float = 0.0
    unusable: int = 0  # taken while the camera was out of its place
    fault: str = ""


def fill(
    database: Path,
    pictures: Iterable[tuple[int, NDArray[np.uint8]]],
    *,
    video: Path | None = None,
    tell: Callable[[Event], object] = lambda _: None,
) -> Tally:
    """Read each picture with its time in ns. `video` gets a small copy, which a report plays in step."""
    tally, first_ns, last_s = Tally(), None, -math.inf
    writer = VideoWriter(video, [CAMERA]) if video else None
    try:
        with SceneMemory(database) as memory:
            for count, (stamp_ns, rgb) in enumerate(pictures):
                first_ns = stamp_ns if first_ns is None else first_ns
                now_s = (stamp_ns - first_ns) / SECOND_NS or count / _BARE_RATE
                if now_s - last_s < _SHORTEST_S:
                    continue
                tally.seconds = last_s = now_s
                try:
                    events = memory.observe(rgb, stamp_s=_START_S + now_s)
                    tally.frames += 1
                except CameraMovedError:
                    events, tally.unusable = [], tally.unusable + 1
                    tally.fault = tally.fault or f"the camera has moved at {now_s:.1f} s; it must stand still"
                for event in events:
                    tell(event)
                    if writer:
                        writer.caption(event.summary)
                if writer:
                    writer.write(
                        FrameSet(
                            (replace(_BLANK, stamp_ns=round((_START_S + now_s) * SECOND_NS), rgb=rgb),), {}
                        )
                    )
    finally:
        if writer:
            writer.close()
    return tally


_BLANK = Frame("", CAMERA, 0, np.empty(0, np.uint8), np.empty(0, np.float32), (0, 0, 0, 0), np.eye(4))
