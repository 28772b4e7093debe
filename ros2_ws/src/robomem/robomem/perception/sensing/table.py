"""Finds the table: its plane and its extent, and from those the pose of a camera that has none."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.config import Box
from robomem.errors import RobomemError
from robomem.geometry import Floats, beyond, edges_of, hull_of
from robomem.records import Frame
from robomem.robot.pinhole import rays_of
from robomem.robot.transforms import Array, transform

_SEARCH_M = 0.04  # how far the table may be from where the config puts it
_AROUND_WORKSPACE_M = 0.12
_MIN_POINTS = 60
_ON_PLANE_M = 0.006  # at a distance of 1 m; it grows with the distance
_GUESSES = 150
_PLANES = 4  # a table, and the floor and two walls that may be larger
_LEAST_SHARE = 0.08  # of the picture, whose middle counts most
_NARROWEST_M = 0.2
_FARTHEST_M = 4.0
_STEEPEST_VIEW = 0.15  # the least cosine between the line of sight and the table's normal


@dataclass(frozen=True, eq=False)
class Table:
    """The table's plane and outline, in the base frame."""

    plane: Array  # the height of a point above the table is plane @ (x, y, z, 1)
    z_m: float  # in its middle
    edges: Array  # (n, 3); a point is on the table if edges @ (x, y, 1) is nowhere positive

    def beyond(self, points: Floats) -> Array:
        """Return how far points (2 or 3, n) lie outside the table's extent; negative inside."""
        return beyond(self.edges, points)

    def holds(self, points: NDArray[np.float32], margin_m: float) -> NDArray[np.bool_]:
        """Return which points lie within a margin of the table's outline. It is faster than `beyond`."""
        edges = self.edges.astype(np.float32)
        return (edges[:, :2] @ points[:2] < margin_m - edges[:, 2:]).all(axis=0)


def find_table(frame: Frame, workspace: Box | None) -> Table | None:
    """Fit the plane near the workspace's floor, or near z = 0. Return None if too little of it shows."""
    points, distance = _sample(frame, 80)
    points = frame.camera_to_base[:3, :3] @ points + frame.camera_to_base[:3, 3:]
    floor_z = workspace.min[2] if workspace else 0.0
    usable = (distance > 0) & (np.abs(points[2] - floor_z) < _SEARCH_M)
    if workspace:
        low, high = np.array(workspace.min[:2])[:, None], np.array(workspace.max[:2])[:, None]
        usable &= ((points[:2] > low) & (points[:2] < high)).all(axis=0)
    terms, z = np.array([*points[:2], np.ones(len(distance))]).T, points[2]
    if usable.sum() < _MIN_POINTS:
        return None
    # Books and trays may cover more of a full table than shows of it, so the lowest level counts.
    counts, levels = np.histogram(z[usable], 16, (floor_z - _SEARCH_M, floor_z + _SEARCH_M))
    peaks = (counts >= np.append(counts[1:], 0)) & (counts > 0.15 * counts.max())
    fit = np.array([0.0, 0.0, levels[peaks.argmax() : peaks.argmax() + 2].mean()])
    for band_m in (0.007, 0.005, 0.004, 0.004):
        near = usable & (np.abs(terms @ fit - z) < band_m * np.maximum(distance, 1))
        if near.sum() < _MIN_POINTS:
            return None
        used = terms.T * near
        fit = np.linalg.lstsq(used @ terms, used @ z, rcond=None)[0]
    if workspace:
        (left, right), (front, back) = np.hstack([low - _AROUND_WORKSPACE_M, high + _AROUND_WORKSPACE_M])
        outline = np.array([(left, front), (right, front), (right, back), (left, back)])
    else:
        flat = usable & (np.abs(terms @ fit - z) < 2 * _ON_PLANE_M * np.maximum(distance, 1))
        outline = points[:2, _largest_area(flat, frame)].T
    corners = hull_of(outline.T)
    return Table(
        np.array([-fit[0], -fit[1], 1.0, -fit[2]]),
        float(fit @ [*corners.mean(axis=0), 1.0]),
        edges_of(corners),
    )


def pose_over_table(frame: Frame) -> Array:
    """Return the camera's pose in a frame that lies on the table: z up, x away from the camera's foot."""
    plane = dominant_plane(frame)
    up = plane[:3]
    forward = np.cross(up, (1.0, 0.0, 0.0))
    forward /= np.linalg.norm(forward)
    return transform((0.0, 0.0, plane[3]), np.array([forward, np.cross(up, forward), up]))


def dominant_plane(frame: Frame) -> Array:
    """Return the plane that is most like a table, in the optical frame, with its normal to the camera.

    That is the one that fills the middle of the picture, unless it is a wall behind another or the floor
    under one.
    """
    points, distance = _sample(frame, 52)
    usable = (distance > 0) & (distance < _FARTHEST_M)
    if usable.sum() < _MIN_POINTS:
        raise RobomemError(
            f"the depth image has almost no readings within {_FARTHEST_M:g} m; "
            "check its unit, and that the table is within the camera's range"
        )
    points = points.compress(usable, axis=1)
    rays = points[:2] / points[2]
    off_centre = (rays / np.maximum(np.abs(rays).max(axis=1, keepdims=True), 1e-6)) ** 2
    weights = np.exp(-1.5 * off_centre.sum(axis=0))
    weights /= weights.sum()
    best: Array | None = None
    least_share, rng = _LEAST_SHARE, np.random.default_rng(0)
    for _ in range(_PLANES):
        if weights.sum() <= least_share or len(weights) <= _MIN_POINTS:
            break
        plane, inliers = _largest_plane(points, weights, rng)
        share, on_plane = weights[inliers].sum(), points.compress(inliers, axis=1)
        is_table = share > least_share and _may_be_table(plane, on_plane)
        if is_table and (best is None or _outranks(plane, on_plane, best)):
            best, least_share = plane, max(_LEAST_SHARE, 0.3 * share)
        rest = np.abs(plane[:3] @ points + plane[3]) > 2 * _ON_PLANE_M * points[2]
        points, weights = points.compress(rest, axis=1), weights[rest]
    if best is None:
        raise RobomemError(
            f"no table is in view: nothing flat and {_NARROWEST_M:g} m wide is seen from above; "
            "aim the camera at the table, upright, and check the depth's unit"
        )
    return best


def _may_be_table(plane: Array, points: Array) -> bool:
    middle = points.mean(axis=1)
    width_m = np.sqrt(12 * np.linalg.eigvalsh(np.cov(points))[1])
    upright_camera = plane[1] < 0.5
    return bool(
        width_m > _NARROWEST_M and plane[3] / np.linalg.norm(middle) > _STEEPEST_VIEW and upright_camera
    )


def _outranks(plane: Array, points: Array, larger: Array) -> bool:
    """Return whether this plane is the table, because the larger is the floor under it or a wall."""
    if plane[:3] @ larger[:3] > 0.95:
        return bool(np.median(larger[:3] @ points) + larger[3] > 0.3)
    return bool(abs(plane[:3] @ larger[:3]) < 0.2 and plane[1] < -0.5 and larger[1] > -0.3)


def _largest_plane(
    points: Array, weights: Array, rng: np.random.Generator
) -> tuple[Array, NDArray[np.bool_]]:
    """Fit a plane by RANSAC. Return it, with its unit normal towards the camera, and its inliers."""
    a, b, c = points.T[rng.choice(len(weights), (3, _GUESSES), p=weights / weights.sum())]
    normals = np.cross(b - a, c - a)
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)
    tolerance = _ON_PLANE_M * np.maximum(points[2], 0.6)
    some = slice(None, None, max(len(weights) // 400, 1))
    planes = np.column_stack([normals, -(a * normals).sum(axis=1)]).astype(np.float32)
    scaled = (np.vstack([points[:, some], np.ones_like(weights[some])]) / tolerance[some]).astype(np.float32)
    near = np.abs(planes @ scaled) < 1
    best = (near @ weights[some].astype(np.float32) * normals.any(axis=1)).argmax()
    normal, middle = normals[best], a[best]
    for _ in range(3):
        inliers = np.abs(normal @ points - normal @ middle) < tolerance
        on_plane = points.compress(inliers, axis=1)
        middle = on_plane.mean(axis=1)
        offsets = on_plane - middle[:, None]
        normal = np.linalg.eigh(offsets @ offsets.T)[1][:, 0]
    plane = np.append(normal, -normal @ middle)
    return (plane if plane[3] > 0 else -plane), inliers


def _largest_area(flat: NDArray[np.bool_], frame: Frame) -> NDArray[np.bool_]:
    """Return the large connected areas of the mask, to leave out other surfaces at the table's height."""
    stride = _stride(frame, 80)
    picture = flat.astype(np.uint8).reshape(frame.depth_m[::stride, ::stride].shape)
    solid = cv2.morphologyEx(picture, cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
    labels = np.asarray(cv2.connectedComponents(solid)[1]).ravel()
    sizes = np.bincount(labels, minlength=2) * (np.arange(max(labels.max() + 1, 2)) > 0)
    return flat & (sizes[labels] > 0.2 * sizes.max()) if sizes.max() > _MIN_POINTS else flat


def _sample(frame: Frame, columns: int) -> tuple[Array, Array]:
    """Return a grid of points (3, n) in the optical frame, and their depths."""
    stride = _stride(frame, columns)
    depth = frame.depth_m[::stride, ::stride].ravel().astype(float)
    return rays_of(frame, stride) * depth, depth


def _stride(frame: Frame, columns: int) -> int:
    return max(frame.depth_m.shape[1] // columns, 1)
