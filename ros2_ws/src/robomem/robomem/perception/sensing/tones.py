"""Converts colours to tones, which do not change with exposure or white balance.

A tone is the logarithm of a colour over the table's, as brightness, red against green, and yellow against
blue. Shading changes only the first.
"""

from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

Tones = NDArray[np.float32]  # ..., 3

_BLACK_LEVEL = 20  # of 255; it keeps the noise of dark pixels from growing without bound
_LOG = np.log(np.arange(256, dtype=np.float32) + _BLACK_LEVEL)
_SHADING = 0.5  # brightness counts for less, as it differs between the faces of one thing
_AXES = np.array([[_SHADING / 3] * 3, [0.7, -0.7, 0.0], [0.4, 0.4, -0.8]], np.float32)
_DARK_LEVEL = 80
# By how much one colour's brightness, vividness and hue vary: always, and more for each unit of vividness.
_NEAR, _NEAR_IF_VIVID = np.array([[0.17], [0.14], [0.14]]), np.array([[0.1], [0.16], [0.04]])


def tones_of(rgb: NDArray[np.uint8], reference: Tones | None = None) -> Tones:
    """Return a picture's tones. `reference` is the table's tone, as computed with no reference."""
    offset = np.zeros(3, np.float32) if reference is None else -reference
    return np.asarray(cv2.transform(cv2.LUT(rgb, _LOG), np.column_stack([_AXES, offset])), np.float32)


def rgb_of(tones: Tones, reference: Tones) -> NDArray[np.float32]:
    """Return the colours (n, 3) that tones (n, 3) have in the light of `reference`."""
    return (np.exp((tones + reference) @ np.linalg.inv(_AXES).T) - _BLACK_LEVEL).clip(0, 255)


def distances(first: Tones, second: Tones) -> NDArray[np.float32]:
    """Return the distance from each of the first tones (n, 3) to each of the second (m, 3)."""
    squares = (first * first).sum(axis=1)[:, None] + (second * second).sum(axis=1) - 2 * first @ second.T
    return np.sqrt(np.maximum(squares, 0))


def likeness(known: Tones, tones: Tones, reference: Tones) -> NDArray[np.float32]:
    """Return 1 for each tone (n, 3) that is one of the known (m, 3), and below 0 for another colour.

    Shade dulls a vivid colour, but hardly turns its hue.
    """
    axes, origins = _axes_of(known.astype(np.float32).tobytes(), tuple(reference.round(2).tolist()))
    offsets = np.square(axes @ tones.T - origins)
    count = len(known)
    nearest = (offsets[:count] + offsets[count:-count] + offsets[-count:]).min(axis=0)
    return np.asarray(1 - np.sqrt(nearest), np.float32)


@lru_cache(maxsize=512)
def _axes_of(packed: bytes, reference: tuple[float, ...]) -> tuple[Tones, Tones]:
    """Return rows that give a tone's brightness, vividness and hue against each known one, and zeros."""
    known = np.frombuffer(packed, np.float32).reshape(-1, 3)
    hues = (known + reference)[:, 1:]
    vividness = np.hypot(*hues.T)
    cos, sin = hues.T / vividness.clip(1e-6) + np.outer((1, 0), vividness < 1e-6)
    zeros, ones = np.zeros_like(cos), np.ones_like(cos)
    axes = np.array([[ones, zeros, zeros], [zeros, cos, sin], [zeros, -sin, cos]])
    near = _NEAR + _NEAR_IF_VIVID * vividness
    level = np.exp((known + reference)[:, 0] / _SHADING)
    near[1:] *= np.where(
        vividness < _NEAR[1], (_DARK_LEVEL / level).clip(1, 2), 1
    )  # a dark grey's hue is noisy
    axes = (axes / near[:, None]).transpose(0, 2, 1)
    return axes.reshape(-1, 3).astype(np.float32), (axes * known).sum(axis=2).reshape(-1, 1).astype(
        np.float32
    )


def may_be_skin(rgb: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """Return which colours (n, 3) skin may have, as wood and cardboard do too."""
    hue_deg, saturation, value = cv2.cvtColor(rgb.astype(np.float32)[None], cv2.COLOR_RGB2HSV)[0].T
    return np.asarray(
        ((hue_deg < 35) | (hue_deg > 350)) & (saturation > 0.15) & (saturation < 0.62) & (value > 60)
    )
