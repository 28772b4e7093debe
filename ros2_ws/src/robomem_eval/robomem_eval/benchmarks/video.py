"""Filling a memory from a 720p video of things that circle, beside the time for which the video plays."""

import math
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import av
import cv2
import numpy as np

from robomem.recording.clips import read_video
from robomem.video.filling import fill
from robomem_eval.benchmarks.result import BenchmarkResult

_WIDTH, _HEIGHT, _RATE, _SECONDS = 1280, 720, 30, 8
_CUP = np.array([(-55, 60), (55, 60), (40, -90), (-40, -90)])


def run() -> list[BenchmarkResult]:
    """Time all of a replay but the program's start: decoding, tracking, the ledger and the report's copy."""
    with TemporaryDirectory(prefix="robomem-bench-") as scratch:
        _write_clip(video := Path(scratch, "clip.mp4"))
        started = perf_counter()
        fill(Path(scratch, "memory.db"), read_video(video), copy=Path(scratch, "copy.mp4"))
        taken_s = perf_counter() - started
    return [
        BenchmarkResult(
            name="replay a 720p video with three moving look-alikes",
            value=taken_s,
            unit="s",
            baseline_name="its length",
            baseline=_SECONDS,
            max_ratio=1,
        )
    ]


def _write_clip(path: Path) -> None:
    with av.open(str(path), "w") as file:
        stream = file.add_stream("h264", rate=_RATE, options={"preset": "veryfast"})
        stream.width, stream.height = _WIDTH, _HEIGHT
        for index in range(_RATE * _SECONDS):
            picture = np.full((_HEIGHT, _WIDTH, 3), (196, 170, 130), np.uint8)
            cv2.circle(picture, (150, 600), 25, (40, 80, 210), -1)
            for cup in range(3):
                angle = 2 * max(index / _RATE - 1, 0) + cup * math.tau / 3 + 0.3
                place = (round(640 + 330 * math.sin(angle)), round(400 + 70 * math.cos(angle)))
                cv2.fillConvexPoly(picture, _CUP + place, (210, 40, 40))
            file.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        file.mux(stream.encode())
