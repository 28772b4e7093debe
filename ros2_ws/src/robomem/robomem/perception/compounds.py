"""Reads things that are more than one plain solid: a knob on a base, a deep bin, a ringed target."""

import math

import numpy as np
from numpy.typing import NDArray

from robomem.perception.blobs import Blob
from robomem.perception.colors import NEUTRAL, UNNAMED
from robomem.perception.detection import ROUND_BELOW, TOP_FACE_M, Detection, outline_of, quantile, top_of
from robomem.perception.view import View

_KNOB_M = (0.025, 0.056)
_LOWEST_STEP_M = 0.011
_SQUATTEST_BLOCK = 0.65  # height over width; what is flatter is a part of what it stands on
_LEDGE_M = (0.005, 0.018)  # where the base is looked for, out from the knob
_LEDGE_POINTS = 8
_HOLLOW_ABOVE_M = 0.035  # a lower base has no room for a block, and is a button's plate
_BIN_DEPTH = 0.4  # height over width, at least
_BIN_MOUTH_M = 0.01  # by which the camera must see down into it
_TARGET_M = (0.05, 0.14)
_TARGET_BELOW_M = 0.012
_TARGET_POINTS = 40


def knobbed(blob: Blob, table_z_m: float) -> tuple[Detection, Blob] | None:
    """A button on its plate or a cup with a handle, and the rest of the blob, which may hold more.

    Seen from straight above, the step parts a knob from its base, so the base is sought in the whole view.
    """
    z, top_z = blob.points[2], top_of(blob)
    if top_z - table_z_m < 2 * _LOWEST_STEP_M:
        return None
    for face in blob.part(np.abs(z - top_z) < TOP_FACE_M).pieces():
        outline = outline_of(face.points, face.pitch_m)
        width_m = outline.long_m
        if not _KNOB_M[0] < outline.short_m <= width_m < _KNOB_M[1]:
            continue
        out_m = outline.offsets(blob.points).max(axis=0) - width_m / 2
        alike = blob.view.points.compress(blob.view.hues == blob.hue, axis=1)
        beyond_m = outline.offsets(alike).max(axis=0) - width_m / 2
        ledge = alike.compress((beyond_m > _LEDGE_M[0]) & (beyond_m < _LEDGE_M[1]), axis=1)
        if ledge.shape[1] < _LEDGE_POINTS:
            continue
        base_z = quantile(ledge[2], 0.8)
        if not _LOWEST_STEP_M < top_z - base_z < _SQUATTEST_BLOCK * width_m:
            continue
        knob = blob.part((out_m < _LEDGE_M[0]) & (z > (base_z + top_z) / 2))
        outline = outline_of(knob.points, knob.pitch_m)  # its sides are sampled better than its top's edge
        top, rest = np.array([*outline.centre, top_z]), blob.part(out_m > _LEDGE_M[1] + TOP_FACE_M)
        if base_z - table_z_m < _HOLLOW_ABOVE_M:
            return Detection(knob, "button", top, (outline.long_m,) * 2), rest
        side_m = 2 * quantile(outline.offsets(ledge).max(axis=0), 0.7)
        handle = (outline.long_m - knob.pitch_m / 2, top_z - base_z)
        return Detection(knob, "cup", top, (side_m, side_m), outline.yaw, handle), rest
    return None


def is_part(detection: Detection, of: Detection) -> bool:
    """The floor of a bin, the base of a knob or a button's plate, read as if it stood alone."""
    if detection is of or not (
        of.shape == "bin" or of.knob or (detection.shape, of.shape) == ("card", "button")
    ):
        return False
    within = math.dist(detection.top[:2], of.top[:2]) < of.size_m[1] / 2
    return within and detection.top[2] < of.top[2] + TOP_FACE_M and detection.shape not in ("block", "bin")


def as_bin(blob: Blob, table_z_m: float) -> Detection | None:
    """A deep box that is open at the top."""
    top_z = top_of(blob)
    if top_z - table_z_m < _BIN_DEPTH * _KNOB_M[1]:
        return None
    rim = blob.part(np.abs(blob.points[2] - top_z) < TOP_FACE_M)
    outline = outline_of(rim.points, rim.pitch_m)
    if outline.fill < ROUND_BELOW or not _KNOB_M[1] < outline.short_m < (top_z - table_z_m) / _BIN_DEPTH:
        return None
    top = np.array([*outline.centre, top_z])
    mouth = top[:, None] + np.array([[0, 1, -1, 0, 0], [0, 0, 0, 1, -1], [0] * 5]) * outline.short_m / 5
    if not blob.view.sees_past(mouth, _BIN_MOUTH_M):
        return None
    depth_m = top_z - max(float(blob.view.heights_at(mouth).min()), table_z_m)
    return Detection(blob, "bin", top, (outline.long_m, outline.short_m), outline.yaw, depth_m=depth_m)


def targets(view: View, table_z_m: float) -> tuple[list[Detection], NDArray[np.bool_]]:
    """Flat discs with rings of a colour and white, and which of the view's points they take up."""
    taken, found = np.zeros(len(view.hues), bool), list[Detection]()
    low = (view.points[2] < table_z_m + _TARGET_BELOW_M) & (view.hues != UNNAMED) & ~view.claimed
    if min((low & (view.hues == NEUTRAL)).sum(), (low & (view.hues != NEUTRAL)).sum()) < _TARGET_POINTS / 4:
        return found, taken
    for disc in Blob(view, np.flatnonzero(low), view.borders_robot).pieces(any_hue=True):
        counts = np.bincount(view.hues[disc.members], minlength=NEUTRAL + 2)
        hue = NEUTRAL + 1 + int(counts[NEUTRAL + 1 :].argmax())
        size = len(disc.members)
        if size < _TARGET_POINTS or counts[NEUTRAL] < 0.1 * size or counts[hue] < 0.3 * size:
            continue
        rings = disc.part(view.hues[disc.members] == hue)
        outline = outline_of(rings.points, rings.pitch_m)
        if _TARGET_M[0] < outline.short_m <= outline.long_m < _TARGET_M[1] and outline.fill < ROUND_BELOW:
            taken[disc.members] = True
            if outline.long_m < 1.2 * outline.short_m:
                top = np.array([*outline.centre, quantile(rings.points[2], 0.5)])
                found.append(Detection(rings, "target", top, (outline.long_m,) * 2))
    return found, taken
