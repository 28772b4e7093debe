"""Loads a mesh by the name that a scenario gives it, and measures it."""

import math
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from robomem.errors import RobomemError
from robomem.files import suggest
from robomem.robot.transforms import Array, vector
from robomem_sim.meshes.files import read_surface
from robomem_sim.meshes.household import HOUSEHOLD
from robomem_sim.meshes.mesh import Mesh, SourceMesh
from robomem_sim.meshes.parts import convex_parts, find_cavity, outermost
from robomem_sim.meshes.skin import painted, simplified

_SOLID_FACES, _HOLLOW_FACES = 400, 1000  # that are drawn
_MEASURED_FACES = 2000
_DENSITY_KG_M3 = 500.0
_MASS_KG = (0.01, 1.0)  # lighter things jitter, and heavier ones slip from the fingers


def load_mesh(name: str, folder: Path) -> Mesh:
    """Load the built-in mesh of this name, or else the file at this path from `folder`."""
    if name in HOUSEHOLD:
        return _built_in(name)
    path = folder / Path(name.replace("\\", "/")).expanduser()
    if path.is_file():
        return _from_file(path.resolve(), path.stat().st_mtime_ns)
    if not path.suffix and path.parent == folder:
        raise RobomemError(f"'{name}' is neither a built-in mesh nor a file; {suggest(name, HOUSEHOLD)}")
    raise RobomemError(f"there is no file {path}; give its path from the scenario's folder")


@lru_cache
def _built_in(name: str) -> Mesh:
    return _measured(HOUSEHOLD[name]())


@lru_cache
def _from_file(path: Path, modified_ns: int) -> Mesh:
    return _measured(read_surface(path))


def _lengthwise(outline: Array) -> float:
    """Return the yaw of an outline's length: across it, the outline is about at its narrowest."""
    normals = ConvexHull(outline).equations[:, :2]
    widths, lengths = (np.ptp(outline @ axes.T, axis=0) for axes in (normals, normals[:, ::-1] * (-1, 1)))
    x, y = normals[np.where(widths < 1.02 * widths.min(), lengths - widths, -np.inf).argmax()]
    return math.atan2(x, -y)


def _measured(surface: SourceMesh) -> Mesh:
    vertices, faces = simplified(surface.vertices, surface.faces, _MEASURED_FACES)
    yaw = _lengthwise(vertices[:, :2])
    to_file = Rotation.from_euler("z", yaw).as_matrix()
    turned = vertices @ to_file
    middle, extent = (turned.min(axis=0) + turned.max(axis=0)) / 2, np.ptp(turned, axis=0)
    center_mm, radius_mm = cv2.minEnclosingCircle((1000 * turned[:, :2]).astype(np.float32))
    is_round = bool(math.pi * (radius_mm / 1000) ** 2 < extent[0] * extent[1])
    if is_round:
        middle[:2], extent[:2] = np.divide(center_mm, 1000), radius_mm / 500
    vertices = turned - middle

    cavity = find_cavity(vertices, faces)
    parts = convex_parts(vertices, faces, cavity)
    volumes = [ConvexHull(part).volume for part in parts]
    middles = [(part.min(axis=0) + part.max(axis=0)) / 2 for part in parts]
    drawn = simplified(vertices, faces, _HOLLOW_FACES if cavity else _SOLID_FACES)
    return Mesh(
        extent=vector(extent),
        round=is_round,
        yaw=yaw,
        skin=painted(*drawn, lambda points: surface.paint((points + middle) @ to_file.T)),
        parts=tuple(parts),
        hull=outermost(np.vstack(parts)),
        cavity=cavity,
        mass_kg=float(np.clip(surface.mass_kg or _DENSITY_KG_M3 * sum(volumes), *_MASS_KG)),
        center_of_mass=np.average(middles, axis=0, weights=volumes),
    )
