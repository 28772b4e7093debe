"""Keeps the pose of a camera that has no robot to answer to, so that a bump moves the camera and no thing."""

from dataclasses import replace

import numpy as np

from robomem.errors import RobomemError
from robomem.perception.sensing.landmarks import Locator
from robomem.perception.sensing.table import Table, find_table, pose_over_table
from robomem.records import Frame
from robomem.robot.pinhole import has_same_view
from robomem.robot.transforms import Array, transform

_TILTED = 0.03  # radians or metres; a table that seems to have moved by more shows that the camera has


class CameraPose:
    def __init__(self) -> None:
        self._locator = Locator()
        self._pose: Array | None = None
        self._given: Frame | None = None  # the first with the pose that the caller now gives
        self._table: Table | None = None  # by `_pose`, when that was found

    def posed(self, frame: Frame, given: Array | None) -> Frame:
        """Return the frame with its pose. A given one counts when it is new, and is corrected thereafter."""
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
            raise RobomemError(
                "no table is in view at z = 0 of `camera_to_base`; correct it, or leave it out"
            )
        self._pose, self._given = pose, told if is_news else self._given
        self._locator.accept(frame)
        return frame

    def _levelled(self, frame: Frame) -> Array:
        """Keep the frame's pose while the table is where that has it, or while something hides the table."""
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
