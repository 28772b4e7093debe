"""Finds words for a thing's colour and form, for people and planners. Perception never acts on them."""

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.records import CONTAINER, OBJECT, Entity

_HUE_ENDS_DEG = {"red": 16, "orange": 41, "yellow": 76, "green": 176, "blue": 256, "purple": 336}
_COLOURS = (*_HUE_ENDS_DEG, "brown", "pink", "")
_BROWN, _PINK, _NEUTRAL = range(len(_HUE_ENDS_DEG), len(_COLOURS))
_BLACK_BELOW, _WHITE_ABOVE = 62, 153  # brightness, of 255
_PLAIN = 0.75  # the share of a plain thing that has its main hue
_BLOCK_M, _WIDE_M = 0.05, 0.105
_FLAT_M, _TALL_M = 0.018, 0.05


def described(entity: Entity, rgb: NDArray[np.uint8], *, flat_top: bool) -> Entity:
    """Return the entity with its `shape` and `color`. `rgb` (n, 3) is what shows of it, highest first."""
    hues = _hues_of(rgb)
    shares = np.bincount(hues, minlength=len(_COLOURS)) / len(hues)
    if shares[_NEUTRAL] < _PLAIN:  # print, glare and shade are mostly neutral
        shares[_NEUTRAL] *= 0.4
    hue = int(shares.argmax())
    own = rgb[hues == hue].max(axis=1)
    # What faces up is best lit: the top, or the floor of a container.
    brightness = np.quantile(own, 0.8) if entity.floor_m else np.median(own[: len(own) // 4 + 1])
    neutral = "black" if brightness < _BLACK_BELOW else "white" if brightness > _WHITE_ABOVE else "grey"
    shape = _shape_of(entity, plain=shares[hue] > _PLAIN, flat_top=flat_top)
    return entity.but(shape=shape, color=_COLOURS[hue] or neutral)


def _shape_of(entity: Entity, *, plain: bool, flat_top: bool) -> str:
    length_m, width_m, height_m = entity.size
    even = length_m < 1.35 * width_m
    if entity.drawer:
        return "drawer"
    if entity.is_container:
        if entity.circular:
            return "bowl" if width_m > max(_WIDE_M, 1.4 * height_m) else CONTAINER
        return "bin" if length_m < 1.15 * width_m and width_m > 0.09 else CONTAINER
    if height_m < _FLAT_M and entity.circular and width_m < 0.14:
        return "target"
    if width_m > _WIDE_M:
        return "tray" if height_m < 0.03 and (plain or entity.floor_m) else OBJECT
    if not (flat_top and even):
        return OBJECT
    if height_m < _FLAT_M:
        return "card" if width_m > 0.04 else OBJECT
    if width_m < _BLOCK_M and height_m < 1.4 * width_m and not (entity.circular and width_m > 0.042):
        return "block" if plain else OBJECT
    if height_m <= _TALL_M:
        return "button" if plain else OBJECT
    return "cup" if plain and height_m < 1.8 * width_m else OBJECT


def _hues_of(rgb: NDArray[np.uint8]) -> NDArray[np.intp]:
    angle, saturation, value = cv2.cvtColor(rgb[None].astype(np.float32), cv2.COLOR_RGB2HSV)[0].T
    hues = np.searchsorted(list(_HUE_ENDS_DEG.values()), angle) % len(_HUE_ENDS_DEG)
    hues[(angle < 52) & (saturation < 0.58)] = _BROWN
    hues[((angle > 315) | (angle < 10)) & (saturation < 0.5) & (value > 130)] = _PINK
    hues[(saturation < 0.17) | (saturation * value < 26)] = _NEUTRAL
    daylight, lamplight = np.abs(angle - 230) < 30, np.abs(angle - 30) < 20
    hues[(daylight | lamplight) & (saturation < 0.27) & (value > 90)] = _NEUTRAL  # white or grey in those
    return hues
