"""The arm's triangles, ready to be drawn."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import trimesh
from numpy.typing import NDArray

from robomem.config import RobotConfig
from robomem.errors import RobomemError
from robomem.robot.urdf import LinkShape, Urdf


@dataclass(frozen=True, eq=False)
class ArmMesh:
    kind: str  # visual or collision
    links: tuple[str, ...]  # of each shape
    vertices: tuple[NDArray[np.float32], ...]  # (3, n) for each shape, in its link's frame
    faces: NDArray[np.int64]  # (3, n), into all shapes' vertices in a row
    face_shapes: NDArray[np.int64]


def arm_meshes(robot: RobotConfig) -> Iterator[ArmMesh]:
    """Yield the collision meshes, which are quick to read, and then the visual ones, which are truer."""
    urdf, faults, found = Urdf(robot.but(attachments=())), [], False  # their boxes are far from any surface
    for kind in ("collision", "visual"):
        try:
            shapes = urdf.shapes(kind)
        except RobomemError as error:
            faults.append(str(error))
            continue
        if shapes:
            found = True
            yield _joined(kind, shapes)
    if not found:
        fault = faults[-1] if faults else "give a URDF whose links have visual or collision shapes"
        raise RobomemError(f"the arm has no meshes to fit: {fault}")
    for fault in faults:
        logging.getLogger(__name__).warning("Only some of the arm's meshes are used: %s", fault)


def _joined(kind: str, shapes: Sequence[LinkShape]) -> ArmMesh:
    meshes = [trimesh.Trimesh(shape.vertices, shape.faces) for shape in shapes]  # merges equal vertices
    for mesh, shape in zip(meshes, shapes, strict=True):
        mesh.apply_transform(shape.shape_to_link)
    firsts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    return ArmMesh(
        kind,
        tuple(shape.link for shape in shapes),
        tuple(np.ascontiguousarray(mesh.vertices.T, np.float32) for mesh in meshes),
        np.hstack([mesh.faces.T + first for mesh, first in zip(meshes, firsts, strict=False)]),
        np.repeat(np.arange(len(meshes)), [len(mesh.faces) for mesh in meshes]),
    )
