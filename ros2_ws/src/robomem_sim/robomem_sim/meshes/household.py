"""The built-in household things, shaped and painted by code. All but the bowl fit an 8 cm gripper."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import trimesh
from numpy.typing import ArrayLike, NDArray

from robomem.robot.transforms import Array
from robomem_sim.meshes.mesh import Paint, SourceMesh

_WHITE, _STEEL, _LEAF = (0.95, 0.94, 0.90), (0.70, 0.72, 0.75), (0.16, 0.48, 0.14)


def _mug() -> SourceMesh:
    def paint(points: Array) -> Array:
        radius, angle, z = _polar(points)
        dots = np.hypot(np.sin(5 * angle), np.sin(z * 150)) < 0.55
        return _layers(
            (0.12, 0.30, 0.62),
            (dots & (radius < 0.035) & (z > 0.005), _WHITE),
            ((radius < 0.031) & (z > 0.003), _WHITE),
        )

    body = _turned([(0, 0), (32, 0), (33, 3), (33, 75), (29.5, 75), (29.5, 5), (0, 5)])
    # Half a ring, whose ends are in the wall.
    handle = trimesh.creation.revolve(
        [(0.021 + 0.0045 * math.cos(a), 0.005 * math.sin(a)) for a in np.linspace(0, math.tau, 7)],
        angle=math.pi,
        sections=8,
    )
    handle.vertices = handle.vertices[:, [1, 2, 0]] + (0.031, 0, 0.038)
    return _surface([body, handle], paint, 0.12)


def _bowl() -> SourceMesh:
    def paint(points: Array) -> Array:
        _, angle, z = _polar(points)
        wave = np.abs(z - 0.03 - 0.005 * np.sin(9 * angle)) < 0.003
        return _layers((0.42, 0.66, 0.66), (wave, _WHITE), (z > 0.046, (0.14, 0.34, 0.40)))

    outline = [(0, 0), (68, 0), (86, 20), (94, 50), (89, 50), (81, 22), (66, 5), (0, 5)]
    return _surface([_turned(outline, 32)], paint, 0.25)


def _bottle() -> SourceMesh:
    def paint(points: Array) -> Array:
        _, angle, z = _polar(points)
        label = (z > 0.025) & (z < 0.075)
        return _layers(
            (0.10, 0.42, 0.22),
            (label, (0.93, 0.88, 0.70)),
            (label & _lettering(angle * 0.026, z), (0.35, 0.12, 0.08)),
            (z > 0.124, (0.85, 0.70, 0.15)),
        )

    outline = [(0, 0), (24, 0), (26, 4), (26, 85), (22, 99), (12, 112), (12, 124), (14, 124), (14, 140)]
    return _surface([_turned([*outline, (0, 140)], 18)], paint, 0.15)


def _can() -> SourceMesh:
    def paint(points: Array) -> Array:
        _, angle, z = _polar(points)
        return _layers(
            (0.74, 0.10, 0.12),
            (z < 0.036, _WHITE),
            ((z < 0.03) & _lettering(angle * 0.027, z), (0.15, 0.15, 0.2)),
            (np.hypot(np.sin(angle) * 0.027, z - 0.04) < 0.01, (0.88, 0.68, 0.15)),
            (np.abs(z - 0.036) > 0.032, _STEEL),
        )

    return _surface([_turned([(0, 0), (27, 0), (27, 72), (25, 72), (25, 70), (0, 70)])], paint, 0.15)


def _carton() -> SourceMesh:
    def paint(points: Array) -> Array:
        x, y, z = points.T
        return _layers(
            _WHITE,
            (z < 0.03 + 0.006 * np.sin(120 * (x + y)), (0.48, 0.20, 0.58)),
            ((z > 0.045) & (z < 0.07) & _lettering(x + y, z), (0.12, 0.16, 0.45)),
            (z > 0.08, (0.30, 0.58, 0.85)),
        )

    box = trimesh.creation.box(bounds=[(-0.031, -0.021, 0), (0.031, 0.021, 0.095)])
    return _surface([box], paint, 0.12)


def _apple() -> SourceMesh:
    def paint(points: Array) -> Array:
        radius, angle, z = _polar(points)
        streaks = (0.25 + 0.2 * np.sin(angle + 1) + 0.1 * np.sin(17 * angle + 60 * z))[:, None]
        skin = (1 - streaks) * (0.72, 0.06, 0.08) + streaks * (0.88, 0.55, 0.16)
        return _layers(skin, (radius < 0.004, (0.28, 0.18, 0.08)))

    outline = [(0, 3), (12, 0), (21, 5), (28, 16), (31, 30), (29, 43), (22, 53), (12, 56), (0, 51)]
    return _surface([_turned(outline, 18)], paint, 0.10)


def _lemon() -> SourceMesh:
    def paint(points: Array) -> Array:
        return _layers(
            (0.93, 0.80, 0.10), (_specks(points), (0.82, 0.68, 0.08)), (points[:, 0] < 0.003, _LEAF)
        )

    outline = [(0, 0), (5, 2), (14, 8), (21, 19), (23, 32), (21, 45), (14, 56), (5, 62), (0, 66)]
    lying = _turned(outline, 14)
    lying.vertices = lying.vertices[:, [2, 0, 1]]
    return _surface([lying], paint, 0.06)


def _strawberry() -> SourceMesh:
    def paint(points: Array) -> Array:
        radius, angle, z = _polar(points)
        leaves = (z > 0.025) & (radius < 0.008 + 0.003 * np.sin(6 * angle))
        return _layers((0.84, 0.08, 0.16), (_specks(points), (0.92, 0.75, 0.35)), (leaves, _LEAF))

    outline = [(0, 0), (9, 0), (14, 8), (17, 18), (16, 25), (10, 31), (0, 32)]
    return _surface([_turned(outline, 14)], paint, 0.02)


HOUSEHOLD: dict[str, Callable[[], SourceMesh]] = {
    "apple": _apple,
    "bottle": _bottle,
    "bowl": _bowl,
    "can": _can,
    "carton": _carton,
    "lemon": _lemon,
    "mug": _mug,
    "strawberry": _strawberry,
}


def _turned(outline_mm: Sequence[tuple[float, float]], sides: int = 24) -> trimesh.Trimesh:
    """Spin (radius, height) points about z."""
    return trimesh.creation.revolve(np.array(outline_mm, dtype=float), sections=sides).apply_scale(0.001)


def _surface(pieces: Sequence[trimesh.Trimesh], paint: Paint, mass_kg: float) -> SourceMesh:
    vertices, faces = trimesh.util.append_faces([p.vertices for p in pieces], [p.faces for p in pieces])
    return SourceMesh(vertices, faces, paint, mass_kg)


def _polar(points: Array) -> tuple[Array, Array, Array]:
    x, y, z = points.T
    return np.hypot(x, y), np.arctan2(y, x), z


def _layers(ground: ArrayLike, *inks: tuple[NDArray[np.bool_], ArrayLike]) -> Array:
    """Lay each ink, where its mask is true, over those before it."""
    colors = np.asarray(ground, dtype=float)
    for mask, ink in inks:
        colors = np.where(mask[:, None], ink, colors)
    return colors


def _lettering(along_m: Array, up_m: Array) -> NDArray[np.bool_]:
    """Return a mask of strokes in rows, like print seen from afar."""
    return (np.sin(up_m * 520) > 0) & (np.sin(along_m * 900) + np.sin(along_m * 370 + up_m // 0.012) > 0)


def _specks(points: Array) -> NDArray[np.bool_]:
    return np.sin(points * 900).prod(axis=1) > 0.5
