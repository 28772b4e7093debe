"""Fits a camera on the arm to the table and the things that a fixed camera sees, and to the fingers."""

from collections.abc import Iterator

import cv2
import numpy as np
from scipy.spatial import KDTree

from robomem.calibration.fit import FROM_AFAR, Estimate, Fit, fit
from robomem.calibration.keyframes import Keyframe
from robomem.calibration.meshes import ArmMesh
from robomem.calibration.search import candidates, nudged
from robomem.calibration.surfaces import TABLE, THING, DepthSequence, ExpectedSurface, moved, on_edge, some
from robomem.config import Box
from robomem.errors import RobomemError
from robomem.robot.pinhole import rays_of
from robomem.robot.transforms import Array

_SAME_M = 0.015  # between two readings of one surface, up to 1 m away
_ON_TABLE_M, _RAISED_M = 0.005, 0.012
_AROUND_M = 0.1  # the workspace
_TABLE_POINTS, _THING_POINTS, _NEIGHBOURS = 1200, 1200, 16  # of each keyframe
_FLAT = 0.2  # the most that a patch's variance across it may be of that along it
_SEARCH_POINTS = 800
_LEVELLING_M = np.geomspace(0.3, 0.01, 20)


class TableTop:
    """The scene in each keyframe, in the base frame, as a calibrated fixed camera measures it."""

    def __init__(self, sequence: DepthSequence, mesh: ArmMesh, estimate: Estimate, workspace: Box) -> None:
        self.base, self._eye = sequence.link, estimate.pose[:3, 3]
        low, high = np.array(workspace.min) - _AROUND_M, np.array(workspace.max) + _AROUND_M
        clouds = [
            points[((points > low) & (points < high)).all(axis=1)]
            for points in _clouds(sequence, mesh, estimate)
        ]
        self.plane = _table(np.concatenate([points[::10] for points in clouds]), sequence.camera)
        self._surfaces: dict[Keyframe, tuple[Array, Array, int]] = dict(
            zip(sequence.keyframes, map(self._surface, clouds), strict=True)
        )

    def heights_m(self, points: Array) -> Array:
        return points @ self.plane[:3] + self.plane[3]

    def seen_from(self, sequence: DepthSequence, delay_s: float) -> ExpectedSurface:
        parts = []
        for index, keyframe in enumerate(sequence.keyframes):
            points, normals, things = self._surfaces.get(keyframe, (np.empty((0, 3)), np.empty((0, 3)), 0))
            base_to_link = sequence.link_poses(index, delay_s)[self.base]
            points, normals = moved(base_to_link, points), normals @ base_to_link[:3, :3].T
            velocities = moved(sequence.motions(index, delay_s, [self.base])[0], points)
            kinds = np.where(np.arange(len(points)) < things, THING, TABLE)
            parts.append(ExpectedSurface(points, normals, velocities, kinds, np.full(len(points), index)))
        return ExpectedSurface.joined(parts)

    def _surface(self, points: Array) -> tuple[Array, Array, int]:
        """Return points and normals, and how many of them, at the start, are on things."""
        heights_m, up = self.heights_m(points), self.plane[:3]
        # The table's points are put on its plane: noisy normals would seem to fix a shift along it.
        flat = some(np.flatnonzero(np.abs(heights_m) < _ON_TABLE_M), _TABLE_POINTS)
        things, normals = _patches(points[heights_m > _RAISED_M], self._eye)
        table = points[flat] - np.outer(heights_m[flat], up)
        return np.vstack([things, table]), np.vstack([normals, np.tile(up, (len(flat), 1))]), len(things)


def fits_to_scene(sequence: DepthSequence, mesh: ArmMesh, scene: TableTop, guess: Array) -> list[Fit]:
    """Return a fit from each candidate pose that aligns the wrist camera's depth with the scene."""
    to_base = [
        np.linalg.inv(sequence.link_poses(index, 0.0)[scene.base]) for index in range(len(sequence.keyframes))
    ]
    level = _levelled(sequence, np.array([scene.plane @ pose for pose in to_base]), guess)
    usual_m, rays, seen = np.median(sequence.depths_m, axis=0), rays_of(sequence.frame, 1).T, []
    for depth_m, link_to_base in zip(sequence.depths_m, to_base, strict=True):
        plane = scene.plane @ link_to_base @ level
        raised = (rays @ plane[:3]).reshape(depth_m.shape) * depth_m + plane[3] > _RAISED_M
        raised &= (np.abs(depth_m - usual_m) > _ON_TABLE_M) & ~on_edge(depth_m)  # the fingers ride along
        seen.append(sequence.points(depth_m, raised, _SEARCH_POINTS // len(to_base)))
    whole = scene.seen_from(sequence, 0.0)

    def expected(now: Estimate) -> ExpectedSurface:
        return ExpectedSurface.joined(
            [scene.seen_from(sequence, now.delay_s), sequence.arm(mesh, now.pose, now.delay_s)]
        )

    starts = candidates(seen, whole.where(whole.kinds == THING), level) or [level]
    return [fit(sequence, expected, Estimate(start), FROM_AFAR) for start in starts]


def _levelled(sequence: DepthSequence, planes: Array, pose: Array) -> Array:
    """Return the nearest pose that lays most of the view on the table, whose plane each keyframe has."""
    seen = [sequence.points(depth_m, depth_m > 0, 200) for depth_m in sequence.depths_m]
    planes, points = np.repeat(planes, [len(each) for each in seen], axis=0), np.concatenate(seen)
    for gate_m in _LEVELLING_M:
        placed = moved(pose, points)
        heights_m = (placed * planes[:, :3]).sum(axis=1) + planes[:, 3]
        rows = np.hstack([np.cross(placed - pose[:3, 3], planes[:, :3]), planes[:, :3]])
        weighted = rows.T / (1 + (heights_m / gate_m) ** 2) ** 2
        damping = len(points) * np.diag([1e-4] * 3 + [3e-3] * 3)
        pose = nudged(pose, -np.linalg.solve(weighted @ rows + damping, weighted @ heights_m), pose[:3, 3])
    return pose


def _clouds(sequence: DepthSequence, mesh: ArmMesh, estimate: Estimate) -> Iterator[Array]:
    """Yield each keyframe's points off the arm, averaged with the keyframes that agree at that pixel."""
    depths_m = sequence.depths_m
    for index, own_m in enumerate(depths_m):
        same = np.abs(depths_m - own_m) < _SAME_M * np.maximum(own_m, 1) ** 2
        depth_m = (depths_m * same).sum(axis=0) / same.sum(axis=0, dtype=np.float32)
        arm_m = sequence.rendering(mesh, index, estimate.pose, estimate.delay_s).depth_m
        off_arm = cv2.dilate(arm_m, np.ones((7, 7), np.uint8)) == 0
        yield moved(estimate.pose, sequence.points(depth_m, off_arm & ~on_edge(depth_m), depth_m.size))


def _table(points: Array, camera: str) -> Array:
    """Fit a plane to the most common height of the points.

    Its product with (x, y, z, 1) is a point's height.
    """
    if len(points) < _TABLE_POINTS // 10:
        raise RobomemError(
            f"camera '{camera}' does not see the table; aim it there, or check robot.workspace"
        )
    counts, levels = np.histogram(
        points[:, 2], np.arange(points[:, 2].min(), points[:, 2].max() + 0.02, 0.01)
    )
    plane = np.array([0, 0, 1, -levels[counts.argmax()] - 0.005])
    for band_m in (0.015, 0.01, _ON_TABLE_M, _ON_TABLE_M):
        near = points[np.abs(points @ plane[:3] + plane[3]) < band_m]
        up = np.linalg.eigh(np.cov(near.T))[1][:, 0]
        plane = np.append(up, -up @ near.mean(axis=0)) * np.sign(up[2])
    return plane


def _patches(points: Array, eye: Array) -> tuple[Array, Array]:
    """Return the middles and normals of small flat patches of a cloud that was seen from `eye`."""
    if len(points) < _NEIGHBOURS:
        return np.empty((0, 3)), np.empty((0, 3))
    chosen = points[some(np.arange(len(points)), _THING_POINTS)]
    patches = points[KDTree(points).query(chosen, _NEIGHBOURS)[1]]
    middles = patches.mean(axis=1)
    offsets = patches - middles[:, None]
    variances, axes = np.linalg.eigh(offsets.transpose(0, 2, 1) @ offsets)
    normals = axes[..., 0] * np.sign((axes[..., 0] * (eye - middles)).sum(axis=1, keepdims=True))
    flat = variances[:, 0] < _FLAT * variances[:, 1]
    return middles[flat], normals[flat]
