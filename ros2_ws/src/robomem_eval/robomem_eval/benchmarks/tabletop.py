"""Draws RGB-D frames of boxes, cans and cups on a table, with a depth camera's faults and true labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.geometry import turned
from robomem.records import Frame, Vector
from robomem.robot.pinhole import rays_of
from robomem.robot.transforms import Array, transform

_TABLE_RGB = (185, 160, 130)
_FLOOR_RGB = (70, 70, 75)
_LIGHT = np.array([-0.4, 0.3, 0.87])
_WALL_M = 0.004
_PRINT_M = 0.02  # the side of a printed square
_DROPOUT = 0.3  # the share of the pixels at a depth edge that have no reading


@dataclass(frozen=True)
class Prop:
    """An upright box or cylinder. The table is at z = 0, and the camera looks at x = y = 0."""

    foot: Vector  # the middle of its underside
    size: Vector
    rgb: tuple[int, int, int]
    yaw: float = 0.0
    is_round: bool = False
    is_hollow: bool = False  # open at the top
    is_printed: bool = False


CLUTTER = (
    Prop((0.10, 0.18, 0.0), (0.06, 0.16, 0.21), (200, 50, 40), yaw=0.4, is_printed=True),
    Prop((0.02, -0.19, 0.0), (0.18, 0.13, 0.05), (230, 190, 50), yaw=-0.3, is_printed=True),
    Prop((0.02, -0.19, 0.05), (0.07, 0.05, 0.06), (60, 150, 70), yaw=0.5),
    Prop((0.14, 0.0, 0.0), (0.075, 0.075, 0.2), (240, 140, 30), is_round=True, is_printed=True),
    Prop((-0.14, 0.17, 0.0), (0.085, 0.085, 0.095), (235, 235, 240), is_round=True, is_hollow=True),
    Prop((-0.1, 0.0, 0.0), (0.15, 0.15, 0.055), (50, 90, 200), is_round=True, is_hollow=True),
    Prop((-0.17, -0.15, 0.0), (0.04, 0.04, 0.04), (160, 50, 170), yaw=0.8),
    Prop((0.27, -0.16, 0.0), (0.066, 0.066, 0.11), (190, 30, 50), is_round=True),
)


def draw(
    solids: Sequence[Prop] = CLUTTER,
    *,
    size_px: tuple[int, int] = (640, 480),
    pitch_rad: float = 0.8,
    noise_m: float = 0.0015,
    seed: int = 0,
) -> tuple[Frame, NDArray[np.uint8]]:
    """Return a frame from 0.85 m away, and labels: 1 for the first solid. `noise_m` is that at 1 m."""
    (width, height), rng = size_px, np.random.default_rng(seed)
    ahead, right = np.array([np.cos(pitch_rad), 0.0, -np.sin(pitch_rad)]), np.array([0.0, -1.0, 0.0])
    pose = transform(-0.85 * ahead, np.column_stack([right, np.cross(ahead, right), ahead]))
    intrinsics = (0.82 * width, 0.82 * width, (width - 1) / 2, (height - 1) / 2)
    rgb, depth_m = np.zeros((height, width, 3), np.uint8), np.zeros((height, width), np.float32)
    frame = Frame("tabletop", "camera", 0, rgb, depth_m, intrinsics, pose)
    rays = (pose[:3, :3] @ rays_of(frame, 1)).T

    floor = Prop((0.0, 0.0, -0.8), (6.0, 6.0, 0.05), _FLOOR_RGB)
    table = Prop((0.1, 0.0, -0.03), (0.9, 1.0, 0.03), _TABLE_RGB)
    depth, colours, labels = np.full(len(rays), np.inf), np.zeros(rays.shape), np.zeros(len(rays), np.uint8)
    for label, solid in [(0, floor), (0, table), *enumerate(solids, start=1)]:
        along = _hit(solid, pose[:3, 3], rays)
        nearest = along < depth
        depth[nearest], labels[nearest] = along[nearest], label
        colours[nearest] = _colours(solid, pose[:3, 3] + rays[nearest] * along[nearest, None], rng)

    depth = np.where(np.isfinite(depth), depth, 0).reshape(height, width)
    lit = colours.reshape(rgb.shape) * _shading(rays.reshape(rgb.shape) * depth[..., None])
    rgb[:] = (lit + rng.normal(0, 2, rgb.shape)).clip(0, 255)
    at_edge = cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0.03
    noisy = np.round(depth + rng.normal(0, noise_m, depth.shape) * depth**2, 3)
    depth_m[:] = np.where(at_edge & (rng.random(depth.shape) < _DROPOUT), 0, noisy)
    return frame, labels.reshape(height, width)


def _hit(solid: Prop, eye: Array, rays: Array) -> Array:
    """Return the depth at which each ray meets the solid; infinite if it misses."""
    start = np.append(turned(eye[:2] - solid.foot[:2], -solid.yaw), eye[2] - solid.foot[2])
    rays = np.column_stack([turned(rays[:, :2], -solid.yaw), rays[:, 2]])
    half = np.array(solid.size[:2]) / 2
    enter, leave = _span(start, rays, half, (0.0, solid.size[2]), solid.is_round)
    if solid.is_hollow:
        opening, inner = _span(start, rays, half - _WALL_M, (_WALL_M, np.inf), solid.is_round)
        enter = np.where((opening <= enter) & (enter < inner), inner, enter)
    return np.where((enter > 0) & (enter < leave), enter, np.inf)


def _span(
    start: Array, rays: Array, half: Array, levels: tuple[float, float], is_round: bool
) -> tuple[Array, Array]:
    """Return where rays enter and leave a box or a cylinder around the z axis."""
    with np.errstate(divide="ignore", invalid="ignore"):
        first, second = (([*side, z] - start) / rays for side, z in zip((-half, half), levels, strict=True))
        if is_round:
            square, half_b = (rays[:, :2] ** 2).sum(axis=1), rays[:, :2] @ start[:2]
            root = np.sqrt(half_b**2 - square * (start[:2] @ start[:2] - half[0] ** 2))
            first[:, :2], second[:, :2] = (((each - half_b) / square)[:, None] for each in (-root, root))
    return np.minimum(first, second).max(axis=1), np.maximum(first, second).min(axis=1)


def _colours(solid: Prop, points: Array, rng: np.random.Generator) -> Array:
    inks = 0.55 * np.array(solid.rgb) + 0.45 * rng.integers(0, 256, (8, 8, 8, 3))
    squares = np.floor(points / _PRINT_M + 0.3).astype(int) % 8
    return inks[tuple(squares.T)] if solid.is_printed else np.tile(solid.rgb, (len(points), 1))


def _shading(points: Array) -> Array:
    normals = np.cross(np.gradient(points, axis=0), np.gradient(points, axis=1))
    facing = normals @ _LIGHT / np.maximum(np.linalg.norm(normals, axis=2), 1e-12)
    return (0.65 + 0.35 * facing.clip(0, 1))[..., None]
