"""Finds the table: the plane near the workspace's floor that most of the picture lies on."""

from dataclasses import dataclass

import numpy as np

from robomem.config import Box
from robomem.records import Frame
from robomem.robot.pinhole import rays_of
from robomem.robot.transforms import Array

_SEARCH_M = 0.04  # how far the table may be from where the config puts it
_MIN_POINTS = 60


@dataclass(frozen=True, eq=False)
class Table:
    plane: Array  # the height of a point above the table is plane @ (x, y, z, 1)
    z_m: float  # in the middle of the workspace


def find_table(frame: Frame, workspace: Box) -> Table | None:
    stride = max(frame.depth_m.shape[1] // 40, 1)
    depth = frame.depth_m[::stride, ::stride].ravel()
    points = frame.camera_to_base[:3, :3] @ (rays_of(frame, stride) * depth) + frame.camera_to_base[:3, 3:]
    low, high = np.array(workspace.min), np.array(workspace.max)
    within = ((points[:2] > low[:2, None]) & (points[:2] < high[:2, None])).all(axis=0)
    x, y, z = points[:, within & (depth > 0) & (np.abs(points[2] - low[2]) < _SEARCH_M)]
    if z.size < _MIN_POINTS:
        return None
    terms = np.column_stack([x, y, np.ones_like(x)])
    fit = np.array([0.0, 0.0, np.median(z)])
    for band_m in (0.007, 0.004, 0.003):
        near = np.abs(terms @ fit - z) < band_m
        if near.sum() < _MIN_POINTS:
            return None
        fit = np.linalg.lstsq(terms[near], z[near], rcond=None)[0]
    return Table(np.array([-fit[0], -fit[1], 1.0, -fit[2]]), float(fit @ [*(low + high)[:2] / 2, 1.0]))
