"""Reads shapes from blobs. Geometry alone separates things of one hue, such as a red block in a red bowl."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.perception.blobs import Blob, blobs_of
from robomem.perception.colors import name_of
from robomem.perception.view import View
from robomem.robot.transforms import Array

_CONTAINER_M = 0.105  # anything wider is a bowl or a tray
_BLOCK_M = (0.018, 0.044)
_RIM_M = 0.009
_ABOVE_TRAY_M = 0.014
_TOP_FACE_M = 0.005
_ROUND_BELOW = 0.875  # share of its bounding rectangle that an outline fills; a circle fills 0.785
_CUP_ABOVE_M, _CARD_BELOW_M = 0.05, 0.018  # height of the top over the table
_SECTORS = 24


@dataclass(frozen=True, eq=False)
class Detection:
    blob: Blob
    shape: str | None  # None for a fragment
    top: Array  # middle of the top face or rim
    size_m: tuple[float, float] = (0.0, 0.0)  # along the yaw, across it
    yaw: float = 0.0

    @property
    def color(self) -> str:
        brightness = self.blob.view.rgb[self.blob.members].max(axis=1)
        return name_of(self.blob.hue, _quantile(brightness, 0.7))


@dataclass(frozen=True)
class _Outline:
    centre: tuple[float, float]
    long_m: float
    short_m: float
    yaw: float
    fill: float


def detect(view: View, table_z_m: float) -> list[Detection]:
    blobs, found = blobs_of(view), []
    for blob in blobs:
        if np.ptp(blob.points[:2], axis=1).max() > _CONTAINER_M:
            container, contents = _bowl(blob) or _tray(blob)
            found.append(container)
            blobs.extend(contents.pieces())
        else:
            found.extend(_solids(blob, table_z_m))
    return found


def _bowl(blob: Blob) -> tuple[Detection, Blob] | None:
    x, y, z = blob.points
    (centre_x, centre_y), radius_mm = cv2.minEnclosingCircle(_hull_mm(blob.points))
    centre_x, centre_y, radius = centre_x / 1000, centre_y / 1000, radius_mm / 1000
    inwards = radius - np.hypot(x - centre_x, y - centre_y)
    rim = inwards < _RIM_M
    angles = np.arctan2(y[rim] - centre_y, x[rim] - centre_x)
    sectors = np.unique((angles * (_SECTORS / math.tau) // 1).astype(int))
    top_z = _quantile(z[rim], 0.85)
    if len(sectors) < 0.6 * _SECTORS or top_z - z.min() < _ABOVE_TRAY_M:
        return None
    contents = (inwards > _RIM_M + 0.002) & (z > top_z - 0.02)
    bowl = Detection(blob.part(~contents), "bowl", np.array([centre_x, centre_y, top_z]), (2 * radius,) * 2)
    return bowl, blob.part(contents)


def _tray(blob: Blob) -> tuple[Detection, Blob]:
    low = blob.points[2] < _quantile(blob.points[2], 0.15) + _ABOVE_TRAY_M
    base = blob.part(low)
    outline = _outline(base.points, base.pitch_m)
    is_tray = outline.short_m > _CONTAINER_M and outline.fill > _ROUND_BELOW
    top = np.array([*outline.centre, _quantile(base.points[2], 0.93)])
    tray = Detection(base, "tray" if is_tray else None, top, (outline.long_m, outline.short_m), outline.yaw)
    return tray, blob.part(~low)


def _solids(blob: Blob, table_z_m: float) -> list[Detection]:
    z = blob.points[2]
    top_z = _quantile(z[z > _quantile(z, 0.9) - _TOP_FACE_M], 0.5)
    face = blob.points.compress(np.abs(z - top_z) < _TOP_FACE_M, axis=1)
    outline = _outline(face, blob.pitch_m)
    top, long_m, short_m = np.array([*outline.centre, top_z]), outline.long_m, outline.short_m
    is_flat = face.shape[1] * blob.pitch_m**2 > 0.4 * long_m * short_m
    in_a_row = round(long_m / short_m)
    if is_flat and _BLOCK_M[0] < short_m < _BLOCK_M[1]:  # blocks that touch are told apart as cubes
        step = np.array([math.cos(outline.yaw), math.sin(outline.yaw), 0.0]) * long_m / in_a_row
        return [
            Detection(
                blob,
                "block",
                top + step * (i - (in_a_row - 1) / 2),
                (long_m / in_a_row, short_m),
                outline.yaw,
            )
            for i in range(in_a_row)
        ]
    shape, height_m = None, top_z - table_z_m
    if is_flat and short_m >= _BLOCK_M[1] and long_m < 1.3 * short_m:
        shape = "card" if height_m < _CARD_BELOW_M else "cup" if height_m > _CUP_ABOVE_M else "button"
    return [Detection(blob, shape, top, (long_m, short_m), outline.yaw)]


def _outline(points: NDArray[np.float32], pitch_m: float) -> _Outline:
    hull = _hull_mm(points)
    (x, y), (along, across), angle = cv2.minAreaRect(hull)
    margin_m = pitch_m / 2  # pixel centres stop short of the edges
    return _Outline(
        centre=(x / 1000, y / 1000),
        long_m=max(along, across) / 1000 + margin_m,
        short_m=min(along, across) / 1000 + margin_m,
        yaw=math.radians(angle if along >= across else angle + 90),
        fill=cv2.contourArea(hull) / max(along * across, 1.0),
    )


def _hull_mm(points: NDArray[np.float32]) -> cv2.typing.MatLike:
    """OpenCV's tolerances are made for pixels, so it is given millimetres."""
    return cv2.convexHull(np.ascontiguousarray(points[:2].T * np.float32(1000)))


def _quantile(values: NDArray[np.float32] | NDArray[np.uint8], share: float) -> float:
    """np.quantile takes ten times as long on arrays this small."""
    rank = int(share * (len(values) - 1))
    return float(np.partition(values, rank)[rank])
