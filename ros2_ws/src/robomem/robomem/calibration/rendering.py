"""Draws the arm's depth image with NumPy, as the library has no OpenGL and a robot's host may have none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from robomem.calibration.meshes import ArmMesh
from robomem.robot.transforms import Array

_NEAR_M = 0.02


@dataclass(frozen=True, eq=False)
class Rendering:
    depth_m: NDArray[np.float32]  # rows, columns; 0 beside the arm
    # For each pixel that shows the arm, row by row, in the optical frame:
    points: Array  # n, 3
    normals: Array  # n, 3; towards the camera
    shapes: NDArray[np.int64]  # into the mesh's


def render(
    mesh: ArmMesh, links_to_camera: Mapping[str, Array], intrinsics: Sequence[float], shape: tuple[int, ...]
) -> Rendering:
    fx, fy, cx, cy = intrinsics
    poses = (links_to_camera[link].astype(np.float32) for link in mesh.links)
    vertices = np.hstack(
        [pose[:3, :3] @ own + pose[:3, 3:] for pose, own in zip(poses, mesh.vertices, strict=True)]
    )
    z = np.where(vertices[2] > _NEAR_M, vertices[2], np.float32(np.nan))
    columns, rows = (fx * vertices[0] / z + cx)[mesh.faces], (fy * vertices[1] / z + cy)[mesh.faces]
    faces, x, y = _candidates(columns, rows, shape)
    across, down = columns.take(faces, axis=1) - x, rows.take(faces, axis=1) - y
    areas = across[[1, 2, 0]] * down[[2, 0, 1]] - across[[2, 0, 1]] * down[[1, 2, 0]]  # barycentric
    inside = np.flatnonzero((areas.min(axis=0) * areas.max(axis=0) >= 0) & (areas.sum(axis=0) != 0))
    faces, areas = faces[inside], areas.take(inside, axis=1)
    pixels = y[inside].astype(int) * shape[1] + x[inside].astype(int)
    nearness = (areas / z[mesh.faces.take(faces, axis=1)]).sum(axis=0) / areas.sum(axis=0)

    nearest, shown = np.zeros(shape[0] * shape[1], np.float32), np.zeros(shape[0] * shape[1], int)
    np.maximum.at(nearest, pixels, nearness)
    in_front = nearness == nearest[pixels]
    shown[pixels[in_front]] = faces[in_front]
    covered = np.flatnonzero(nearest)
    depth_m = np.divide(1, nearest, out=np.zeros_like(nearest), where=nearest > 0)
    row, column = np.divmod(covered, shape[1])
    points = np.column_stack([(column - cx) / fx, (row - cy) / fy, np.ones(len(row))])
    points *= depth_m[covered, None]
    a, b, c = vertices.T[mesh.faces.take(shown[covered], axis=1)].astype(float)
    normals = np.cross(b - a, c - a)
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-18)
    normals *= -np.sign((normals * points).sum(axis=1, keepdims=True))
    return Rendering(depth_m.reshape(shape), points, normals, mesh.face_shapes[shown[covered]])


def _candidates(
    columns: NDArray[np.float32], rows: NDArray[np.float32], shape: tuple[int, ...]
) -> tuple[NDArray[np.int64], NDArray[np.float32], NDArray[np.float32]]:
    """Return a face, a column and a row for each pixel in each face's bounding box."""
    left, top = (np.maximum(np.ceil(corners.min(axis=0)), 0) for corners in (columns, rows))
    widths = np.minimum(np.floor(columns.max(axis=0)), shape[1] - 1) - left + 1
    heights = np.minimum(np.floor(rows.max(axis=0)), shape[0] - 1) - top + 1
    seen = np.flatnonzero((widths > 0) & (heights > 0))
    counts = (widths[seen] * heights[seen]).astype(int)
    faces = np.repeat(seen, counts)
    within = np.arange(len(faces)) - np.repeat(counts.cumsum() - counts, counts)
    down, across = np.divmod(within.astype(np.int32), widths[faces].astype(np.int32))
    return faces, left[faces] + across.astype(np.float32), top[faces] + down.astype(np.float32)
