"""A mesh as it is read, and as it is simulated."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robomem.robot.transforms import Array
from robomem_sim.cavity import Cavity

Faces = NDArray[np.integer[Any]]  # three vertex numbers a row, anticlockwise from outside
Paint = Callable[[Array], Array]  # points on a surface -> their red, green and blue, from 0 to 1


@dataclass(frozen=True, eq=False)
class SourceMesh:
    """A mesh as it is read: coloured triangles at any resolution, in metres, with z up."""

    vertices: Array
    faces: Faces
    paint: Paint
    mass_kg: float | None = None


@dataclass(frozen=True, eq=False)
class Skin:
    """The few triangles that are drawn, and their texture."""

    vertices: Array
    faces: Faces
    texture_coordinates: Array  # for each corner of each face: column and row, as shares of the picture
    picture: NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class Mesh:
    """A mesh that is ready to simulate.

    Its origin is the middle of its bounds, and x runs along its length.
    """

    extent: tuple[float, float, float]
    round: bool  # a circle fits its footprint more closely than a rectangle does
    yaw: float  # turns it back to how its file has it
    skin: Skin
    parts: tuple[Array, ...]  # the corners of each convex piece that collides
    hull: Array
    cavity: Cavity | None
    mass_kg: float
    center_of_mass: Array
