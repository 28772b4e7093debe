"""Fits a camera that stands still to the arm that moves before it."""

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.calibration.fit import FROM_AFAR, Estimate, Fit, fit
from robomem.calibration.meshes import ArmMesh
from robomem.calibration.search import candidates
from robomem.calibration.surfaces import DepthSequence
from robomem.robot.transforms import Array

_POINTS = 800  # for the search, from all keyframes
_IN_FRONT_M = 0.04  # of the background, up to 1 m away
_BACKGROUND = 0.8  # the quantile of a pixel's depths
_BEYOND_M = 100.0


def moving_pixels(sequence: DepthSequence) -> NDArray[np.bool_]:
    """Return for each keyframe which pixels show something in front of what they show in other keyframes."""
    filled = np.array([cv2.medianBlur(depth_m, 5) for depth_m in sequence.depths_m])
    filled[filled == 0] = _BEYOND_M  # a large hole is a background that is out of range
    background = np.sort(filled, axis=0)[round(_BACKGROUND * (len(filled) - 1))]
    in_front = (filled < background - _IN_FRONT_M * np.maximum(filled, 1)).astype(np.uint8)
    return np.array([cv2.erode(mask, np.ones((3, 3), np.uint8)) for mask in in_front], dtype=bool)


def fits_to_arm(sequence: DepthSequence, mesh: ArmMesh, guess: Array, pixels: NDArray[np.bool_]) -> list[Fit]:
    """Return a fit from each pose that puts many of these pixels of each keyframe on the arm."""
    seen = [
        sequence.points(depth_m, chosen, _POINTS // len(pixels))
        for depth_m, chosen in zip(sequence.depths_m, pixels, strict=True)
    ]
    starts = candidates(seen, sequence.arm_all_round(mesh, guess), guess)
    return [fit_to_arm(sequence, mesh, Estimate(start), FROM_AFAR) for start in starts]


def fit_to_arm(sequence: DepthSequence, mesh: ArmMesh, start: Estimate, gates_m: tuple[float, ...]) -> Fit:
    return fit(sequence, lambda now: sequence.arm(mesh, now.pose, now.delay_s), start, gates_m)
