"""Decides which detection is which known entity."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from robomem.perception.detection import Detection
from robomem.perception.track import Track
from robomem.records import MIN_CONFIDENCE

_NEAR_M = 0.035
_NEVER = 1e3


def fit(track: Track, detection: Detection) -> float:
    """How well the detection's looks agree with the entity's, from 0 to 1."""
    if detection.shape != track.entity.shape or detection.blob.hue != track.hue:
        return 0.0
    known, seen = sorted(track.entity.size[:2]), sorted(detection.size_m)
    error = max(abs(a - b) / (a + 0.02) for a, b in zip(known, seen, strict=True))  # small things are coarser
    return min(1 - error, 0.99)


def match_near(
    tracks: Sequence[Track], detections: Sequence[Detection], now_ns: int
) -> dict[Track, Detection]:
    """Entities that are about where they were expected."""

    def cost(track: Track, detection: Detection) -> float:
        if fit(track, detection) < MIN_CONFIDENCE:
            return _NEVER
        x, y, z = track.predicted(now_ns)
        # Height counts double, so that the top block of a stack is not taken for the one beneath.
        distance = math.hypot(
            x - detection.top[0], y - detection.top[1], 2 * (z + track.entity.size[2] - detection.top[2])
        )
        return distance if distance < _NEAR_M else _NEVER

    return _assign(tracks, detections, cost)


def match_far(
    tracks: Sequence[Track], detections: Sequence[Detection], within_m: float = math.inf
) -> dict[Track, Detection]:
    """Entities that have turned up somewhere else, known by their looks alone."""

    def cost(track: Track, detection: Detection) -> float:
        alike = fit(track, detection) >= MIN_CONFIDENCE and detection.color == track.entity.color
        distance = math.dist(track.entity.position[:2], detection.top[:2])
        return distance if alike and distance < within_m else _NEVER

    return _assign(tracks, detections, cost)


def _assign(
    tracks: Sequence[Track], detections: Sequence[Detection], cost: Callable[[Track, Detection], float]
) -> dict[Track, Detection]:
    if not tracks or not detections:
        return {}
    costs = np.array([[cost(track, detection) for detection in detections] for track in tracks])
    pairs = zip(*linear_sum_assignment(costs), strict=True)
    return {tracks[row]: detections[column] for row, column in pairs if costs[row, column] < _NEVER}
