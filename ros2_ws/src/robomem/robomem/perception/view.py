"""One frame as points that stand above the table and are not the robot."""

from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.config import Box
from robomem.perception.colors import UNNAMED, hues_of
from robomem.perception.table import Table
from robomem.records import Frame
from robomem.robot.body import Posture
from robomem.robot.pinhole import project, rays_of
from robomem.robot.transforms import Array

_ABOVE_TABLE_M = 0.005
_COARSEST_M = 0.0045  # a picture with more detail than this needs is thinned
_AROUND_WORKSPACE_M = 0.12
_KERNEL = np.ones((3, 3), np.uint8)


class View:
    def __init__(self, frame: Frame, table: Table, posture: Posture, workspace: Box) -> None:
        self.frame = frame
        sample = frame.depth_m[::16, ::16]
        typical_m = float(np.median(sample[sample > 0])) if sample.any() else 1.0
        self._stride = stride = max(int(_COARSEST_M * frame.intrinsics[0] / typical_m), 1)
        self._depth = np.ascontiguousarray(frame.depth_m[::stride, ::stride])
        self.shape = self._depth.shape
        depth, rays = self._depth.ravel(), rays_of(frame, stride)
        levelled = frame.camera_to_base[:3].astype(np.float32)  # z is made to be square to the table
        levelled[2] = table.plane @ frame.camera_to_base + [0, 0, 0, table.z_m]
        self._z = (levelled[2, :3] @ rays) * depth + levelled[2, 3]

        pixels = np.flatnonzero((self._z > table.z_m + _ABOVE_TABLE_M) & (depth > 0))
        points = levelled[:, :3] @ (rays.take(pixels, axis=1) * depth[pixels]) + levelled[:, 3:]
        on_robot = posture.contains(points)
        self._robot = self._mask(pixels[on_robot])
        rgb = frame.rgb[::stride, ::stride].reshape(-1, 3).take(pixels, axis=0)
        hues = hues_of(rgb)
        foreign = self._mask(pixels[(hues == UNNAMED) & ~on_robot])
        self._occluders = np.maximum(self._robot, cv2.morphologyEx(foreign, cv2.MORPH_OPEN, _KERNEL))
        keep = ~on_robot
        for axis in (0, 1):
            keep &= points[axis] > workspace.min[axis] - _AROUND_WORKSPACE_M
            keep &= points[axis] < workspace.max[axis] + _AROUND_WORKSPACE_M

        self.points: NDArray[np.float32] = points.compress(keep, axis=1)  # 3, n
        self.pixels, self.hues, self.rgb = pixels[keep], hues[keep], rgb.compress(keep, axis=0)
        self.pitch_m = depth[self.pixels] * (stride / frame.intrinsics[0])  # between neighbouring points
        self.claimed = np.zeros(len(self.pixels), bool)  # by pointed entities

    def borders_occluder(self) -> NDArray[np.bool_]:
        """Which points lie beside the picture's edge, or beside the robot or a hand that is in front."""
        occluders = self._occluders.copy()
        occluders.ravel()[self.pixels[self.claimed]] = 0
        return self._borders(occluders)

    @cached_property
    def borders_robot(self) -> NDArray[np.bool_]:
        """The same without hands, whose colour is also that of wood and cardboard."""
        return self._borders(self._robot)

    def sees_past(self, points: Array, by_m: float) -> bool:
        """Whether most of these points (3, n) are plainly empty: their pixels show something lower."""
        return self.share_seen_past(points, by_m) > 0.7

    def share_seen_past(self, points: Array, by_m: float) -> float:
        return float((self.heights_at(points) < points[2] - by_m).mean())

    def heights_at(self, points: Array) -> Array:
        """The height of what the pixel of each point (3, n) shows; its own height if there is no reading."""
        pixels = self._pixels_at(points)
        read = (pixels >= 0) & (self._depth.ravel()[pixels] > 0) & self.frame.has_depth
        return np.where(read, self._z[pixels], points[2])

    def around(self, position: Array, radius_m: float) -> tuple[Array, NDArray[np.uint8]]:
        """The points (3, n) and colours (n, 3) of all pixels near a place, the table's too."""
        frame = self.frame
        depth_m = frame.camera_to_base[:3, 2] @ (position - frame.camera_to_base[:3, 3])
        reach = radius_m * frame.intrinsics[0] / max(depth_m, radius_m)
        middle = project(frame, position[:, None])[::-1, 0]
        rows, columns = (
            np.arange(max(int((at - reach) / self._stride), 0), min(int((at + reach) / self._stride), end))
            for at, end in zip(middle, self.shape, strict=True)
        )
        pixels = (rows[:, None] * self.shape[1] + columns).ravel()
        in_camera = rays_of(frame, self._stride)[:, pixels] * self._depth.ravel()[pixels]
        xy = frame.camera_to_base[:2, :3] @ in_camera + frame.camera_to_base[:2, 3:]
        rgb = frame.rgb[np.ix_(rows * self._stride, columns * self._stride)].reshape(-1, 3)
        return np.vstack([xy, self._z[pixels]]), rgb

    def robot_hides(self, points: Array) -> bool:
        pixels = self._pixels_at(points)
        return bool(((pixels >= 0) & (self._robot.ravel()[pixels] > 0)).any())

    def count(self, hue: int, low: Array, high: Array) -> int:
        """How many points of this hue lie in a box."""
        points = self.points.compress((self.hues == hue) & ~self.claimed, axis=1)
        return int(((points > low[:, None]) & (points < high[:, None])).all(axis=0).sum())

    def _borders(self, occluders: NDArray[np.uint8]) -> NDArray[np.bool_]:
        in_front = np.where(occluders.view(bool), self._depth, np.float32(99))
        nearest = cv2.erode(in_front, _KERNEL, borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
        return np.asarray(nearest.ravel()[self.pixels] < self._depth.ravel()[self.pixels] + 0.01)

    def _pixels_at(self, points: Array) -> NDArray[np.intp]:
        """Flat pixel indices; -1 outside the picture."""
        columns, rows = np.rint(project(self.frame, points) / self._stride).astype(np.intp)
        height, width = self.shape
        return np.where(
            (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height), rows * width + columns, -1
        )

    def _mask(self, pixels: NDArray[np.intp]) -> NDArray[np.uint8]:
        mask = np.zeros(self.shape, np.uint8)
        mask.ravel()[pixels] = 1
        return mask
