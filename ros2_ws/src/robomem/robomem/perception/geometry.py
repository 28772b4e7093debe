"""The space that entities take up, and what rests on what."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robomem.records import CONTAINER, OBJECT, TABLE, Entity, Proposition
from robomem.robot.transforms import Array

WALL_M = 0.005  # of a bowl, a tray's rim or a cup
MARGIN_M = 0.006  # by which a measured point may miss its surface
_RESTING_M = 0.009
_HOLLOW = frozenset({"bowl", "tray", "bin", CONTAINER})
_AROUND = np.linspace(0, math.tau, 12, endpoint=False)


def is_hollow(entity: Entity) -> bool:
    return entity.shape in _HOLLOW


def turned(xy: Array, yaw: float) -> Array:
    """Points (..., 2) turned about the origin."""
    cos, sin = math.cos(yaw), math.sin(yaw)
    return xy @ np.array([[cos, sin], [-sin, cos]])


def outside_by(entity: Entity, xy: Array) -> Array:
    """How far points (..., 2) lie outside the entity's footprint; negative inside."""
    offset = xy - entity.position[:2]
    if entity.is_round:
        return np.asarray(np.hypot(offset[..., 0], offset[..., 1]) - entity.radius_m)
    beyond = np.abs(turned(offset, -entity.yaw)) - np.array(entity.size[:2]) / 2
    along, across = beyond[..., 0], beyond[..., 1]
    return np.asarray(np.hypot(along.clip(0), across.clip(0)) + np.maximum(along, across).clip(None, 0))


def clear_by(entity: Entity, xy: Array) -> Array:
    """How far points lie from the entity's material. Only the walls of a hollow thing count."""
    distance = outside_by(entity, xy)
    return np.abs(distance + WALL_M / 2) - WALL_M / 2 if entity.shape in _HOLLOW else distance


def on_material(
    entity: Entity, points: NDArray[np.floating[Any]], margin_m: float = MARGIN_M
) -> NDArray[np.bool_]:
    """Which points (3, n) lie in or on the entity. Of a hollow thing, only the walls and the floor count."""
    (x, y, bottom), reach = entity.position, 1.42 * entity.radius_m + margin_m
    mask = (np.abs(points[0] - x) < reach) & (np.abs(points[1] - y) < reach)
    mask &= (points[2] > bottom - margin_m) & (points[2] < entity.top_m + margin_m)
    near = points[:, mask]
    outside = outside_by(entity, near[:2].T)
    solid = (outside > -WALL_M - margin_m) | (near[2] < surface_z(entity) + MARGIN_M)
    mask[mask] = (outside < margin_m) & (solid | (not is_hollow(entity)))
    return mask


def edge_points(entity: Entity, share: float, z: float) -> Array:
    """Points (3, n) along the footprint's edge, shrunk about its middle to a share of its size."""
    around = np.column_stack([np.cos(_AROUND), np.sin(_AROUND)])
    if not entity.is_round:
        around /= np.abs(around).max(axis=1, keepdims=True)
    xy = turned(around * entity.size[:2] * share / 2, entity.yaw) + entity.position[:2]
    return np.vstack([xy.T, np.full(len(xy), z)])


def outline(entity: Entity) -> Array:
    """Points (n, 2) along the footprint's edge, about its middle and at no yaw."""
    if entity.is_round:
        angles = np.linspace(0, math.tau, 32 if entity.is_container else 12, endpoint=False)
        return entity.radius_m * np.column_stack([np.cos(angles), np.sin(angles)])
    return np.array([(x, y) for x in (-0.5, 0, 0.5) for y in (-0.5, 0, 0.5)]) * entity.size[:2]


def surface_z(entity: Entity) -> float:
    """The height at which something put in or on the entity comes to rest."""
    if entity.is_container:
        return entity.position[2] + (WALL_M if entity.shape == "bowl" else entity.floor_m)
    flat = entity.shape in ("tray", "target")
    return entity.position[2] + entity.size[2] / 2 if flat else entity.top_m


def top_points(entity: Entity) -> Array:
    """Points (3, n) that a camera sees if the entity is there and nothing is in front of it."""
    if entity.shape in (CONTAINER, "bin"):
        return edge_points(entity, 1 - WALL_M / entity.size[1], entity.top_m - 0.003)
    if entity.shape == OBJECT:  # its top may be domed, but its heart is hidden all the same
        return edge_points(entity, 0.5, entity.position[2] + 0.7 * entity.size[2])
    radius = entity.radius_m - WALL_M / 2 if entity.shape == "bowl" else min(entity.size[:2]) * 0.3
    z = surface_z(entity) if entity.shape == "tray" else entity.top_m - 0.003 * (entity.shape == "bowl")
    x, y, _ = entity.position
    return np.array([x + radius * np.cos(_AROUND), y + radius * np.sin(_AROUND), np.full(len(_AROUND), z)])


def supports_under(xy: Array, radius_m: float, others: Iterable[Entity]) -> list[Entity]:
    """What could carry a thing of this size at this place, highest first."""
    under = [
        other
        for other in others
        if (other.shape not in _HOLLOW or other.radius_m > radius_m * 1.1)
        and math.dist(xy, other.position[:2]) < 1.5 * other.radius_m
        and outside_by(other, xy) < 0
    ]
    return sorted(under, key=surface_z, reverse=True)


def placement(entity: Entity, others: Iterable[Entity], table_z_m: float) -> Proposition | None:
    """What the entity rests in or on; None if it is in the air."""
    bottom = entity.position[2]
    sunk_m = max(WALL_M, entity.size[2] / 2)  # a jostled container may last have been measured tipped up
    under = supports_under(np.array(entity.position[:2]), entity.radius_m, others)
    around = [
        other for other in under if other.is_container and other.position[2] - sunk_m < bottom < other.top_m
    ]
    for other in under:
        # A bowl that is partly hidden may be measured lower than the tray that it stands on.
        if around and (other in around or other.shape == "tray"):
            return Proposition.of("inside", entity.entity_id, around[0].entity_id)
        if abs(bottom - surface_z(other)) < _RESTING_M and other.top_m < entity.top_m:
            return Proposition.of("on", entity.entity_id, other.entity_id)
    return Proposition.of("on", entity.entity_id, TABLE) if abs(bottom - table_z_m) < _RESTING_M else None
