"""What a many-coloured thing looks like from any side: the share of it that each hue takes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from robomem.perception.colors import hues_of

_DARK = 8  # a bin after the hues: the hue of a dark pixel is mostly noise
_DARK_BELOW = 55  # of 255
_TRACE = 0.02  # a hue with a smaller share is not one of the thing's own


def palette_of(rgb: NDArray[np.uint8]) -> tuple[float, ...]:
    """Of pixels (n, 3)."""
    shares = np.bincount(_bins(rgb), minlength=_DARK + 1) / len(rgb)
    return tuple(shares.round(3).tolist())


def likeness(known: Sequence[float], seen: Sequence[float]) -> float:
    """The Bhattacharyya coefficient: 1 for the same shares, 0 for no hue in common."""
    return float(np.sqrt(np.multiply(known, seen)).sum())


def belong(palette: Sequence[float], rgb: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """Which pixels (n, 3) have one of the palette's hues. A part of a thing may lack the others."""
    return np.asarray(palette)[_bins(rgb)] >= _TRACE


def _bins(rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return np.where(rgb.max(axis=1, initial=0) < _DARK_BELOW, np.uint8(_DARK), hues_of(rgb))
