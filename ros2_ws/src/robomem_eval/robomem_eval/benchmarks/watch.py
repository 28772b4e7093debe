"""Eight watch points on 720p, beside OpenCV's MOG2 background subtraction on the same frames."""

from collections.abc import Callable, Iterator
from time import perf_counter

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.recording.watch import Watch
from robomem_eval.benchmarks.result import BenchmarkResult

_WIDTH, _HEIGHT = 1280, 720
_PIXELS = [(column, row) for row in (240, 480) for column in (256, 512, 768, 1024)]
_FRAMES, _ROUNDS = 60, 3
_WARM_UP = 5  # frames; MOG2 allocates its model on the first


def run() -> list[BenchmarkResult]:
    """Time a watch and MOG2. Both get one thread, as in the nodes, though MOG2 could use more."""
    frames, threads = list(_clip()), cv2.getNumThreads()
    watch_ms, mog2_ms = [], []
    cv2.setNumThreads(1)
    for _ in range(_ROUNDS):
        watch_ms.append(_times_ms(Watch(frames[0], _PIXELS).see, frames))
        mog2_ms.append(_times_ms(cv2.createBackgroundSubtractorMOG2().apply, frames))
    cv2.setNumThreads(threads)
    return [
        BenchmarkResult(
            name="watch 8 points on a 720p frame",
            value=_mean(watch_ms),
            unit="ms",
            baseline_name="OpenCV's MOG2, one thread",
            baseline=_mean(mog2_ms),
            max_ratio=1 / 50,
        )
    ]


def _times_ms(see: Callable[[NDArray[np.uint8]], object], frames: list[NDArray[np.uint8]]) -> list[float]:
    times_ms = []
    for frame in frames:
        started = perf_counter()
        see(frame)
        times_ms.append((perf_counter() - started) * 1000)
    return times_ms[_WARM_UP:]


def _mean(rounds_ms: list[list[float]]) -> float:
    """Return the mean over frames of the best round. A median would hide the costly frames that change."""
    return float(np.min(rounds_ms, axis=0).mean())


def _clip() -> Iterator[NDArray[np.uint8]]:
    """Yield frames with sensor noise and drifting exposure. A block crosses a point; another flashes."""
    rng = np.random.default_rng(0)
    scene = cv2.resize(rng.integers(40, 200, (45, 80, 3), dtype=np.uint8), (_WIDTH, _HEIGHT))
    noise = rng.integers(-6, 7, (_HEIGHT + _FRAMES, _WIDTH, 3), dtype=np.int16)
    for index in range(_FRAMES):
        picture = scene.copy()
        picture[220:260, 10 * min(index, 36) : 10 * min(index, 36) + 40] = (220, 30, 30)
        if index == 45:
            picture[470:490, 758:778] = 255
        gain = 1 + 0.002 * index
        noisy = cv2.addWeighted(picture, gain, noise[index : index + _HEIGHT], 1, 0, dtype=cv2.CV_8U)
        yield np.asarray(noisy, dtype=np.uint8)
