"""The space that entities take up, and what rests on what."""

import math
from collections.abc import Iterable

import numpy as np

from robomem.records import TABLE, Entity, Proposition
from robomem.robot.transforms import Array

WALL_M = 0.005  # of a bowl, a tray's rim or a cup
_RESTING_M = 0.009
_ROUND = frozenset({"bowl", "cup", "button"})
_HOLLOW = frozenset({"bowl", "tray"})
_AROUND = np.linspace(0, math.tau, 12, endpoint=False)


def turned(xy: Array, yaw: float) -> Array:
    """Points (..., 2) turned about the origin."""
    cos, sin = math.cos(yaw), math.sin(yaw)
    return xy @ np.array([[cos, sin], [-sin, cos]])


def outside_by(entity: Entity, xy: Array) -> Array:
    """How far points (..., 2) lie outside the entity's footprint; negative inside."""
    offset = xy - entity.position[:2]
    if entity.shape in _ROUND:
        return np.asarray(np.hypot(offset[..., 0], offset[..., 1]) - entity.radius_m)
    beyond = np.abs(turned(offset, -entity.yaw)) - np.array(entity.size[:2]) / 2
    along, across = beyond[..., 0], beyond[..., 1]
    return np.asarray(np.hypot(along.clip(0), across.clip(0)) + np.maximum(along, across).clip(None, 0))


def clear_by(entity: Entity, xy: Array) -> Array:
    """How far points lie from the entity's material. Only the walls of a bowl or a tray count."""
    distance = outside_by(entity, xy)
    return np.abs(distance + WALL_M / 2) - WALL_M / 2 if entity.shape in _HOLLOW else distance


def outline(entity: Entity) -> Array:
    """Points (n, 2) along the footprint's edge, about its middle and at no yaw."""
    if entity.shape in _ROUND:
        angles = np.linspace(0, math.tau, 32 if entity.shape == "bowl" else 12, endpoint=False)
        return entity.radius_m * np.column_stack([np.cos(angles), np.sin(angles)])
    return np.array([(x, y) for x in (-0.5, 0, 0.5) for y in (-0.5, 0, 0.5)]) * entity.size[:2]


def surface_z(entity: Entity) -> float:
    """The height at which something put in or on the entity comes to rest."""
    if entity.shape == "bowl":
        return entity.position[2] + WALL_M
    return entity.position[2] + entity.size[2] / 2 if entity.shape == "tray" else entity.top_m


def top_points(entity: Entity) -> Array:
    """Points (3, n) that a camera sees if the entity is there and nothing is in front of it."""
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
    for other in supports_under(np.array(entity.position[:2]), entity.radius_m, others):
        if other.shape == "bowl" and other.position[2] - WALL_M < bottom < other.top_m:
            return Proposition.of("inside", entity.entity_id, other.entity_id)
        if abs(bottom - surface_z(other)) < _RESTING_M and other.top_m < entity.top_m:
            return Proposition.of("on", entity.entity_id, other.entity_id)
    return Proposition.of("on", entity.entity_id, TABLE) if abs(bottom - table_z_m) < _RESTING_M else None
