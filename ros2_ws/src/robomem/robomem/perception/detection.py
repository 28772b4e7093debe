"""A detection, and the measures of points that every shape is read with."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.perception.blobs import Blob
from robomem.perception.colors import name_of
from robomem.robot.transforms import Array

TOP_FACE_M = 0.005
ROUND_BELOW = 0.875  # share of its bounding rectangle that an outline fills; a circle fills 0.785


@dataclass(frozen=True, eq=False)
class Detection:
    blob: Blob
    shape: str | None  # None for a fragment
    top: Array  # middle of the top face or rim
    size_m: tuple[float, float] = (0.0, 0.0)  # along the yaw, across it
    yaw: float = 0.0
    knob: tuple[float, ...] = ()
    depth_m: float = 0.0  # of a bin, from its rim down to its floor

    @property
    def color(self) -> str:
        members = self.blob.members
        if self.shape == "block":  # blocks in a row share their blob
            apart_m = np.hypot(*(self.blob.points[:2] - self.top[:2, None]))
            members = members[apart_m <= apart_m.min() + max(self.size_m) / 2]
        return name_of(self.blob.hue, quantile(self.blob.view.rgb[members].max(axis=1), 0.7))


@dataclass(frozen=True)
class Outline:
    centre: tuple[float, float]
    long_m: float
    short_m: float
    yaw: float
    fill: float

    def offsets(self, points: NDArray[np.float32]) -> Array:
        """How far points (3, n) lie from its middle: along its yaw, and across it."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return np.abs(np.array([[cos, sin], [-sin, cos]]) @ (points[:2] - np.array(self.centre)[:, None]))


def top_of(blob: Blob) -> float:
    z = blob.points[2]
    return quantile(z[z > quantile(z, 0.9) - TOP_FACE_M], 0.5)


def outline_of(points: NDArray[np.float32], pitch_m: float) -> Outline:
    hull = hull_mm(points)
    (x, y), (along, across), angle = cv2.minAreaRect(hull)
    margin_m = pitch_m / 2  # pixel centres stop short of the edges
    return Outline(
        centre=(x / 1000, y / 1000),
        long_m=max(along, across) / 1000 + margin_m,
        short_m=min(along, across) / 1000 + margin_m,
        yaw=math.radians(angle if along >= across else angle + 90),
        fill=cv2.contourArea(hull) / max(along * across, 1.0),
    )


def hull_mm(points: NDArray[np.float32]) -> cv2.typing.MatLike:
    """OpenCV's tolerances are made for pixels, so it is given millimetres."""
    return cv2.convexHull(np.ascontiguousarray(points[:2].T * np.float32(1000)))


def quantile(values: NDArray[np.float32] | NDArray[np.uint8] | Array, share: float) -> float:
    """np.quantile takes ten times as long on arrays this small."""
    rank = int(share * (len(values) - 1))
    return float(np.partition(values, rank)[rank])
