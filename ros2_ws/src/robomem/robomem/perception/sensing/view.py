"""Prepares a frame for perception: what each pixel shows, and how high above the table that is."""

from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.geometry import quantile
from robomem.perception.sensing.table import Table
from robomem.perception.sensing.tones import Tones, tones_of
from robomem.records import Frame
from robomem.robot.body import Posture
from robomem.robot.pinhole import has_same_view, project, rays_of
from robomem.robot.transforms import Array

Pixels = NDArray[np.intp]  # flat indices into a view's pictures
Points = NDArray[np.float32]  # 3, n; in the base frame
Mask = NDArray[np.bool_]

_PITCH_M = 0.0032  # between the pixels that are kept, on the table
_ABOVE_TABLE_M = 0.005
_HIGHEST_M = 0.7
OVERHANG_M = 0.1  # by which a thing may stick out over the table's edge
_BLEND = 0.4  # the weight of a new reading in the average of a pixel that keeps still
_FLAT_CONTRAST = 0.2  # by which a flat thing's hue differs from the table's, at least
_FEWEST_BARE = 40  # samples
_LEAST_TINT, _MOST_TINT = 0.03, 0.6  # logarithms of a channel's gain; beyond that, it is no light
_NEAREST_M = 0.6  # noise grows with the square of the distance, beyond this


class BareTable(NamedTuple):
    """The colour and the depth noise of the bare table. The lengths are standard deviations at 1 m."""

    tone: Tones
    hue_spread: float = 1.0
    noise_m: float = 0.001  # of depth, from one pixel to its neighbours
    unevenness_m: float = 0.002  # of height, over the whole table
    first_rgb: Array | None = None  # its colour when the camera first saw it
    gains: Array | None = None  # that bring the present light's colour back to that, if it has changed


class View:
    """One frame, subsampled and denoised, with masks of the robot and of the matter on the table.

    Matter is the foreground: whatever stands above the table or differs from it in colour, except the robot.
    The pictures are flat arrays, which reshape to `shape`.
    """

    _narrowest_px = 160

    def __init__(
        self, frame: Frame, table: Table, posture: Posture | None, last: "View | None" = None
    ) -> None:
        """Build the view. `last` is the same camera's previous view, with which the depth is averaged."""
        self.frame, self.table, bare = frame, table, last.bare if last else None
        last = last if last and has_same_view(frame, last.frame) else None
        self.stride: int = last.stride if last else _stride_for(frame, table, self._narrowest_px)
        depth, rgb = frame.depth_m, frame.rgb
        if self.stride > 1:
            depth = np.asarray(cv2.medianBlur(depth, 3) if frame.has_depth else depth, np.float32)
            depth = depth[:: self.stride, :: self.stride]
            rgb = rgb[:: self.stride].take(np.arange(0, rgb.shape[1], self.stride), axis=1)
        self.shape: tuple[int, int] = (depth.shape[0], depth.shape[1])
        self.rgb = np.asarray(cv2.medianBlur(rgb, 3), np.uint8)
        self._average: NDArray[np.float32] = _blend(np.ascontiguousarray(depth), last)
        self.depth = np.asarray(cv2.medianBlur(self._average, 3), np.float32).ravel()

        self._rays = rays_of(frame, self.stride)
        self._levelled = frame.camera_to_base[:3].astype(np.float32)  # z is made to be square to the table
        self._levelled[2] = table.plane @ frame.camera_to_base + [0, 0, 0, table.z_m]
        self._rise = self._levelled[2, :3] @ self._rays
        self.z = self._rise * self.depth + self._levelled[2, 3]
        self._measure_table(bare)
        self.rgb = _balanced(self.rgb, self.bare.gains)
        self.tones: Tones = tones_of(self.rgb, self.bare.tone).reshape(-1, 3)
        self._find_matter(posture)

    def points(self, pixels: Pixels, depth: NDArray[np.float32] | None = None) -> Points:
        """Return the points (3, n) that the pixels show, or those at these depths along their rays."""
        along = self.depth[pixels] if depth is None else depth
        return self._levelled[:, :3] @ (self._rays.take(pixels, axis=1) * along) + self._levelled[:, 3:]

    def z_at(self, pixels: Pixels, depth: NDArray[np.float32]) -> NDArray[np.float32]:
        return self._rise[pixels] * depth + self._levelled[2, 3]

    def pixels_at(self, points: Array | Points) -> Pixels:
        """Return the pixel of each point (3, n), or -1 outside the picture."""
        columns, rows = np.rint(project(self.frame, np.asarray(points, float)) / self.stride).astype(np.intp)
        height, width = self.shape
        inside = (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
        return np.where(inside, rows * width + columns, -1)

    def gaps(self, points: Array | Points) -> Array:
        """Return how far below each point (3, n) the camera sees a surface, along the point's pixel.

        The gap is negative if something is in front of the point, and NaN where there is no reading.
        """
        pixels = self.pixels_at(points)
        read = (pixels >= 0) & (self.depth[pixels] > 0)
        return np.where(read, points[2] - self.z[pixels], np.nan)

    def mask_of(self, pixels: Pixels) -> NDArray[np.uint8]:
        mask = np.zeros(self.shape, np.uint8)
        mask.ravel()[pixels] = 1
        return mask

    def widened(self, pixels: Pixels, by_px: int) -> Mask:
        """Return a mask of the pixels and those around them."""
        square = np.ones((2 * by_px + 1,) * 2, np.uint8)
        return np.asarray(cv2.dilate(self.mask_of(pixels), square)).ravel() > 0

    def box_of(self, pixels: Pixels) -> Array:
        """Return the left, top, right and bottom of some pixels, at the frame's full resolution."""
        rows, columns = np.divmod(pixels, self.shape[1])
        return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], float) * self.stride

    def noise_m(self, depth: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return the standard deviation of readings at these depths."""
        return self.bare.noise_m * np.maximum(depth * depth, np.float32(_NEAREST_M**2))

    @cached_property
    def pitch_m(self) -> float:
        """The distance between neighbouring pixels, on the things."""
        depths = self.depth[self.matter]
        typical_m = float(np.median(depths[::8])) if depths.size else 1.0
        return typical_m * self.stride / self.frame.intrinsics[0]

    def _measure_table(self, last: BareTable | None) -> None:
        """Take the sensor's noise and the colour of the light from the bare table."""
        some = np.arange(3, len(self.depth) - 3, 53)
        heights = self.z[some + np.array([[0], [-3], [3]])] - self.table.z_m
        bare = (np.abs(heights) < 0.012).all(axis=0) & (self.table.beyond(self.points(some)) < 0)
        level = bare & (np.abs(heights.mean(axis=0)) < _ABOVE_TABLE_M - 0.001)
        if level.sum() < (_FEWEST_BARE if last else 3):  # a tray may fill the view
            self.bare: BareTable = last or BareTable(tones_of(self.rgb).mean(axis=(0, 1)))
            return
        samples = self.rgb.reshape(1, -1, 3)[:, some[level]]
        table_rgb = np.median(samples[0], axis=0) + 1
        first_rgb = table_rgb if last is None or last.first_rgb is None else last.first_rgb
        gains = _white_balance(table_rgb, first_rgb)
        tones = tones_of(_balanced(samples, gains))[0]
        bare = bare if level.sum() > 0.5 * bare.sum() else level
        some, (middle, before, after) = some[bare], heights[:, bare]
        scale = np.maximum(self.depth[some] ** 2, _NEAREST_M**2)
        tone = np.median(tones, axis=0)
        self.bare = BareTable(
            tone,
            hue_spread=quantile(np.hypot(*(tones - tone).T[1:]), 0.8),
            noise_m=quantile(np.abs((middle - (before + after) / 2) / self._rise[some] / scale), 0.77),
            unevenness_m=quantile(np.abs(middle / scale), 0.68),
            first_rgb=first_rgb,
            gains=gains,
        )

    def _find_matter(self, posture: Posture | None) -> None:
        """Mark the robot, and all else that stands above the table or differs from it in colour."""
        height, read = self.z - np.float32(self.table.z_m), self.depth > 0
        scatter = self.bare.unevenness_m * np.maximum(self.depth * self.depth, np.float32(_NEAREST_M**2))
        contrast = np.square(self.tones) @ np.array([0.15, 1, 1], np.float32)
        tinted = contrast > max(_FLAT_CONTRAST, 2.5 * self.bare.hue_spread) ** 2
        # What has the table's colour must stand higher to count, as depth cameras see bumps in a table.
        raised = height > np.maximum(
            scatter * np.where(tinted, np.float32(2), np.float32(4.5)), _ABOVE_TABLE_M
        )
        self.tinted: Mask = tinted
        tinted = tinted & (height > -2 * scatter - 0.002)
        pixels = np.flatnonzero((raised | tinted) & read & (height < _HIGHEST_M))
        points = self.points(pixels)
        on_robot = posture.contains(points) if posture else np.zeros(len(pixels), bool)
        self.robot: Mask = self.mask_of(pixels[on_robot]).view(bool).ravel()
        self.matter: Mask = (
            self.mask_of(pixels[~on_robot & (self.table.holds(points, OVERHANG_M))]).view(bool).ravel()
        )
        self.raised: Mask = raised & self.matter


def _stride_for(frame: Frame, table: Table, narrowest_px: int) -> int:
    """Return the subsampling step that suits the table's distance, ignoring what is close to the lens."""
    sample, plane = frame.depth_m[::16, ::16].ravel(), table.plane @ frame.camera_to_base
    sample = sample * (plane[:3] @ rays_of(frame, 16) * sample + plane[3] < _HIGHEST_M / 2)
    typical_m = float(np.median(sample[sample > 0])) if sample.any() else 1.0
    stride = round(_PITCH_M * frame.intrinsics[0] / typical_m)
    return max(min(stride, frame.depth_m.shape[1] // narrowest_px), 1)


def _white_balance(table_rgb: Array, first_rgb: Array) -> Array | None:
    """Return the gains that give the table its first hue, at its present brightness; None if it has that."""
    tint = np.log(first_rgb / table_rgb)
    tint -= tint.mean()
    return np.exp(tint) if _LEAST_TINT < np.abs(tint).max() < _MOST_TINT else None


def _balanced(rgb: NDArray[np.uint8], gains: Array | None) -> NDArray[np.uint8]:
    return rgb if gains is None else np.asarray(cv2.transform(rgb, np.diag(gains)), np.uint8)


def _blend(depth: NDArray[np.float32], last: View | None) -> NDArray[np.float32]:
    """Average each pixel over time for as long as its readings agree."""
    if last is None or last.bare.noise_m < 0.0003:
        return depth
    change = depth - last._average
    still = np.abs(change) < 8 * last.noise_m(depth)
    return depth - np.float32(1 - _BLEND) * change * still
