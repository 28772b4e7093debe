"""The fine fit: robust point-to-plane least squares between what a camera should see and its depth."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from robomem.calibration.search import nudged
from robomem.calibration.surfaces import ARM, TABLE, DepthSequence, ExpectedSurface, moved
from robomem.robot.pinhole import project_optical
from robomem.robot.transforms import Array

FROM_AFAR, FROM_NEARBY = (0.03, 0.012, 0.004), (0.008, 0.004)  # the gate of each rendering, in metres
_STEPS = 6  # on one rendering
_TUKEY = 4.0  # the cut-off, in standard deviations
_GRAZING = 0.25  # the least cosine between a normal and the line of sight
_AGREES_M = 0.01  # up to 1 m away; it grows with the square of the distance
# The points of a cell share the errors of the mesh, the joints and the lens, however many they are.
_CELL_M, _CELL_ERROR_M, _CELL_POINTS = 0.05, 0.0005, 100
_NEARLY_M = 0.02
_PATCH_M = 0.02  # within which a misfit is taken for noise
# How far the turn, the shift, the delay, the swelling and the depth's scale may be off beforehand.
_PRIOR = np.array([0.3, 0.3, 0.3, 0.3, 0.3, 0.3, 0.05, 0.003, 0.02])
_STEP_SHARE = np.array([0.3] * 6 + [3] * 3)  # of those, in one step
_FITTED = 8  # of those. The stack takes depth as it comes, so its scale only tells of an error.
_MOST_DELAY_S, _MOST_SWELLING_M = 0.3, 0.01
_FEW_POINTS = 200  # with fewer on things and the arm, the table's are judged too
_LEAST_AGREEING, _MOST_SEEN_THROUGH = 0.6, 0.15


@dataclass(frozen=True, eq=False)
class Estimate:
    """The unknowns of the fit: the camera's pose, its delay, and an error in the meshes' thickness."""

    pose: Array  # of the optical frame, in the frame of the camera's link
    delay_s: float = 0.0  # by which the pictures are stamped late
    swelling_m: float = 0.0  # by which the arm is thicker all round than its meshes


@dataclass(frozen=True, eq=False)
class Fit:
    """An estimate, with its uncertainty and how well the depth agrees with it."""

    estimate: Estimate
    covariance: Array  # of a turn about the camera and a shift, 6 by 6
    residual_m: float  # root mean square, of the points that agree
    mismatch_m: float  # the part of that which is not noise
    stretch: float  # the share by which the depth seems to read too long
    stretch_bias: Array  # the turn and shift by which the pose makes up for that
    points: Array  # those that agree, in the optical frame
    keyframes: NDArray[np.int64]  # of each of them
    count: int  # of the points that have a reading, the table's aside. The next are shares of them.
    agreeing: float
    seen_through: float  # the depth lies behind them; the rest are hidden by something
    misfit: float  # 0 if all are met exactly, 1 if none agrees

    @property
    def fits_well(self) -> bool:
        return self.agreeing >= _LEAST_AGREEING and self.seen_through <= _MOST_SEEN_THROUGH

    @property
    def error_m(self) -> float:
        """A likely bound on the position's error: three standard errors, and the depth scale's bias."""
        return math.hypot(3 * math.sqrt(np.trace(self.covariance[3:, 3:])), *self.stretch_bias[3:])

    @property
    def error_deg(self) -> float:
        scatter_rad = 3 * math.sqrt(np.trace(self.covariance[:3, :3]))
        return math.degrees(math.hypot(scatter_rad, *self.stretch_bias[:3]))

    def scatter_m(self, place: Array, direction: Array) -> float:
        """Return two standard errors of the position of a point seen at `place`, along a unit `direction`."""
        slopes = np.append(np.cross(place - self.estimate.pose[:3, 3], direction), direction)
        return 2 * math.sqrt(slopes @ self.covariance @ slopes)


def fit(
    sequence: DepthSequence,
    expected: Callable[[Estimate], ExpectedSurface],
    estimate: Estimate,
    gates_m: tuple[float, ...],
) -> Fit:
    """Refine an estimate.

    For each of the shrinking gates, render the `expected` surface and fit the depth to it.
    """
    for gate_m in gates_m:
        surface, drawn_at_s = expected(estimate), estimate.delay_s
        for _ in range(_STEPS):
            estimate = _Matches(sequence, surface, drawn_at_s, estimate, gate_m).improved()
    return _Matches(sequence, surface, drawn_at_s, estimate, gate_m).judged()


def judge(sequence: DepthSequence, surface: ExpectedSurface, estimate: Estimate) -> Fit:
    """Return how well an estimate fits as it stands."""
    return _Matches(sequence, surface, estimate.delay_s, estimate, _AGREES_M).judged()


def support(sequence: DepthSequence, surface: ExpectedSurface, estimate: Estimate) -> int:
    """Score an estimate: the points that the depth nearly meets, less those that it passes through."""
    gaps_m = _Matches(sequence, surface, estimate.delay_s, estimate, _NEARLY_M).gaps_m
    return int((np.abs(gaps_m) < _NEARLY_M).sum() - (gaps_m < -_NEARLY_M).sum())


class _Matches:
    """Each expected point, paired with the reading at the pixel on which it falls."""

    def __init__(
        self,
        sequence: DepthSequence,
        surface: ExpectedSurface,
        drawn_at_s: float,
        estimate: Estimate,
        gate_m: float,
    ) -> None:
        self._estimate, self._gate_m, pose = estimate, gate_m, estimate.pose
        (fx, fy, cx, cy), (height, width) = sequence.frame.intrinsics, sequence.frame.depth_m.shape
        points = surface.points - surface.velocities * (estimate.delay_s - drawn_at_s)
        points += surface.normals * (estimate.swelling_m * (surface.kinds == ARM))[:, None]
        points, normals = moved(np.linalg.inv(pose), points), surface.normals @ pose[:3, :3]
        columns, rows = np.rint(project_optical(sequence.frame, points.T))
        faces_camera = -_dot(points, normals) > _GRAZING * np.sqrt(_dot(points, points))
        used = np.flatnonzero(
            faces_camera & (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
        )
        depth_m = sequence.depths_m[
            surface.keyframes[used], rows[used].astype(int), columns[used].astype(int)
        ]
        used, depth_m = used[depth_m > 0], depth_m[depth_m > 0]
        rays = np.column_stack([(columns[used] - cx) / fx, (rows[used] - cy) / fy, np.ones(len(used))])

        self._points, self._normals = points[used], surface.normals[used]
        self._kinds, self._keyframes = surface.kinds[used], surface.keyframes[used]
        self.gaps_m = _dot(rays * depth_m[:, None] - self._points, normals[used])  # positive in front
        # The expected points serve as levers: the readings' noise would bias the turn.
        turning = np.cross(self._points, normals[used]) @ pose[:3, :3].T
        speeds = _dot(surface.velocities[used], self._normals)
        swelling, stretching = -1.0 * (self._kinds == ARM), -_dot(self._points, normals[used])
        self._slopes = np.column_stack([turning, self._normals, speeds, swelling, stretching])

        self._tolerances_m = _AGREES_M * np.maximum(self._points[:, 2], 1) ** 2
        sizes_m = np.abs(self.gaps_m)
        close_m = sizes_m[sizes_m < 2 * self._tolerances_m]
        cutoff_m = max(gate_m, _TUKEY * 1.48 * float(np.median(close_m)) if len(close_m) else 0.0)
        weights = np.maximum(1 - (self.gaps_m / cutoff_m) ** 2, 0) ** 2
        self._cells = _cells(self._points, _CELL_M)
        self._weights = weights / (np.bincount(self._cells, weights)[self._cells] + _CELL_POINTS)
        self._weighted = self._slopes * self._weights[:, None] / _CELL_ERROR_M**2
        self._information = self._weighted.T @ self._slopes + np.diag(_PRIOR**-2)

    def improved(self) -> Estimate:
        """Return the estimate after one damped step."""
        # While the gaps are wide, what they hardly tell must not be moved far.
        damping = np.diag((self._gate_m / _CELL_ERROR_M / (_STEP_SHARE * _PRIOR)) ** 2)
        now, step = self._estimate, self._step(_FITTED, damping)
        return Estimate(
            nudged(now.pose, step, now.pose[:3, 3]),
            float(np.clip(now.delay_s + step[6], -_MOST_DELAY_S, _MOST_DELAY_S)),
            float(np.clip(now.swelling_m + step[7], -_MOST_SWELLING_M, _MOST_SWELLING_M)),
        )

    def judged(self) -> Fit:
        agrees, telling = np.abs(self.gaps_m) < self._tolerances_m, self._kinds != TABLE
        telling |= telling.sum() < _FEW_POINTS
        count = max(int(telling.sum()), 1)
        mismatch_m, with_scale = self._mismatch_m(agrees & telling), self._step(len(_PRIOR))
        return Fit(
            self._estimate,
            self._covariance(max(mismatch_m, _CELL_ERROR_M))[:6, :6],
            mismatch_m=mismatch_m,
            stretch=float(with_scale[-1]),
            stretch_bias=with_scale[:6],
            count=count,
            residual_m=math.sqrt(np.square(self.gaps_m[agrees]).sum() / max(agrees.sum(), 1)),
            points=self._points[agrees],
            keyframes=self._keyframes[agrees],
            agreeing=float(agrees[telling].sum() / count),
            seen_through=float((self.gaps_m < -self._tolerances_m)[telling].sum() / count),
            misfit=1
            - float(np.maximum(1 - np.abs(self.gaps_m) / self._tolerances_m, 0)[telling].sum() / count),
        )

    def _step(self, unknowns: int, damping: Array | float = 0.0) -> Array:
        now = np.array([*np.zeros(6), self._estimate.delay_s, self._estimate.swelling_m, 0.0])
        pull = self._weighted.T @ self.gaps_m + now / _PRIOR**2
        return -np.linalg.solve((self._information + damping)[:unknowns, :unknowns], pull[:unknowns])

    def _mismatch_m(self, chosen: NDArray[np.bool_]) -> float:
        """Return how much the gaps differ between small patches, beyond their scatter within each."""
        gaps_m, patches = self.gaps_m[chosen], _cells(self._points[chosen], _PATCH_M, self._keyframes[chosen])
        counts = np.bincount(patches)
        scatter_m = gaps_m - (np.bincount(patches, gaps_m) / counts)[patches]
        noise = np.square(scatter_m).sum() / max(len(gaps_m) - len(counts), 1)
        return math.sqrt(max(np.square(gaps_m).sum() / max(len(gaps_m), 1) - noise, 0.0))

    def _covariance(self, unseen_m: float) -> Array:
        """Return the sandwich covariance, from each cell's residuals and a shift of `unseen_m`."""
        spread = np.diag(_PRIOR**-2)
        for errors_m in (self.gaps_m, *(unseen_m * self._normals.T)):
            pulls = np.array([np.bincount(self._cells, slope * errors_m) for slope in self._weighted.T])
            spread += pulls @ pulls.T
        inverse = np.linalg.inv(self._information[:_FITTED, :_FITTED])
        return inverse @ spread[:_FITTED, :_FITTED] @ inverse


def _cells(points: Array, size_m: float, layers: NDArray[np.int64] | int = 0) -> NDArray[np.int64]:
    """Return for each point the number of its cube in a grid. Each layer has a grid of its own."""
    keys = np.floor(points / size_m).astype(int) @ (1, 1 << 12, 1 << 24) + (layers << 36)
    return np.unique(keys, return_inverse=True)[1]


def _dot(first: Array, second: Array) -> Array:
    return np.einsum("ni,ni->n", first, second)
