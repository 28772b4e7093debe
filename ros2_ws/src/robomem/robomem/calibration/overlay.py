"""Draws a calibration on the pictures that it was found from, to be judged by eye."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.calibration.cameras import CalibrationResult
from robomem.calibration.surfaces import THING, moved
from robomem.robot.pinhole import project_optical

_COLUMNS, _TILE_WIDTH = 3, 640
_FOUND_INK, _GUESS_INK, _SCENE_INK = (0, 255, 0), (255, 60, 60), (255, 0, 255)


def overlay(calibrations: Sequence[CalibrationResult]) -> NDArray[np.uint8]:
    """Return an RGB picture with a row of poses for each camera."""
    rows = []
    for each in calibrations:
        by_points = np.argsort(np.bincount(each.fit.keyframes))[::-1]
        rows.append(np.hstack([_tile(each, index) for index in np.resize(by_points[::2], _COLUMNS)]))
    return np.vstack(rows)


def _tile(calibration: CalibrationResult, index: int) -> NDArray[np.uint8]:
    sequence, estimate = calibration.sequence, calibration.fit.estimate
    rgb = sequence.keyframes[index].frames[sequence.camera].rgb
    scale = _TILE_WIDTH / rgb.shape[1]
    tile = np.asarray(cv2.resize(rgb, None, fx=scale, fy=scale), np.uint8)
    if calibration.scene:
        scene = calibration.scene.seen_from(sequence, estimate.delay_s)
        seen = moved(
            np.linalg.inv(estimate.pose), scene.points[(scene.keyframes == index) & (scene.kinds == THING)]
        )
        for column, row in (project_optical(sequence.frame, seen[seen[:, 2] > 0].T).T + 0.5) * scale:
            if 0 <= column < tile.shape[1] and 0 <= row < tile.shape[0]:
                cv2.circle(tile, (int(column), int(row)), 1, _SCENE_INK, -1)
    # A rough guess may put a wrist camera inside the hand, where its outline says nothing.
    guessed = [] if calibration.scene else [(calibration.guess, _GUESS_INK)]
    for pose, ink in (*guessed, (estimate.pose, _FOUND_INK)):
        arm = sequence.rendering(calibration.mesh, index, pose, estimate.delay_s).depth_m > 0
        mask = cv2.resize(arm.astype(np.float32), None, fx=scale, fy=scale) > 0.5
        outlines = cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        cv2.drawContours(tile, outlines, -1, ink, 1, cv2.LINE_AA)
    cv2.putText(tile, sequence.camera, (8, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.6, _SCENE_INK, 1, cv2.LINE_AA)
    return tile
