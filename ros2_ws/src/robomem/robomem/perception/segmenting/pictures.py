"""Draws a view's instances at the size of its frame: as numbers for programs, and outlined for people."""

import itertools
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.perception.segmenting.segmenter import Instance
from robomem.perception.sensing.view import View

Numbers = NDArray[np.uint16]  # rows, columns; 0 is nothing, and the first instance is 1

# What makes a pixel unlike one that the view kept. Each of these counts as much as a step of the view.
_UNLIKE_M = 0.006
_UNLIKE_LEVELS = 30  # of 255, summed over red, green and blue
_TINT = 0.3
_GOLDEN_HUE = 0.381966  # of a turn; it keeps any few successive hues far apart
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def numbered(view: View, instances: Sequence[Instance]) -> Numbers:
    """Return a picture of the frame's size with each pixel's instance number.

    Each pixel takes the number of the most similar of the view's four pixels around it.
    """
    coarse, depth = np.zeros(len(view.depth), np.uint16), view.depth.copy()
    for number, instance in enumerate(instances, start=1):
        coarse[instance.pixels], depth[instance.pixels] = number, instance.depth
    frame = view.frame
    if view.stride == 1:
        return coarse.reshape(view.shape)
    rows, columns = (np.arange(side) / view.stride for side in frame.depth_m.shape)
    numbers, least = np.zeros(frame.depth_m.shape, np.uint16), np.full(frame.depth_m.shape, np.inf)
    colours, rgb = frame.rgb[:: view.stride, :: view.stride].reshape(-1, 3), frame.rgb.astype(np.int16)
    for down, right in itertools.product((0, 1), repeat=2):
        row = np.minimum(rows + down, view.shape[0] - 1).astype(np.intp)
        column = np.minimum(columns + right, view.shape[1] - 1).astype(np.intp)
        kept = np.add.outer(row * view.shape[1], column)
        costs = np.hypot.outer(rows - row, columns - column)
        costs += np.abs(colours[kept] - rgb).sum(axis=2) / _UNLIKE_LEVELS
        costs += np.minimum(np.abs(depth[kept] - frame.depth_m) / _UNLIKE_M, 8) * (frame.depth_m > 0)
        numbers, least = np.where(costs < least, coarse[kept], numbers), np.minimum(costs, least)
    return numbers


def innermost(mask: NDArray[np.bool_]) -> tuple[int, int]:
    """Return the column and row of the mask's pixel that is farthest from its outline."""
    inside = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    row, column = divmod(int(inside.argmax()), mask.shape[1])
    return column, row


def annotated(rgb: NDArray[np.uint8], numbers: Numbers) -> NDArray[np.uint8]:
    """Return the picture with each instance tinted, outlined and numbered."""
    hues = (np.arange(int(numbers.max()) + 1) * _GOLDEN_HUE % 1 * 180).astype(np.uint8)
    hsv = np.stack([hues, np.full_like(hues, 230), np.full_like(hues, 255)], axis=1)
    palette = np.asarray(cv2.cvtColor(hsv[None], cv2.COLOR_HSV2RGB), np.uint8)[0]
    scale = max(max(rgb.shape[:2]) / 800, 0.7)
    brush = np.ones((2 * round(1.6 * scale) + 1,) * 2, np.uint8)
    on_outline = cv2.morphologyEx(numbers, cv2.MORPH_GRADIENT, brush) > 0
    cover = (np.where(on_outline, 1.0, _TINT) * (numbers > 0))[..., None]
    picture = (rgb * (1 - cover) + palette[numbers] * cover).astype(np.uint8)
    for number in np.unique(numbers[numbers > 0]).tolist():
        column, row = innermost(numbers == number)
        (width, height), _ = cv2.getTextSize(str(number), _FONT, 0.5 * scale, 1)
        left, bottom = column - width // 2, row + height // 2
        cv2.rectangle(picture, (left - 2, bottom - height - 2), (left + width + 1, bottom + 3), (0, 0, 0), -1)
        cv2.putText(picture, str(number), (left, bottom), _FONT, 0.5 * scale, (255, 255, 255), 1, cv2.LINE_AA)
    return picture
