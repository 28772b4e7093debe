"""Estimates the pose of a camera that has no robot, so that a bump does not seem to move the things."""

import math
from dataclasses import replace

import numpy as np

from robomem.errors import RobomemError
from robomem.perception.sensing.landmarks import CameraLocator
from robomem.perception.sensing.table import Table, find_table, pose_over_table
from robomem.records import Frame
from robomem.robot.pinhole import depth_of_plane, has_same_view
from robomem.robot.transforms import Array, transform

_TILTED = 0.03  # radians or metres; a table that seems to have moved by more shows that the camera has
_NO_TABLE = "no table is in view at z = 0 of `camera_to_base`; correct it, or leave it out"
# What is assumed of a colour camera that has no calibration. A long lens errs least on any film.
_FOCAL_LENGTH = 3.0  # over the picture's longer side
_PITCH_RAD = math.radians(30)
_OVER_HORIZON_RAD = math.radians(15)
_ACROSS_M = 0.8  # what that side spans, in the picture's middle


class CameraPose:
    """Keeps one camera's pose up to date from the table's plane and from landmarks."""

    def __init__(self) -> None:
        self._locator = CameraLocator()
        self._pose: Array | None = None
        self._last: Frame | None = None
        self._given: Frame | None = None  # the first with the pose that the caller now gives
        self._table: Table | None = None  # by `_pose`, when that was found

    def posed(self, frame: Frame, given: Array | None) -> Frame:
        """Return the frame with its pose. A `given` pose is used when it changes, and then corrected."""
        if self._last and frame.has_depth != self._last.has_depth:
            raise RobomemError("give `depth_m` with every frame or with none; an empty one may be all zeros")
        self._last = self._located(frame, given) if frame.has_depth else self._over_table(frame, given)
        return self._last

    def _over_table(self, frame: Frame, given: Array | None) -> Frame:
        """Return a colour frame with the depth of the bare table, from a pose that is given or guessed."""
        last = self._last if self._last and self._last.intrinsics == frame.intrinsics else None
        pose = given if given is not None else last.camera_to_base if last else _guessed_pose(frame)
        frame = replace(frame, camera_to_base=pose)
        if last and has_same_view(frame, last):
            return replace(frame, depth_m=last.depth_m)
        frame = replace(frame, depth_m=depth_of_plane(frame, 0.0))
        if not find_table(frame, None):
            raise RobomemError(_NO_TABLE)
        return frame

    def _located(self, frame: Frame, given: Array | None) -> Frame:
        told = frame if given is None else replace(frame, camera_to_base=given)
        is_news = given is not None and not (self._given and has_same_view(told, self._given))
        if is_news:
            pose = told.camera_to_base
        elif self._pose is None:
            pose = pose_over_table(frame)
        elif (located := self._locator.locate(frame)) is not None:
            pose = located
        else:
            pose = self._levelled(replace(frame, camera_to_base=self._pose))
        frame = replace(frame, camera_to_base=pose)
        if pose is not self._pose:
            self._table = find_table(frame, None) or self._table
        if not self._table:
            raise RobomemError(_NO_TABLE)
        self._pose, self._given = pose, told if is_news else self._given
        self._locator.accept(frame)
        return frame

    def _levelled(self, frame: Frame) -> Array:
        """Return the frame's pose, corrected for height and tilt if the table is seen to be elsewhere."""
        last, before, table = frame.camera_to_base, self._table, find_table(frame, None)
        if table and before:
            is_level = np.abs(table.plane - before.plane)[:2].max() < _TILTED
            if is_level and abs(table.z_m - before.z_m) < _TILTED / 3:
                return last
        try:
            over_table = pose_over_table(frame)
        except RobomemError:
            return last
        up = np.array([0.0, 0.0, 1.0])
        forward = np.cross(up, last[:3, 0]) / np.linalg.norm(last[:2, 0])
        foot = transform((*last[:2, 3], 0.0), np.column_stack([forward, np.cross(up, forward), up]))
        return np.asarray(foot @ over_table)


def guessed_lens(height: int, width: int) -> tuple[float, float, float, float]:
    """Return intrinsics for a picture of this size that has none."""
    focal_px = _FOCAL_LENGTH * max(height, width)
    return focal_px, focal_px, (width - 1) / 2, (height - 1) / 2


def _guessed_pose(frame: Frame) -> Array:
    """Return the pose of a camera that looks down at a table from its side."""
    fx, fy, _, cy = frame.intrinsics
    pitch = min(max(_PITCH_RAD, math.atan2(cy, fy) + _OVER_HORIZON_RAD), math.pi / 2)
    right, forward = np.array([0.0, -1.0, 0.0]), np.array([math.cos(pitch), 0.0, -math.sin(pitch)])
    position = (0.0, 0.0, _ACROSS_M * fx / max(frame.rgb.shape) * math.sin(pitch))
    return transform(position, np.column_stack([right, np.cross(forward, right), forward]))
