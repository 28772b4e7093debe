"""Fills a memory from the pictures of a video."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from robomem.perception.sensing.shake import CameraMovedError
from robomem.recording.summary import ReplaySummary
from robomem.recording.video import VideoWriter
from robomem.records import SECOND_NS, Event
from robomem.scene_memory import CAMERA, SceneMemory

Pictures = Iterable[tuple[int, NDArray[np.uint8]]]  # each with its time in ns

_SHORTEST_S, _LONGEST_S = 1 / 35, 0.19  # between the pictures that are read
_FEW, _THING_S = 8, 0.006  # each further thing adds this, as it is weighed against all that are near it
_AHEAD = 6  # pictures
_BARE_RATE = 25  # of a stream that has no times
START_S = 1.0  # a stamp of 0 means never


def fill(
    database: Path,
    pictures: Pictures,
    *,
    copy: Path | None = None,
    tell: Callable[[Event], object] = lambda _: None,
) -> ReplaySummary:
    """Show the pictures to a memory. `copy` gets a small video of them, which a report plays in step."""
    frames, unusable, now_s, fault = 0, 0, 0.0, ""
    last_s, things = -math.inf, set[str]()
    with ExitStack() as opened:
        memory = opened.enter_context(SceneMemory(database))
        writer = opened.enter_context(closing(VideoWriter(copy, [CAMERA]))) if copy else None
        for now_s, rgb in _timed(_read_ahead(pictures)):
            if now_s - last_s < min(_SHORTEST_S + max(len(things) - _FEW, 0) * _THING_S, _LONGEST_S):
                continue
            last_s = now_s
            try:
                events, frames = memory.observe(rgb, stamp_s=START_S + now_s), frames + 1
            except CameraMovedError:
                events, unusable = [], unusable + 1
                fault = fault or f"the camera has moved by {now_s:.1f} s; it must stand still"
            for event in events:
                things.update(event.entity_ids)
                tell(event)
                if writer:
                    writer.caption(event.summary)
            if writer:
                writer.write_pictures({CAMERA: rgb}, round((START_S + now_s) * SECOND_NS))
    return ReplaySummary(frames=frames, seconds=now_s, unusable=unusable, fault=fault)


def _read_ahead(pictures: Pictures) -> Pictures:
    """Decode the next few pictures on another thread, while this one is being tracked."""
    source = iter(pictures)
    with ThreadPoolExecutor(1) as pool:
        coming = deque(pool.submit(next, source, None) for _ in range(_AHEAD))
        while picture := coming.popleft().result():
            coming.append(pool.submit(next, source, None))
            yield picture


def _timed(pictures: Pictures) -> Iterator[tuple[float, NDArray[np.uint8]]]:
    """Yield each picture with its time since the first."""
    first_ns = None
    for count, (stamp_ns, rgb) in enumerate(pictures):
        first_ns = stamp_ns if first_ns is None else first_ns
        yield (stamp_ns - first_ns) / SECOND_NS or count / _BARE_RATE, rgb
