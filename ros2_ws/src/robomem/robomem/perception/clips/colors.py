"""Names colours. White, grey and black are one hue, since shading turns one into another."""

import cv2
import numpy as np
from numpy.typing import NDArray

UNNAMED, NEUTRAL = 0, 1  # skin and wood are unnamed
_HUE_ENDS_DEG = {"red": 16, "orange": 41, "yellow": 76, "green": 176, "blue": 256, "purple": 336}
_HUES = {name: index for index, name in enumerate(_HUE_ENDS_DEG, start=2)}
_BLACK_BELOW, _WHITE_ABOVE = 62, 153  # brightness, of 255


def _hue_table() -> NDArray[np.uint8]:
    levels = np.arange(4, 256, 8, dtype=np.float32)
    rgb = np.stack(np.meshgrid(levels, levels, levels, indexing="ij"), axis=-1).reshape(-1, 1, 3)
    angle, saturation, value = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV).reshape(-1, 3).T
    table = (np.searchsorted(list(_HUE_ENDS_DEG.values()), angle) % len(_HUES) + 2).astype(np.uint8)
    table[(angle < 52) & (saturation < 0.58)] = UNNAMED
    table[(saturation < 0.17) | (saturation * value < 26)] = NEUTRAL
    return table


_TABLE = _hue_table()


def hues_of(rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The hue of each pixel (n, 3)."""
    coarse = (rgb >> 3).astype(np.intp)
    return _TABLE[(coarse[:, 0] << 10) | (coarse[:, 1] << 5) | coarse[:, 2]]


def hue_of(color: str) -> int:
    return UNNAMED if color == "brown" else _HUES.get(color, NEUTRAL)


def name_of(hue: int, brightness: float) -> str:
    if hue == UNNAMED:
        return "brown"
    if hue != NEUTRAL:
        return list(_HUES)[hue - 2]
    return "black" if brightness < _BLACK_BELOW else "white" if brightness > _WHITE_ABOVE else "grey"
