"""Judges a camera's calibration by where it puts the table."""

import math

import numpy as np

from robomem.config import Box
from robomem.errors import RobomemError
from robomem.perception.sensing.table import Table, find_table
from robomem.records import Frame
from robomem.robot.pinhole import rays_of
from robomem.robot.transforms import Array

MAX_TILT_DEG = 2.0
_OFF_M = 0.01
_MIN_READINGS = 200
_ON_PLANE_M = 0.01
_GUESSES = 200
_CALIBRATE = "run `robomem calibrate`; the pose must be the optical frame's (z forward, y down)"


def survey(frame: Frame, workspace: Box, *, must_see: bool = True) -> str:
    """Return a sentence on where the camera sees the table.

    Raises RobomemError if that is not where the config has it.
    """
    table = find_table(frame, workspace)
    if not table and not must_see:
        return "not judged, as it does not show the table where the config has it; see --snapshot"
    plane = _unit(table) if table else _largest_plane(frame)
    tilt_deg = math.degrees(math.acos(min(abs(plane[2]), 1.0)))
    if tilt_deg > MAX_TILT_DEG:
        raise RobomemError(f"its calibration tilts the table by {tilt_deg:.1f} degrees; {_CALIBRATE}")
    middle = (np.array(workspace.min) + workspace.max)[:2] / 2
    z_m = float(-(plane[:2] @ middle + plane[3]) / plane[2])
    off_mm = (z_m - workspace.min[2]) * 1000
    if abs(off_mm) > _OFF_M * 1000:
        raise RobomemError(
            f"its calibration puts the table at z = {z_m:.3f} m, {abs(off_mm):.0f} mm "
            f"{'above' if off_mm > 0 else 'below'} the floor of robot.workspace; if a ruler agrees, "
            f"change the workspace, else {_CALIBRATE}"
        )
    if not table:
        raise RobomemError(f"it sees too little of the workspace; aim it there, or {_CALIBRATE}")
    return f"it sees the table {abs(off_mm):.0f} mm and {tilt_deg:.1f} degrees from where the config has it"


def _unit(table: Table) -> Array:
    return table.plane / np.linalg.norm(table.plane[:3])


def _largest_plane(frame: Frame) -> Array:
    """Return the largest plane in the picture, by RANSAC. Its product with (x, y, z, 1) is a distance."""
    stride = max(frame.depth_m.shape[1] // 60, 1)
    depth = frame.depth_m[::stride, ::stride].ravel()
    if np.count_nonzero(depth) < _MIN_READINGS:
        raise RobomemError("its depth image is nearly empty; is the table within the camera's range?")
    seen = (rays_of(frame, stride) * depth)[:, depth > 0]
    points = (frame.camera_to_base[:3, :3] @ seen + frame.camera_to_base[:3, 3:]).T
    a, b, c = np.random.default_rng(0).choice(points, (3, _GUESSES))
    normals = np.cross(b - a, c - a)
    spans = np.linalg.norm(normals, axis=1)
    near = np.abs(points @ normals.T - (a * normals).sum(axis=1)) < _ON_PLANE_M * spans
    inliers = points[near[:, near.sum(axis=0).argmax()]]
    normal = np.linalg.svd(inliers - inliers.mean(axis=0), full_matrices=False)[2][-1]
    return np.append(normal, -np.median(inliers @ normal))
