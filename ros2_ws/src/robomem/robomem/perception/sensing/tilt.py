"""Measures how far a camera's pose tilts the table, fitting the plane only when the depth has changed."""

import math

import numpy as np
from numpy.typing import NDArray

from robomem.errors import RobomemError
from robomem.perception.sensing.table import dominant_plane
from robomem.records import Frame
from robomem.robot.transforms import Array

_COLUMNS = 32
_CHANGE, _CHANGED_SHARE = 0.012, 0.25  # of a reading, and of all readings; a turn of 2° changes more
_SAME_HEIGHT_M = 0.03
_LOWEST_M = 0.35  # from lower down, a tray and a bowl fill the view, and pass for one tilted plane
_STEEPEST_RAD = math.radians(30)


class TiltMeter:
    def __init__(self, table_z_m: float) -> None:
        self._table_z_m = table_z_m
        self._plane: Array | None = None  # in the optical frame
        self._depth_m: NDArray[np.float32] = np.empty((0, 0), np.float32)  # when it was fitted

    def forget(self) -> None:
        self._depth_m = self._depth_m[:0]

    def tilt_rad(self, frame: Frame) -> float | None:
        """Return the angle between the measured table and the calibrated one, or None if it is unknown.

        A turn leaves the table at the same distance, so a plane at another distance is not taken for it.
        """
        *up, height_m = frame.camera_to_base[2]
        if height_m - self._table_z_m < _LOWEST_M:
            return None
        stride = max(frame.depth_m.shape[1] // _COLUMNS, 1)
        depth_m = frame.depth_m[::stride, ::stride]
        if self._has_changed(depth_m):
            self._depth_m = depth_m
            try:
                self._plane = dominant_plane(frame)
            except RobomemError:
                self._plane = None
        if self._plane is None or abs(self._plane[3] - (height_m - self._table_z_m)) > _SAME_HEIGHT_M:
            return None
        tilt_rad = math.acos(np.clip(self._plane[:3] @ up, -1, 1))
        return tilt_rad if tilt_rad < _STEEPEST_RAD else None

    def _has_changed(self, depth_m: NDArray[np.float32]) -> bool:
        if depth_m.shape != self._depth_m.shape:
            return True
        changed = np.abs(depth_m - self._depth_m) > _CHANGE * depth_m * np.maximum(depth_m, 1)
        return bool(changed.sum() > _CHANGED_SHARE * np.count_nonzero(depth_m))
