"""Finds a fixed camera's pose from corners in its picture, to tell its own motion from that of things."""

from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.errors import RobomemError
from robomem.perception.sensing.table import pose_over_table
from robomem.records import SECOND_NS, Frame
from robomem.robot.body import Posture
from robomem.robot.pinhole import has_same_view
from robomem.robot.transforms import Array

Grey = NDArray[np.uint8]
Patches = NDArray[np.float32]  # n, pixels

_WIDTH_PX = 320  # pictures are thinned to about this
_HALF_PX, _SEARCH_PX = 7, 48  # of a landmark's patch, and how far from its place it is sought
_MOST, _FEWEST = 40, 5
_FAINTEST = 6.0  # a corner's weaker gradient, squared; in grey levels a pixel
_LOWEST_RATIO = 0.08  # of that to the stronger one; an edge would match anywhere along itself
_ALIKE = 0.9  # correlation
_IN_PLACE = 0.2  # the share of the landmarks that shows that the camera has not moved
_AGREEING = 0.3  # and that it has
_CURRENT = 0.7  # with fewer in place, they are renewed
_HIGHEST_M = 0.15  # over the table; what is higher may be a person's arm, which moves as one
_FIT_M = 0.007  # at a distance of 1 m
_ONE_THING_M, _THINGS_M = 0.2, 0.6  # how far apart the corners are of what people move at once
_RETRY_NS, _RENEW_NS, _LOST_NS, _OLD_NS = (round(s * SECOND_NS) for s in (0.2, 1, 3, 5))


class CameraLocator:
    """Estimates a fixed camera's pose from landmarks, which it renews as the scene changes.

    Call `locate` with each frame, and then `accept` if the frame's pose is right.
    """

    def __init__(self, table_z_m: float = 0.0) -> None:
        self._table_z_m = table_z_m
        self._landmarks: Landmarks | None = None
        self._located_ns = self._failed_ns = -_OLD_NS
        self._in_place = 0.0  # their share, in the last frame

    def locate(self, frame: Frame) -> Array | None:
        """Return the camera's pose by the landmarks alone, or None if they do not determine it."""
        if not (landmarks := self._landmarks) or not landmarks.has_lens_of(frame):
            return None
        in_place = landmarks.count_in_place(frame)
        self._in_place = in_place / max(len(landmarks), 1)
        pose: Array | None = None
        if in_place >= 2 and self._in_place >= _IN_PLACE:
            pose = landmarks.frame.camera_to_base
        elif abs(frame.stamp_ns - self._failed_ns) >= _RETRY_NS and (pose := landmarks.search(frame)) is None:
            self._failed_ns = frame.stamp_ns
        if pose is not None:
            self._located_ns = frame.stamp_ns
        return pose

    def angle_between(self, first: Array, second: Array) -> float:
        """Return how far apart two poses of the camera put a landmark at most, in radians."""
        if not self._landmarks or np.array_equal(first, second):
            return 0.0
        return self._landmarks.angle_between(first, second)

    def accept(self, frame: Frame, posture: Posture | None = None) -> None:
        """Take new landmarks from this frame if the old ones are out of date.

        Lost landmarks are kept for a while, since someone may only be standing in front of them.
        """
        if (old := self._landmarks) and has_same_view(frame, old.frame):
            is_lost = frame.stamp_ns != self._located_ns and len(old) >= _FEWEST
            is_current = self._in_place >= _CURRENT and len(old) >= _FEWEST
            is_young = abs(frame.stamp_ns - old.frame.stamp_ns) < (_OLD_NS if is_current else _RENEW_NS)
            if is_young or (is_lost and abs(frame.stamp_ns - self._located_ns) < _LOST_NS):
                return
        self._landmarks, self._located_ns = Landmarks(frame, posture, self._table_z_m), frame.stamp_ns


class Landmarks:
    """The corner features of one frame and their positions, without those on the robot."""

    def __init__(self, frame: Frame, posture: Posture | None, table_z_m: float) -> None:
        self.frame = frame
        self._stride = max(round(frame.rgb.shape[1] / _WIDTH_PX), 1)
        grey = self._grey_of(frame)
        pixels = _corners_of(grey)
        # A corner on an outline belongs to the nearer side.
        indices = _patch_indices(pixels, grey.shape[1])
        around = frame.depth_m[:: self._stride, :: self._stride].ravel()[indices]
        depth_m = np.sort(np.where(around > 0, around, 1e3))[:, around.shape[1] // 10]
        points = self._rays(pixels) * depth_m
        in_base = _moved(frame.camera_to_base, points)
        usable = (depth_m < 100) & (in_base[2] < table_z_m + _HIGHEST_M)
        if posture:
            usable &= ~_near(posture, in_base)
        self._pixels, self._points, self._indices = pixels[usable], points[:, usable], indices[usable]
        self._patches = _normalised(grey.take(self._indices))

    def __len__(self) -> int:
        return len(self._pixels)

    def has_lens_of(self, frame: Frame) -> bool:
        return (frame.intrinsics, frame.rgb.shape) == (self.frame.intrinsics, self.frame.rgb.shape)

    def count_in_place(self, frame: Frame) -> int:
        now = _normalised(self._grey_of(frame).take(self._indices))
        return int(np.count_nonzero((self._patches * now).sum(axis=1) > _ALIKE))

    def search(self, frame: Frame) -> Array | None:
        """Return the camera's pose at a later frame, or None if too few landmarks agree on one."""
        try:
            return self._register(frame) if len(self) >= _FEWEST else None
        except RobomemError:  # something hides the table
            return None

    def angle_between(self, first: Array, second: Array) -> float:
        apart_m = np.linalg.norm(_moved(first, self._points) - _moved(second, self._points), axis=0)
        return float((apart_m / np.linalg.norm(self._points, axis=0)).max(initial=0.0))

    @cached_property
    def _camera_to_table(self) -> Array:
        return pose_over_table(self.frame)

    def _register(self, frame: Frame) -> Array | None:
        """Return the pose, or None. The table's plane gives height and tilt, and the landmarks the rest."""
        pixels, scores = _best_fits(self._grey_of(frame).astype(np.float32), self._patches, self._pixels)
        needed = max(_FEWEST, _AGREEING * len(self))
        if (found := scores > _ALIKE - 0.1).sum() < needed:
            return None
        pixels, stayed = pixels[found], np.abs(pixels - self._pixels)[found].max(axis=1) < 1
        points, to_table = _moved(self._camera_to_table, self._points[:, found]), pose_over_table(frame)
        rays = to_table[:3, :3] @ self._rays(pixels)
        seen = rays * (points[2] - to_table[2, 3]) / np.minimum(rays[2], -1e-3)
        motion, fits = _planar_motion(seen, points, _FIT_M * np.maximum(self._points[2, found], 1))
        if fits.sum() < max(needed, 6 * (stayed & ~fits).sum()):
            return None
        before = self.frame.camera_to_base
        pose = before @ np.linalg.inv(self._camera_to_table) @ motion @ to_table
        spread_m = np.linalg.norm(np.ptp(points[:2, fits], axis=1))
        # Things that slide or swap look like a camera that travels. One that turns on its mount does not.
        travel = np.linalg.norm(pose[:3, 3] - before[:3, 3]) / np.median(self._points[2])
        has_turned = travel < self.angle_between(pose, before) / 2
        return pose if spread_m > (_ONE_THING_M if has_turned else _THINGS_M) else None

    def _grey_of(self, frame: Frame) -> Grey:
        grey = cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2GRAY)[:: self._stride, :: self._stride]
        return np.asarray(cv2.GaussianBlur(grey, (5, 5), 0), np.uint8)

    def _rays(self, pixels: NDArray[np.intp] | Array) -> Array:
        (fx, fy, cx, cy), (columns, rows) = self.frame.intrinsics, pixels.T * self._stride
        return np.array([(columns - cx) / fx, (rows - cy) / fy, np.ones(len(pixels))])


def _corners_of(grey: Grey) -> NDArray[np.intp]:
    """Return the strongest corners (n, 2) whose patches lie within the picture."""
    gx, gy = (cv2.Sobel(grey, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    xx, xy, yy = (cv2.blur(each, (9, 9)) for each in (gx * gx, gx * gy, gy * gy))
    mean, gap = (xx + yy) / 2, cv2.magnitude((xx - yy) / 2, xy)
    weaker = mean - gap
    is_peak = weaker == cv2.dilate(weaker, np.ones((5, 5), np.uint8))
    good = is_peak & (weaker > _FAINTEST) & (weaker > _LOWEST_RATIO * (mean + gap))
    rows, columns = np.array(np.nonzero(good[_HALF_PX:-_HALF_PX, _HALF_PX:-_HALF_PX])) + _HALF_PX
    # The best of each cell goes first, so that one printed box does not supply them all.
    order = np.argsort(-weaker[rows, columns], kind="stable")
    cells = (rows // _SEARCH_PX * 1000 + columns // _SEARCH_PX)[order]
    is_next_best = np.ones(len(order), bool)
    is_next_best[np.unique(cells, return_index=True)[1]] = False
    return np.column_stack([columns, rows])[order[np.argsort(is_next_best, kind="stable")][:_MOST]]


def _patch_indices(pixels: NDArray[np.intp], width: int) -> NDArray[np.intp]:
    steps = np.arange(-_HALF_PX, _HALF_PX + 1)
    return (pixels @ (1, width))[:, None] + np.add.outer(steps * width, steps).ravel()


def _normalised(greys: Grey) -> Patches:
    """Return the patches with zero mean and unit length, so that a dot product is a correlation."""
    patches = greys - greys.mean(axis=1, keepdims=True, dtype=np.float32)
    return np.asarray(patches / np.maximum(np.linalg.norm(patches, axis=1, keepdims=True), 1e-3), np.float32)


def _best_fits(grey: NDArray[np.float32], patches: Patches, pixels: NDArray[np.intp]) -> tuple[Array, Array]:
    """Return where near its pixel each patch fits best, and the correlation there."""
    found, reach = [], _SEARCH_PX + _HALF_PX
    for patch, (x, y) in zip(patches, pixels, strict=True):
        left, top = max(x - reach, 0), max(y - reach, 0)
        window = grey[top : y + reach + 1, left : x + reach + 1]
        scores = cv2.matchTemplate(window, patch.reshape(2 * _HALF_PX + 1, -1), cv2.TM_CCOEFF_NORMED)
        _, score, _, (column, row) = cv2.minMaxLoc(scores)
        found.append((left + column + _HALF_PX, top + row + _HALF_PX, score))
    return np.array(found)[:, :2], np.array(found)[:, 2]


def _planar_motion(source: Array, target: Array, tolerance_m: Array) -> tuple[Array, NDArray[np.bool_]]:
    """Return the turn about z and the shift that take most points (3, n) to their targets, and which."""
    a, b = source[0] + 1j * source[1], target[0] + 1j * target[1]
    first, second = np.triu_indices(len(a), 1)
    turns = np.exp(1j * np.angle((b[first] - b[second]) * np.conj(a[first] - a[second])))
    near = np.abs(turns[:, None] * (a - a[first, None]) + b[first, None] - b) < tolerance_m
    fits = near[near.sum(axis=1).argmax()]
    turn = np.exp(1j * np.angle(np.vdot(a[fits] - a[fits].mean(), b[fits] - b[fits].mean())))
    shift = b[fits].mean() - turn * a[fits].mean()
    motion = np.eye(4)
    motion[:2] = [[turn.real, -turn.imag, 0, shift.real], [turn.imag, turn.real, 0, shift.imag]]
    return motion, fits


def _near(posture: Posture, points: Array) -> NDArray[np.bool_]:
    """Return which points lie on the robot, or so near that their patches show a part of it."""
    return replace(posture, half_sizes=posture.half_sizes + 0.02).contains(points.astype(np.float32))


def _moved(pose: Array, points: Array) -> Array:
    return pose[:3, :3] @ points + pose[:3, 3:]
