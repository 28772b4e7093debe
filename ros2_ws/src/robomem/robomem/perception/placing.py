"""Chooses where to put the held entity down, clear of everything else."""

import math

import numpy as np

from robomem.perception.geometry import (
    WALL_M,
    is_hollow,
    outline,
    outside_by,
    supports_under,
    surface_z,
    turned,
)
from robomem.perception.stage import ROOMY_M, TIGHTEST_M, GroundingError, Reach, Stage, yaws
from robomem.records import TABLE, Entity
from robomem.robot.transforms import Array, yaw_of

_DROP_M = 0.003
_NUDGE_M = 0.006
_ROOMY_ON_TABLE_M = 0.05
_WRIST_RAD = math.pi / 2 + 0.1  # either way from a spot's own bearing, which varies over the table
_TABLE_EDGE_M = 0.15  # between the workspace's edge and what is put on the table
_AROUND_POINT_M = 0.06  # how far from a given point it may be put, if that is taken


def place(stage: Stage, held: Entity, target: Entity | None, point: Array | None, *, covers: bool) -> Reach:
    """In or on the target, or on the table if there is none; as near to the point (2) as there is room."""
    grasp, tool_to_base = stage.grasp(held), stage.posture.tool_to_base
    if target and target.shape == "bin":
        return _over_bin(stage, held, target)
    floor_z = stage.table_z_m if target is None else target.position[2] if covers else surface_z(target)
    z = floor_z + grasp.height_m + _DROP_M
    spots, preference = _spots_on(target, held) if target else _table_spots(stage, held, point)
    if point is not None:
        preference = -0.3 * np.hypot(*(spots - point).T)
    others = [other for other in stage.standing if not (covers and other is target)]
    others = [other for other in others if other.top_m > floor_z + 0.004 or target is None]
    if target:
        under = supports_under(np.array(target.position[:2]), target.radius_m, others)
        others = [other for other in others if other not in under or surface_z(other) > floor_z]
        others = [other for other in others if math.dist(other.position[:2], target.position[:2]) < 0.35]
    roomy_m = ROOMY_M if target or point is not None else _ROOMY_ON_TABLE_M
    aside = turned(np.array(held.position[:2]) - tool_to_base[:2, 3], -yaw_of(tool_to_base))
    aligned = target.yaw if target and not target.is_round else 0.0
    within = target if target and target.is_container and held.radius_m < target.radius_m / 2 else None
    options = []
    for yaw in yaws(spots.mean(axis=0), aligned, 2 if target is None or target.shape == "block" else 6):
        tools = spots - turned(aside, yaw)
        edge = spots[:, None] + turned(outline(held), yaw)
        # The fingers come down shut on what they hold. Opening, they may nudge a neighbour.
        shut, opened = (
            stage.hand_clearance(tools, yaw, z, width_m, others, within)
            for width_m in (grasp.width_m, grasp.opening_m)
        )
        clearance = np.minimum(shut, opened + _NUDGE_M) + (0.0 if target else _ROOMY_ON_TABLE_M / 4)
        for other in others:
            distance = outside_by(other, edge)
            if other is target:  # inside its wall, which needs half the room that a neighbour does
                distance = -2 * (distance + WALL_M)
            engulfed = np.hypot(*(spots - other.position[:2]).T) < held.radius_m
            clearance = np.minimum(clearance, distance.min(axis=1) - (other is not target) * engulfed)
        scores = clearance.clip(None, roomy_m) + preference - 0.0002 * abs(yaw - yaw_of(tool_to_base))
        scores[np.abs(yaw - np.arctan2(spots[:, 1], spots[:, 0])) > _WRIST_RAD] = -np.inf
        best = int(scores.argmax())
        options.append((scores[best], clearance[best], tools[best].tolist(), yaw))
    _, room_m, (x, y), yaw = max(options)
    if room_m < TIGHTEST_M:
        raise GroundingError(
            f"there is no room for the {held.label} at the {target.label if target else TABLE}"
        )
    return Reach([x, y, z], yaw, grasp.opening_m)


def _over_bin(stage: Stage, held: Entity, bin_: Entity) -> Reach:
    """The hand does not fit in, so it lets go at the rim."""
    if max(held.size[:2]) > min(bin_.size[:2]) - 4 * WALL_M:
        raise GroundingError(f"the {held.label} does not fit into the {bin_.label}")
    grasp, middle, now = stage.grasp(held), np.array(bin_.position[:2]), yaw_of(stage.posture.tool_to_base)
    yaw = min(yaws(middle, bin_.yaw, 2), key=lambda yaw: abs(yaw - now))
    return Reach([*middle.tolist(), bin_.top_m + grasp.height_m], yaw, grasp.opening_m)


def _table_spots(stage: Stage, held: Entity, point: Array | None) -> tuple[Array, Array]:
    """Where the held entity's middle may go, and a small bonus for each."""
    if point is None:
        low, high = np.array(stage.robot.workspace.min[:2]), np.array(stage.robot.workspace.max[:2])
        margin = np.minimum(_TABLE_EDGE_M + held.radius_m, (high - low) / 2)
        spots = _grid(low + margin, high - margin, 0.02)
    else:
        spots = _grid(point - _AROUND_POINT_M, point + _AROUND_POINT_M, 0.01)
    return spots, -0.02 * np.hypot(*(spots - held.position[:2]).T)


def _spots_on(target: Entity, held: Entity) -> tuple[Array, Array]:
    centre, narrow_m = np.array(target.position[:2]), min(target.size[:2]) / 2
    if not (is_hollow(target) or (target.pointed and narrow_m > 2 * held.radius_m)):
        return centre[None], np.zeros(1)
    inset_m = WALL_M + (min(held.size[:2]) / 2 if held.pointed else held.radius_m)
    reach = max(target.radius_m - inset_m, 0.0)
    spots = centre + turned(_grid(np.full(2, -reach), np.full(2, reach), 0.006), target.yaw)
    spots = spots[outside_by(target, spots) <= max(-inset_m, 0.01 - narrow_m)]
    # Within walls, small things go to the edge, which leaves room for the next.
    to_edge = is_hollow(target) and held.radius_m < target.radius_m / 2
    return spots, np.hypot(*(spots - centre).T) * (0.1 if to_edge else -0.1)


def _grid(low: Array, high: Array, step_m: float) -> Array:
    axes = [np.linspace(a, b, 2 * round((b - a) / step_m / 2) + 1) for a, b in zip(low, high, strict=True)]
    return np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
