"""Reads shapes from blobs. Geometry alone separates things of one hue, such as a red block in a red bowl."""

import math

import cv2
import numpy as np

from robomem.perception.blobs import Blob, blobs_of
from robomem.perception.colors import UNNAMED
from robomem.perception.compounds import as_bin, is_part, knobbed, targets
from robomem.perception.detection import (
    ROUND_BELOW,
    TOP_FACE_M,
    Detection,
    hull_mm,
    outline_of,
    quantile,
    top_of,
)
from robomem.perception.view import View

_CONTAINER_M = 0.105  # anything wider is a bowl or a tray
_BLOCK_M = (0.018, 0.046)
_WIDEST_ROW_M = 0.044  # a wider oblong is a box
_SMALLEST_BIN_M, _SMALLEST_BASE_M = 0.075, 0.05
_RIM_M = 0.009
_ABOVE_TRAY_M = 0.014
_CUP_ABOVE_M, _CARD_BELOW_M = 0.05, 0.018  # height of the top over the table
_SECTORS = 24


def detect(view: View, table_z_m: float) -> list[Detection]:
    found, on_targets = targets(view, table_z_m)
    blobs = blobs_of(view, ~on_targets)
    for blob in blobs:
        extent_m = np.ptp(blob.points[:2], axis=1).max()
        if extent_m > _SMALLEST_BIN_M and (bin_ := as_bin(blob, table_z_m)):
            found.append(bin_)
        elif blob.hue == UNNAMED:
            continue
        elif _may_have_knob(blob, extent_m, table_z_m) and (stepped := knobbed(blob, table_z_m)):
            found.append(stepped[0])
            blobs.extend(stepped[1].pieces())
        elif extent_m > _CONTAINER_M:
            container, contents = _bowl(blob) or _tray(blob)
            found.append(container)
            blobs.extend(contents.pieces())
        else:
            found.extend(_solids(blob, table_z_m))
    return [detection for detection in found if not any(is_part(detection, other) for other in found)]


def _may_have_knob(blob: Blob, extent_m: float, table_z_m: float) -> bool:
    """Too wide for a block, or not seen to reach down to the table."""
    return extent_m > _SMALLEST_BASE_M or bool(blob.points[2].min() - table_z_m > _ABOVE_TRAY_M)


def _bowl(blob: Blob) -> tuple[Detection, Blob] | None:
    x, y, z = blob.points
    (centre_x, centre_y), radius_mm = cv2.minEnclosingCircle(hull_mm(blob.points))
    centre_x, centre_y, radius = centre_x / 1000, centre_y / 1000, radius_mm / 1000
    inwards = radius - np.hypot(x - centre_x, y - centre_y)
    rim = inwards < _RIM_M
    angles = np.arctan2(y[rim] - centre_y, x[rim] - centre_x)
    sectors = np.unique((angles * (_SECTORS / math.tau) // 1).astype(int))
    top_z = quantile(z[rim], 0.85)
    if len(sectors) < 0.6 * _SECTORS or top_z - z.min() < _ABOVE_TRAY_M:
        return None
    contents = (inwards > _RIM_M + 0.002) & (z > top_z - 0.02)
    bowl = Detection(blob.part(~contents), "bowl", np.array([centre_x, centre_y, top_z]), (2 * radius,) * 2)
    return bowl, blob.part(contents)


def _tray(blob: Blob) -> tuple[Detection, Blob]:
    low = blob.points[2] < quantile(blob.points[2], 0.15) + _ABOVE_TRAY_M
    base = blob.part(low)
    outline = outline_of(base.points, base.pitch_m)
    is_tray = outline.short_m > _CONTAINER_M and outline.fill > ROUND_BELOW
    top = np.array([*outline.centre, quantile(base.points[2], 0.93)])
    tray = Detection(base, "tray" if is_tray else None, top, (outline.long_m, outline.short_m), outline.yaw)
    return tray, blob.part(~low)


def _solids(blob: Blob, table_z_m: float) -> list[Detection]:
    z, top_z = blob.points[2], top_of(blob)
    face = blob.points.compress(np.abs(z - top_z) < TOP_FACE_M, axis=1)
    outline = outline_of(face, blob.pitch_m)
    top, long_m, short_m = np.array([*outline.centre, top_z]), outline.long_m, outline.short_m
    is_flat = face.shape[1] * blob.pitch_m**2 > 0.4 * long_m * short_m
    in_a_row = round(long_m / short_m)
    widest_m = _WIDEST_ROW_M if in_a_row > 1 else _BLOCK_M[1]
    if is_flat and _BLOCK_M[0] < short_m < widest_m:  # blocks that touch are told apart as cubes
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
