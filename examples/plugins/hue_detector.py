"""A detector that knows things by their hue. Choose it with `perception: {detector: {name: hues}}`."""

from collections.abc import Mapping

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.models.detector import Found

HUES = {"cereal": 0, "soup": 112, "basket": 62}  # OpenCV's, from 0 to 179


class HueDetector:
    def detect(self, rgb: NDArray[np.uint8], thresholds: Mapping[str, float]) -> list[Found]:
        """`thresholds` has the names that are looked for, each with the score that it needs."""
        hue, saturation, _ = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV))
        found = []
        for name in thresholds.keys() & HUES:
            mask = (np.abs((hue.astype(int) - HUES[name] + 90) % 180 - 90) < 10) & (saturation > 120)
            left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
            if width and (score := mask.sum() / (width * height)) >= thresholds[name]:
                found.append(Found(name, float(score), (left, top, left + width, top + height)))
        return found
