"""Recognises the parts of a product that have their own colour: a bottle's cap, a carton's side, a knob."""

import numpy as np

from robomem.geometry import beyond, quantile
from robomem.perception.segmenting.patches import Patch
from robomem.volumes import footprint_of

_CAP_M = 0.048  # across and high, at most
_BOTTLE_M = 0.07  # high, at least
_FLUSH_M = 0.007
_BASE_M, _SQUAT = 0.11, 0.62


def is_packaging(part: Patch, whole: Patch) -> bool:
    if part.is_flat or whole.is_flat:
        return False
    lower, upper = sorted((part, whole), key=lambda patch: patch.top_m)
    return len(upper.hull) > 2 and (
        _is_side_of(lower, upper) or _is_cap_of(upper, lower) or _is_knob_on(upper, lower)
    )


def _is_side_of(lower: Patch, upper: Patch) -> bool:
    """Whether `lower` is a wall that runs straight down from the outline of `upper`, with no top."""
    if lower.top_m > upper.top_m - _FLUSH_M or lower.borders[upper].touching < 3:
        return False
    return bool((np.abs(beyond(upper.edges, lower.points)) < _FLUSH_M).mean() > 0.88)


def _is_cap_of(upper: Patch, lower: Patch) -> bool:
    """Whether `upper` is small, and sits where the shoulder of a tall `lower` narrows to it."""
    if max(upper.sides_m[0], upper.top_m - lower.top_m) > _CAP_M or lower.top_m - lower.bottom_m < _BOTTLE_M:
        return False
    out_m, neck = beyond(upper.edges, lower.points), lower.points[2] > lower.top_m - 0.005
    return upper.top_m > lower.top_m and quantile(out_m[neck], 0.85) < 0.012 and quantile(out_m, 0.7) > 0.005


def _is_knob_on(upper: Patch, lower: Patch) -> bool:
    """Whether `upper` is squat, and sits in the middle of a small base of its own hue."""
    length_m = upper.sides_m[0]
    if not 0.008 < upper.top_m - lower.top_m < _SQUAT * length_m or lower.sides_m[0] > min(
        2.2 * length_m, _BASE_M
    ):
        return False
    hues = [np.median(patch.tones[:, 1:], axis=0) for patch in (upper, lower)]
    apart_m = np.hypot(*(footprint_of(upper.points).centre - footprint_of(lower.points).centre))
    return bool(np.linalg.norm(hues[0] - hues[1]) < 0.1 and apart_m < 0.45 * lower.sides_m[0])
