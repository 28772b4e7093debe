"""Reads a surface and its colours from an MJCF, OBJ or STL file."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial import KDTree
from trimesh.resolvers import FilePathResolver
from trimesh.visual import TextureVisuals

from robomem.errors import RobomemError
from robomem.robot.transforms import Array
from robomem_sim.meshes.mesh import SourceMesh

_PLAIN_RGB = (0.55, 0.58, 0.62)
_FLAT_M = 0.0003  # from a plane, as a root mean square
_COLOR_SAMPLES = 60_000
_EXTENT_M = (0.01, 0.4)  # of the longest side


def read_surface(path: Path) -> SourceMesh:
    """Read a mesh file's triangles and colours, or raise an error of one line that names the file."""
    suffix, mass_kg = path.suffix.lower(), None
    if suffix not in (".xml", ".mjcf", ".obj", ".stl"):
        raise RobomemError(f"{path} is of an unknown kind; give an MJCF (.xml), OBJ or STL file")
    try:
        if suffix in (".obj", ".stl"):
            pieces = _read_triangles(path)
        else:
            from robomem_sim.worlds.mujoco.mjcf import read_mjcf

            pieces, mass_kg = read_mjcf(path)
    except Exception as error:  # each parser fails in its own way
        cause = " ".join(str(error).split()).removeprefix("Error: ")
        raise RobomemError(f"{path} cannot be read ({cause}); mend it, or export it again") from error
    pieces = [piece for piece in pieces if piece.area > 0]
    if not pieces:
        raise RobomemError(f"{path} has no surface in it; export it again, with its faces")
    vertices, faces = trimesh.util.append_faces([p.vertices for p in pieces], [p.faces for p in pieces])
    extent = np.ptp(vertices, axis=0)
    if not _EXTENT_M[0] <= extent.max() <= _EXTENT_M[1]:
        raise RobomemError(
            f"{path} is {extent.max():.3g} m long, not {_EXTENT_M[0]} to {_EXTENT_M[1]}; scale it to metres"
        )
    if np.linalg.svd(vertices - vertices.mean(axis=0), compute_uv=False)[-1] < _FLAT_M * len(vertices) ** 0.5:
        raise RobomemError(f"{path} is flat; give it a thickness of 1 mm or more")
    points, colors = _colored_points(pieces)
    nearest = KDTree(points, balanced_tree=False, compact_nodes=False)
    return SourceMesh(vertices, faces, lambda places: colors[nearest.query(places, eps=0.5)[1]], mass_kg)


class _Folder(FilePathResolver):
    """Notes the textures that are missing, which trimesh would pass over in silence."""

    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        self.missing: list[str] = []

    def get(self, name: str) -> bytes:
        try:
            return super().get(name)
        except OSError:
            if not name.lower().endswith(".mtl"):  # exporters name one even if they write none
                self.missing.append(name)
            raise


def _read_triangles(path: Path) -> list[trimesh.Trimesh]:
    folder = _Folder(path)
    scene = trimesh.load_scene(path, resolver=folder, process=False)
    if folder.missing:
        raise FileNotFoundError(f"its texture {folder.missing[0]} is missing")
    return [piece for piece in scene.dump() if isinstance(piece, trimesh.Trimesh)]


def _colored_points(pieces: Sequence[trimesh.Trimesh]) -> tuple[Array, Array]:
    area, points, colors = sum(piece.area for piece in pieces), [], []
    for piece in pieces:
        places, faces = trimesh.sample.sample_surface(
            piece, int(_COLOR_SAMPLES * piece.area / area) + 1, seed=0
        )[:2]
        points.append(places)
        colors.append(np.broadcast_to(_colors_at(piece, places, faces), places.shape))
    return np.vstack(points), np.vstack(colors)


def _colors_at(piece: trimesh.Trimesh, places: Array, faces: Array) -> Array:
    visual = piece.visual
    if visual is None or not visual.defined:
        return np.array(_PLAIN_RGB)
    if not isinstance(visual, TextureVisuals):
        return visual.face_colors[faces, :3] / 255
    if visual.uv is None or (image := getattr(visual.material, "image", None)) is None:
        return visual.material.main_color[:3] / 255
    weights = trimesh.triangles.points_to_barycentric(piece.triangles[faces], places)
    across, up = np.nan_to_num(np.einsum("nc,nci->in", weights, visual.uv[piece.faces[faces]])) % 1
    picture = np.asarray(image.convert("RGB"))
    rows, columns = (1 - up) * (image.height - 1) + 0.5, across * (image.width - 1) + 0.5
    return picture[rows.astype(int), columns.astype(int)] / 255
