"""Makes a surface quick to draw: few triangles, and a small texture painted anew to fit them."""

import fast_simplification
import numpy as np
import trimesh

from robomem.robot.transforms import Array
from robomem_sim.meshes.mesh import Faces, Paint, Skin

_TEXEL_M = 0.0015
_PICTURE_WIDTH = 512  # texels; more than the longest edge of any thing


def simplified(vertices: Array, faces: Faces, count: int) -> tuple[Array, Faces]:
    """Return the surface with about `count` triangles at most."""
    welded = trimesh.Trimesh(vertices, faces)  # scans repeat the vertices along a texture's seams
    welded.update_faces(welded.nondegenerate_faces())
    if len(welded.faces) <= count:
        return np.array(welded.vertices), np.array(welded.faces)
    # The library's thresholds suit lengths of about one, not of a few hundredths.
    centimetres, faces = fast_simplification.simplify(welded.vertices * 100, welded.faces, target_count=count)
    return centimetres / 100, faces


def coarsened(vertices: Array, faces: Faces, cell_m: float) -> tuple[Array, Faces]:
    """Merge the vertices in each cell of a grid. This suits parts from CAD, on which `simplified` stalls."""
    cells = trimesh.grouping.unique_rows((vertices // cell_m).astype(int))[1]
    merged = np.column_stack([np.bincount(cells, axis) for axis in vertices.T]) / np.bincount(cells)[:, None]
    faces = cells[faces]
    return merged, faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]


def painted(vertices: Array, faces: Faces, paint: Paint) -> Skin:
    """Paint a texture for the triangles. Each gets a rectangle of its own in the picture, packed in rows."""
    edges = np.linalg.norm(np.roll(vertices[faces], -1, axis=1) - vertices[faces], axis=2)
    faces = np.take_along_axis(faces, (edges.argmax(axis=1)[:, None] + np.arange(3)) % 3, axis=1)
    first = vertices[faces[:, 0]]
    offsets = vertices[faces] - first[:, None]
    along = trimesh.util.unitize(offsets[:, 1])  # the longest edge, so that the third corner is above it
    across = trimesh.util.unitize(np.cross(np.cross(along, offsets[:, 2]), along))
    axes = np.stack([along, across], axis=1)
    corners = offsets @ axes.transpose(0, 2, 1) / _TEXEL_M + 1  # a border of one texel
    sizes = np.ceil(corners.max(axis=1)).astype(int) + 1

    owners = []  # for each texel: its face, and its column and row in that face's rectangle
    origins = np.zeros_like(sizes)
    left = top = bottom = 0
    for face in np.argsort(-sizes[:, 1], kind="stable"):
        width, height = sizes[face]
        if left + width > _PICTURE_WIDTH:
            left, top = 0, bottom
        origins[face], left, bottom = (left, top), left + width, max(bottom, top + height)
        owners.append(np.mgrid[face : face + 1, :width, :height].reshape(3, -1).T)
    owner, texels = np.concatenate(owners)[:, 0], np.concatenate(owners)[:, 1:]
    points = first[owner] + np.einsum("ni,nij->nj", (texels - 0.5) * _TEXEL_M, axes[owner])
    picture = np.zeros((bottom, _PICTURE_WIDTH, 3), dtype=np.uint8)
    columns, rows = (texels + origins[owner]).T
    picture[rows, columns] = 255 * paint(points).clip(0, 1)
    return Skin(vertices, faces, (corners + origins[:, None]) / (_PICTURE_WIDTH, bottom), picture)
