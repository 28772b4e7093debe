"""Tells a frozen picture from a still scene, which a camera without noise also shows again and again."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from robomem.records import Frame
from robomem.robot.body import Posture
from robomem.robot.transforms import Array

Picture = NDArray[np.uint8] | NDArray[np.float32]

_NOISY_FRAMES = 15  # in a row; longer than a knock shakes a camera
_NOISY_SHARE = 0.1  # of the pixels rise, and as many fall; a change of light moves them all one way
_LONGEST_REPEAT_NS = 400_000_000  # a slow stream is paired with several frames of a quicker one
_MOVED = 0.01  # metres, or radians
_SAME_POSE = 1e-4


class FreezeDetector:
    """Detects that one camera's colour or depth picture repeats when it should change."""

    def __init__(self, *, is_depth: bool) -> None:
        self._is_depth = is_depth
        self._first: tuple[Frame, Posture] | None = None  # that had the present picture
        self._noisy_frames = 0

    def is_frozen(self, frame: Frame, posture: Posture, *, is_mobile: bool) -> bool:
        """Take the next frame, and return whether it repeats a picture that should have changed."""
        first, picture = self._first, self._picture_of(frame)
        if first and _are_equal(picture, self._picture_of(first[0])):
            if not is_mobile:  # then a new pose is no sign that the camera has moved
                frame = replace(frame, camera_to_base=first[0].camera_to_base)
            # A blank picture is too dark or too near, where no camera has noise.
            return self._must_differ(*first, frame, posture) and bool(picture.min() < picture.max())
        if first and self._noisy_frames < _NOISY_FRAMES:
            at_rest = np.abs(frame.camera_to_base - first[0].camera_to_base).max() < _SAME_POSE
            is_noise = at_rest and _differ_by_noise(picture, self._picture_of(first[0]))
            self._noisy_frames = self._noisy_frames + 1 if is_noise else 0
        self._first = (frame, posture)
        return False

    def _picture_of(self, frame: Frame) -> Picture:
        return frame.depth_m if self._is_depth else frame.rgb

    def _must_differ(self, first: Frame, posture_then: Posture, frame: Frame, posture: Posture) -> bool:
        if self._noisy_frames >= _NOISY_FRAMES and abs(frame.stamp_ns - first.stamp_ns) > _LONGEST_REPEAT_NS:
            return True
        if np.abs(posture.tool_to_base - posture_then.tool_to_base).max() < _MOVED:
            return False
        # Over a plain table, only a change of height or tilt is sure to show, and only in the depth.
        if self._is_depth and np.abs(frame.camera_to_base[2] - first.camera_to_base[2]).max() > _MOVED:
            return True
        then, now = _links_in(first, posture_then), _links_in(frame, posture)
        moved = np.linalg.norm(now - then, axis=0) > _MOVED
        radii_m = np.linalg.norm(posture.half_sizes, axis=1)
        # Joint states that lag put a link where it was not, so the picture must have had it there.
        was_shown = np.abs(_depth_past(first, then, radii_m)) < radii_m
        return bool((moved & (was_shown | (_depth_past(first, now, radii_m) > -radii_m))).any())


def _are_equal(first: Picture, second: Picture) -> bool:
    """Return whether two pictures are equal. A few rows are compared first, which is usually enough."""
    return np.array_equal(first[::32], second[::32]) and np.array_equal(first, second)


def _differ_by_noise(first: Picture, second: Picture) -> bool:
    if first.shape != second.shape:
        return False
    before, after = (np.atleast_3d(each)[::8, ::8, -1].astype(np.float32) for each in (first, second))
    return bool(min((after > before).mean(), (after < before).mean()) > _NOISY_SHARE)


def _links_in(frame: Frame, posture: Posture) -> Array:
    """Return the middle (3, n) of each of the robot's boxes, in the camera's optical frame."""
    pose = frame.camera_to_base
    return pose[:3, :3].T @ (posture.boxes_to_base[:, :3, 3] - pose[:3, 3]).T


def _depth_past(frame: Frame, middles: Array, radii_m: Array) -> Array:
    """Return how far behind each sphere's middle the depth reads; -inf if it is not wholly in view."""
    (fx, fy, cx, cy), (height, width) = frame.intrinsics, frame.depth_m.shape
    z = np.maximum(middles[2], 1e-3)
    columns, rows, radii_px = fx * middles[0] / z + cx, fy * middles[1] / z + cy, fx * radii_m / z
    inside = np.min([columns, width - 1 - columns, rows, height - 1 - rows], axis=0) > radii_px
    depth_m = frame.depth_m[(rows * inside).astype(int), (columns * inside).astype(int)]
    return np.where(inside & frame.has_depth, depth_m - z, -np.inf)
