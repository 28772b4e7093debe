"""Draws the arm, the workspace and the detections on each camera's picture, to show a calibration by eye."""

import itertools
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.config import RobotConfig
from robomem.perception.annotation import annotate
from robomem.perception.observer import Observer
from robomem.records import Frame, FrameSet
from robomem.robot.body import Body
from robomem.robot.pinhole import project
from robomem.robot.transforms import Array, transform

_ARM_INK, _WORKSPACE_INK, _TOOL_INK = (0, 200, 255), (0, 220, 0), (255, 0, 255)
_CORNERS = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))
_EDGES = [(a, b) for a, b in itertools.combinations(_CORNERS, 2) if np.count_nonzero(a - b) == 1]
_NEAREST_M = 0.03
_HEIGHT = 720


def snapshot(robot: RobotConfig, sets: Sequence[FrameSet]) -> NDArray[np.uint8]:
    """Return the last set's pictures side by side, with the arm, the workspace and the things drawn in.

    Give it half a second of sets, which the observer needs to find the things.
    """
    observer = Observer(robot)
    for frames in sets:
        observer.see(frames)
    posture = Body(robot).posture(sets[-1].joints)
    low, high = np.array(robot.workspace.min), np.array(robot.workspace.max)
    boxes = [
        (transform((low + high) / 2, np.eye(3)), (high - low) / 2, _WORKSPACE_INK),
        *zip(posture.boxes_to_base, posture.half_sizes, itertools.repeat(_ARM_INK)),
        (posture.tool_to_base, np.full(3, 0.003), _TOOL_INK),
    ]
    pictures = []
    for frame in sets[-1].frames:
        picture = annotate(frame, observer.entities)
        for box_to_base, half_size, ink in boxes:
            for start, end in _EDGES:
                line = box_to_base[:3, :3] @ (np.linspace(start, end, 24) * half_size).T
                _draw(picture, frame, line + box_to_base[:3, 3:], ink)
        cv2.putText(picture, frame.camera, (8, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.6, _TOOL_INK, 1, cv2.LINE_AA)
        width = round(picture.shape[1] * _HEIGHT / picture.shape[0])
        pictures.append(np.asarray(cv2.resize(picture, (width, _HEIGHT)), dtype=np.uint8))
    return np.hstack(pictures)


def _draw(picture: NDArray[np.uint8], frame: Frame, line: Array, ink: tuple[int, int, int]) -> None:
    """Draw the part of a straight line (3, n) that is in front of the camera."""
    ahead = frame.camera_to_base[:3, 2] @ (line - frame.camera_to_base[:3, 3:]) > _NEAREST_M
    pixels = (project(frame, line[:, ahead]).T + 0.5) * picture.shape[1] / frame.rgb.shape[1]
    cv2.polylines(picture, [pixels.astype(np.int32)], False, ink, 1, cv2.LINE_AA)
