"""The coarse search: from a rough guess to the few poses that are worth a fine fit."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from robomem.calibration.surfaces import ExpectedSurface, moved
from robomem.robot.transforms import Array, transform

_BIN_M, _BINS = 0.03, 41  # of the vote, which so reaches 0.6 m each way
_STARTS, _CANDIDATES = 10, 3
_GATES_M = np.geomspace(0.1, 0.025, 14)
_SLIDING = 0.15  # how much a distance along the surface counts, against one across it
_RIVAL_SHARE = 0.8  # of the best score
_KEYFRAMES_APART_M = 100.0
_SAME_M = 0.02


def candidates(seen: Sequence[Array], surface: ExpectedSurface, guess: Array) -> list[Array]:
    """Return camera poses, best first, that put many of the points `seen` (optical frame) on the surface.

    The points vote on a shift, and iterative closest points goes on from each peak.
    """
    points = np.concatenate(seen)
    if not len(points) or not len(surface.points):
        return []
    keyframes = np.repeat(np.arange(len(seen)), [len(each) for each in seen])
    tree = KDTree(_apart(surface.points, surface.keyframes), balanced_tree=False)
    starts = [guess, *(transform(shift, np.eye(3)) @ guess for shift in _shifts(seen, surface, guess))]
    scored = sorted(
        (_descend(points, keyframes, surface, tree, start) for start in starts), key=lambda s: -s[0]
    )
    found: list[Array] = []
    for score, pose in scored:
        is_new = all(distance_m(pose, other, points) > _SAME_M for other in found)
        if is_new and score > _RIVAL_SHARE * scored[0][0]:
            found.append(pose)
    return found[:_CANDIDATES]


def distance_m(first: Array, second: Array, points: Array) -> float:
    """Return how far apart two poses put the same points, as a root mean square."""
    return math.sqrt(np.square(moved(first, points) - moved(second, points)).sum(axis=1).mean())


def nudged(pose: Array, step: Array, pivot: Array) -> Array:
    """Return the pose turned about a point by the rotation vector step[:3], and shifted by step[3:6]."""
    turn = Rotation.from_rotvec(step[:3]).as_matrix()
    return transform(pivot - turn @ pivot + step[3:6], turn) @ pose


def _shifts(seen: Sequence[Array], surface: ExpectedSurface, guess: Array) -> Array:
    votes = np.zeros(_BINS**3)
    for index, points in enumerate(seen):
        cells = np.unique(np.rint(surface.points[surface.keyframes == index] / _BIN_M).astype(int), axis=0)
        bins = (cells[:, None] - np.rint(moved(guess, points) / _BIN_M).astype(int)).reshape(
            -1, 3
        ) + _BINS // 2
        bins = bins[((bins >= 0) & (bins < _BINS)).all(axis=1)]
        votes += np.bincount(bins @ (_BINS**2, _BINS, 1), minlength=_BINS**3)
    smooth, peaks = ndimage.gaussian_filter(votes.reshape(_BINS, _BINS, _BINS), 0.7), []
    for _ in range(_STARTS):
        peaks.append(np.unravel_index(smooth.argmax(), smooth.shape))
        smooth[tuple(slice(max(at - 2, 0), at + 3) for at in peaks[-1])] = 0
    return (np.array(peaks) - _BINS // 2) * _BIN_M


def _descend(
    points: Array, keyframes: NDArray[np.int64], surface: ExpectedSurface, tree: KDTree, pose: Array
) -> tuple[float, Array]:
    for gate_m in _GATES_M:
        placed = moved(pose, points)
        gaps_m, nearest = map(np.asarray, tree.query(_apart(placed, keyframes), distance_upper_bound=gate_m))
        near = np.isfinite(gaps_m)
        if not near.any():
            return 0.0, pose
        placed, nearest, weights = placed[near], nearest[near], 1 - (gaps_m[near] / gate_m) ** 2
        pivot, sliding = placed.mean(axis=0), np.broadcast_to(_SLIDING * np.eye(3), (len(placed), 3, 3))
        axes = np.concatenate([surface.normals[nearest, None], sliding], axis=1) * weights[:, None, None]
        rows = np.concatenate([np.cross((placed - pivot)[:, None], axes), axes], axis=2).reshape(-1, 6)
        misses = np.einsum("nij,nj->ni", axes, surface.points[nearest] - placed).ravel()
        damping = len(placed) * np.diag([1e-4] * 3 + [1e-3] * 3)
        pose = nudged(pose, np.linalg.solve(rows.T @ rows + damping, rows.T @ misses), pivot)
    return float(weights.sum()), pose


def _apart(points: Array, keyframes: NDArray[np.int64]) -> Array:
    """Shift each keyframe's points far from the others', so that one k-d tree serves them all."""
    return points + np.outer(keyframes, (_KEYFRAMES_APART_M, 0, 0))
