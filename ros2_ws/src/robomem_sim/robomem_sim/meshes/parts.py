"""Finds a mesh's cavity, and cuts the mesh into convex parts that leave the cavity free.

A file's own collision parts are not used: those of scanned bowls and cups often fill them.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

import numpy as np
import trimesh
from numpy.typing import ArrayLike
from scipy import ndimage
from scipy.spatial import ConvexHull, QhullError

from robomem.robot.transforms import Array
from robomem_sim.cavity import Cavity
from robomem_sim.meshes.mesh import Faces

_Piece = tuple[Array, Faces]

_CELL_M = 0.002
_SAMPLES_A_CELL = 6
_SHALLOWEST_M = 0.01
_SMALLEST_MOUTH = 0.35  # of the footprint; less is a dimple, as on an apple
_THINNEST_FLOOR_M = 0.003
_SMOOTH_M, _BUMP_M = 0.0003, 0.005
_SECTORS = 16
_FOOT_M = 0.002  # so much of the top and the bottom is made flat, so that a scan stands still
_WORTH_A_CUT = 0.08  # the share of empty space that a cut must take out of a solid thing
_WORTH_A_WALL_CUT = 0.2
_DIRECTIONS = np.array(trimesh.creation.icosphere(subdivisions=2).vertices)


def find_cavity(vertices: Array, faces: Faces) -> Cavity | None:
    """Return the space that would hold water, as the mesh stands or else turned over."""
    mesh = trimesh.Trimesh(vertices, faces, process=False)
    points = trimesh.sample.sample_surface(mesh, int(_SAMPLES_A_CELL * mesh.area / _CELL_M**2) + 1, seed=0)[0]
    pools = {opens: pool for opens in (1, -1) if (pool := _pool(points * (1, 1, opens))) is not None}
    if not pools:
        return None
    opens = max(pools, key=lambda side: ConvexHull(pools[side]).volume)
    return Cavity.spanning(pools[opens] * (1, 1, opens), opens)


def convex_parts(vertices: Array, faces: Faces, cavity: Cavity | None) -> list[Array]:
    whole, half_height = (vertices, faces), float(np.abs(vertices[:, 2]).max())
    if cavity:
        pieces = list(_around(whole, cavity))
    else:
        pieces = list(_split(whole, (0, 1, 2), _WORTH_A_CUT * _volume(vertices), depth=3))
    parts = [_flattened(piece, half_height) for piece in pieces if _volume(piece[0]) > 1e-9]
    return [part[ConvexHull(part).vertices] for part in parts]


def slabs(vertices: Array, faces: Faces, thickness_m: float) -> list[Array]:
    """Return the corners of convex slices across the mesh's longest axis. They keep a finger's pad flat."""
    axis = np.eye(3)[np.ptp(vertices, axis=0).argmax()]
    along = vertices @ axis
    cuts = np.linspace(along.min(), along.max(), math.ceil(np.ptp(along) / thickness_m) + 1)
    slices = (
        _beyond(_beyond((vertices, faces), low * axis, axis), high * axis, -axis)[0]
        for low, high in pairwise(cuts)
    )
    return [outermost(points) for points in slices if _volume(points) > 1e-9]


def outermost(points: Array) -> Array:
    """Return a few of the points whose hull is nearly that of all."""
    return points[np.unique((points @ _DIRECTIONS.T).argmax(axis=0))]


def _pool(points: Array) -> Array | None:
    """Return points on the bed and on the surface of the largest pool in a surface seen from above."""
    low = points.min(axis=0)
    cells = ((points[:, :2] - low[:2]) / _CELL_M).astype(int) + 2
    heights = np.full(cells.max(axis=0) + 3, -1.0)
    np.maximum.at(heights, tuple(cells.T), points[:, 2] - low[2])
    heights = ndimage.grey_closing(heights, size=(3, 3))  # a cell that no sample fell on is no hole
    most, best = 0.0, None
    for level in np.arange(heights.max(), _SHALLOWEST_M, -0.001):
        labels, count = ndimage.label(ndimage.binary_fill_holes(heights >= level) & (heights < level))
        if count:
            wet = labels == np.bincount(labels.ravel())[1:].argmax() + 1
            if (volume := float((level - heights[wet]).sum())) > most and heights[wet].min() >= 0:
                most, best = volume, (level, wet)
    if best is None:
        return None
    level, wet = best
    # The floor covers any bumps in its middle: a wedge of the wall with one in it would fill the cavity.
    from_wall = ndimage.distance_transform_edt(wet)
    highest = heights[from_wall > 0.4 * from_wall.max()].max() + _SMOOTH_M
    floor = max(min(highest, np.percentile(heights[wet], 10) + _BUMP_M), _THINNEST_FLOOR_M)
    if level - floor < _SHALLOWEST_M or wet.sum() < _SMALLEST_MOUTH * (heights >= 0).sum():
        return None
    places = (np.argwhere(wet) - 1.5) * _CELL_M
    bed, surface = np.maximum(heights[wet], floor), np.full(len(places), level)
    return np.vstack([outermost(np.column_stack([places, z])) for z in (bed, surface)]) + low


def _around(whole: _Piece, cavity: Cavity) -> Iterator[_Piece]:
    """Yield the floor, then the wall in wedges, each cut where it curves."""
    up = np.array([0.0, 0.0, cavity.opens])
    on_floor = cavity.middle + up * cavity.lift(cavity.middle[None])
    yield _beyond(whole, on_floor, -up)
    wall = _beyond(whole, on_floor, up)
    for start in (np.arange(_SECTORS) + 0.5) * math.tau / _SECTORS:
        end = start + math.tau / _SECTORS
        wedge = _beyond(wall, on_floor, (-math.sin(start), math.cos(start), 0))
        wedge = _beyond(wedge, on_floor, (math.sin(end), -math.cos(end), 0))
        for band in _split(wedge, (2,), _WORTH_A_WALL_CUT * _volume(wedge[0]), depth=2):
            if len(band[0]):
                yield _without_bulge(band, cavity, (start + end) / 2)


def _without_bulge(band: _Piece, cavity: Cavity, angle: float) -> _Piece:
    """Cut off what sticks into the cavity, unless that opens the wall. Scanners guess badly inside cups."""
    levels = np.linspace(band[0][:, 2].min(), band[0][:, 2].max(), 11)[1:-1]
    on_axis, normals = np.array([*cavity.middle[:2], levels.mean()]), cavity.walls[:, :3]
    gaps = np.maximum(-(normals @ on_axis + cavity.walls[:, 3]), 1e-6)
    facing = int(np.argmax(normals @ (math.cos(angle), math.sin(angle), 0) / gaps))
    normal = normals[facing]
    on_wall = on_axis + gaps[facing] * normal
    if ((on_wall - band[0]) @ normal).max() < _BUMP_M:
        return band
    vertices, faces = _beyond(band, on_wall, normal)
    heights = vertices[faces][..., 2:]
    is_whole = ((heights.min(axis=1) <= levels) & (levels <= heights.max(axis=1))).any(axis=0).all()
    return (vertices, faces) if is_whole else band


def _split(piece: _Piece, axes: tuple[int, ...], worth_m3: float, depth: int) -> Iterator[_Piece]:
    """Cut the piece across the given axes for as long as that makes its hulls much smaller."""
    vertices = piece[0]
    if depth and (volume := _volume(vertices)):
        cuts = [
            [_beyond(piece, point, side * np.eye(3)[axis]) for side in (-1, 1)]
            for axis in axes
            for point in np.linspace(vertices.min(axis=0), vertices.max(axis=0), 5)[1:-1]
        ]
        volumes = [sum(_volume(half[0]) for half in cut) for cut in cuts]
        if volume - min(volumes) > worth_m3:
            for half in cuts[int(np.argmin(volumes))]:
                yield from _split(half, axes, worth_m3, depth - 1)
            return
    yield piece


def _flattened(piece: _Piece, half_height: float) -> Array:
    points = [piece[0]]
    for side in (-1, 1):
        cap = _beyond(piece, (0, 0, side * (half_height - _FOOT_M)), (0, 0, side))[0]
        points.append(cap * (1, 1, 0) + (0, 0, side * half_height))
    return np.vstack([outermost(some) for some in points if len(some)])


def _beyond(piece: _Piece, point: ArrayLike, normal: ArrayLike) -> _Piece:
    """Return what lies on the side of a plane that its normal points to."""
    vertices, faces, _ = trimesh.intersections.slice_faces_plane(
        *piece, np.asarray(normal), np.asarray(point)
    )
    return vertices, faces


def _volume(points: Array) -> float:
    if len(points) >= 4:
        with suppress(QhullError):  # they lie in one plane
            return float(ConvexHull(points).volume)
    return 0.0
