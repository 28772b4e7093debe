"""Chooses where to put the held entity down, clear of everything else."""

import math
from collections.abc import Sequence

import numpy as np

from robomem.geometry import WALL_M, outside_by, quantile, turned
from robomem.records import TABLE, Entity
from robomem.robot.transforms import Array, yaw_of
from robomem.skills.aiming import is_in_reach
from robomem.skills.grasp_scene import ROOMY_M, TIGHTEST_M, GraspScene, GroundingError, Reach, yaws
from robomem.volumes import encloses, has_false_floor, is_hollow, outline, surface_z

_DROP_M = 0.003
_NUDGE_M = 0.006
_SLOPE_M = 0.01
_HEAPED_M = (
    -0.012,
    0.002,
    0.015,
    0.03,
)  # the underside of what is let go over a full container, from its rim
_PASSING_M = 0.05  # above a target, and so no part of its contents
_OPENING_M = 0.018  # by which the fingers part to let go
_ROOMY_ON_TABLE_M = 0.05
_WRIST_RAD = math.pi / 2 + 0.1  # either way from a spot's own bearing, which varies over the table
_TABLE_EDGE_M = 0.15  # between the workspace's edge and what is put on the table
_CRAMPED_M = 0.2  # from the workspace's near edge: a folded arm cannot turn its wrist far at the table
_MOST_EDGE, _MOST_CRAMPED = 0.28, 0.37  # those two in a small workspace, as shares of its depth
_TRIES, _AROUND_UNREACHED_M = 40, 0.025  # of spots, for one in reach; those near a failure are skipped
_AROUND_POINT_M = 0.012  # how far from a given point it may be put, along each axis, to find room


def place(
    scene: GraspScene, held: Entity, target: Entity | None, point: Array | None, *, covers: bool
) -> Reach:
    """Choose where to let go of the held thing: in or on the target, or else on the table.

    It is as near to `point` (x, y) as there is room.
    """
    hanging_m = -float(scene.load[2])
    floor_z = scene.table_z_m if target is None else target.position[2] if covers else surface_z(target)
    spots, preference = _spots_on(scene, target, held, covers) if target else _table_spots(scene, held, point)
    if point is not None:
        preference = -0.3 * np.hypot(*(spots - point).T)
    others = _in_the_way(scene, target, floor_z, covers)
    roomy_m = ROOMY_M if target or point is not None else _ROOMY_ON_TABLE_M
    levels = [floor_z + hanging_m + _DROP_M]
    if target and target.is_container and not covers:
        # If the hand does not fit in, it lets go higher. If the floor is full, it heaps the thing on top.
        hand_out = max(target.top_m + scene.robot.gripper.fingertip_m + _DROP_M, levels[0])
        heaped = [target.top_m + hanging_m + up_m for up_m in _HEAPED_M]
        levels = heaped[1:] if has_false_floor(target) else sorted([levels[0], hand_out, *heaped])
    # What has no id and hangs above the target, such as a person's arm, passes. It is no reason to heap.
    lasting = [o for o in others if o.entity_id or not target or o.position[2] < target.top_m + _PASSING_M]
    for z in levels:
        room_m, spot, tool, yaw = _best_spot(scene, held, target, others, spots, preference, z, roomy_m)
        if room_m >= TIGHTEST_M:
            if target and not covers:
                z = max(z, _highest_under(scene, target, held, spot) + hanging_m)
            return Reach([*tool.tolist(), z], yaw, scene.posture.gripper_width_m + _OPENING_M)
        if target and len(lasting) < len(others):
            room_m, *_ = _best_spot(scene, held, target, lasting, spots, preference, z, roomy_m)
            if room_m >= TIGHTEST_M:
                raise GroundingError(f"something is in the way above the {target.label}")
    where = target.label if target else TABLE if point is None else "given spot"
    raise GroundingError(f"there is no room for the {held.label} at the {where}")


def _in_the_way(scene: GraspScene, target: Entity | None, floor_z: float, covers: bool) -> list[Entity]:
    if target is None:
        return list(scene.standing)
    centre = np.array(target.position[:2])
    near = [o for o in scene.standing if o.top_m > floor_z + 0.004 and outside_by(o, centre) < 0.3]
    beneath = [o for o in near if outside_by(o, centre) < 0 and surface_z(o) < target.position[2] + WALL_M]
    beneath = [other for other in beneath if not other.is_container]
    return [other for other in near if (other is target and not covers) or other not in (target, *beneath)]


def _best_spot(
    scene: GraspScene,
    held: Entity,
    target: Entity | None,
    others: Sequence[Entity],
    spots: Array,
    preference: Array,
    z: float,
    roomy_m: float,
) -> tuple[float, Array, Array, float]:
    """Return the room at the best spot in reach, that spot, and the tool's place and yaw for it."""
    now, width_m = yaw_of(scene.posture.tool_to_base), scene.posture.gripper_width_m
    aside, hanging_m = scene.load[:2], -float(scene.load[2])
    bottom = z - hanging_m
    aligned = target.yaw if target and not target.is_round else 0.0
    within = target if target and target.is_container and held.radius_m < 0.7 * target.radius_m else None
    options = []
    for yaw in yaws(spots.mean(axis=0), aligned, 6 if target and (target.is_round or len(spots) > 1) else 2):
        tools = spots - turned(aside, yaw)
        edge = spots[:, None] + turned(outline(held), yaw + held.yaw - now)
        # The fingers come down shut on what they hold. Opening, they may nudge a neighbour.
        shut, opened = (
            scene.hand_clearance(tools, yaw, z, m, others, within) for m in (width_m, width_m + _OPENING_M)
        )
        clearance = np.minimum(shut, opened + _NUDGE_M) + (0.0 if target else _ROOMY_ON_TABLE_M / 4)
        overlap = np.zeros(len(spots))
        for other in others:
            distance = np.minimum(
                outside_by(other, edge).min(axis=1), outside_by(other, spots) - min(held.size[:2]) / 2
            )
            if other is target or (target and other.is_container and encloses(other, target, 0.0)):
                # It goes inside the wall, which needs half the room that a neighbour does.
                distance = -2 * (outside_by(other, edge).max(axis=1) + WALL_M)
                if other is target and bottom > other.top_m:  # it topples inwards
                    distance = -outside_by(other, spots) - 0.45 * min(held.size[:2])
            elif other.top_m < bottom:
                # It is let go over that, as far from its middle as may be.
                overlap, distance = overlap + 0.5 * distance.clip(None, 0), distance.clip(0)
            clearance = np.minimum(clearance, distance)
        scores = clearance.clip(None, roomy_m) + preference + overlap - 0.0002 * abs(yaw - now)
        scores[np.abs(yaw - np.arctan2(spots[:, 1], spots[:, 0])) > _WRIST_RAD] = -np.inf
        options.append((scores, clearance, tools, yaw))
    left, tried = np.array([scores for scores, *_ in options]), []
    for _ in range(_TRIES):
        row, best = divmod(int(left.argmax()), len(spots))
        _, clearance, tools, yaw = options[row]
        tried.append((float(clearance[best]), spots[best], tools[best], yaw))
        if is_in_reach(scene, Reach([*tools[best].tolist(), z], yaw, width_m), held, hanging_m):
            return tried[-1]
        left[row, np.hypot(*(spots - spots[best]).T) < _AROUND_UNREACHED_M] = -np.inf
        if left.max() == -np.inf:
            break
    return tried[0]


def _highest_under(scene: GraspScene, target: Entity, held: Entity, spot: Array) -> float:
    """Return the height of the target's own surface under the held thing, as on a bowl's slope."""
    points = scene.points[target.entity_id]
    if target.is_round and target.is_container:  # its near slope is hidden, but is like the far one
        out_m = np.hypot(*(points[:2].T - target.position[:2]).T)
        under = out_m < min(math.dist(spot, target.position[:2]) + _reach_m(held), target.radius_m - 0.012)
    else:
        under = np.hypot(*(points[:2].T - spot).T) < min(held.size[:2]) / 2 - WALL_M
    return quantile(points[2, under], 0.9) if under.sum() > 5 else -math.inf


def _table_spots(scene: GraspScene, held: Entity, point: Array | None) -> tuple[Array, Array]:
    """Return the spots on the table where the held entity's middle may go, and a preference for each."""
    low, high = np.array(scene.robot.workspace.min[:2]), np.array(scene.robot.workspace.max[:2])
    depth_m = high[0] - low[0]
    if point is None:
        margin = np.minimum(min(_TABLE_EDGE_M, _MOST_EDGE * depth_m) + held.radius_m, (high - low) / 2)
        spots = _grid(low + margin, high - margin, 0.02)
    else:
        spots = _grid(point - _AROUND_POINT_M, point + _AROUND_POINT_M, 0.006)
    cramped_m = (low[0] + min(_CRAMPED_M, _MOST_CRAMPED * depth_m) - np.hypot(*spots.T)).clip(0)
    return spots, -0.02 * np.hypot(*(spots - held.position[:2]).T) - 1.5 * cramped_m


def _spots_on(scene: GraspScene, target: Entity, held: Entity, covers: bool) -> tuple[Array, Array]:
    centre, narrow_m = np.array(target.position[:2]), min(target.size[:2]) / 2
    if covers or has_false_floor(target) or not (is_hollow(target) or narrow_m > 2.5 * held.radius_m):
        return centre[None], np.zeros(1)
    inset_m = min(held.size[:2]) / 2 + (0.0 if target.is_container else WALL_M)
    reach = max(target.radius_m - inset_m, 0.0)
    spots = centre + turned(_grid(np.full(2, -reach), np.full(2, reach), 0.006), target.yaw)
    spots = spots[outside_by(target, spots) <= max(-inset_m, 0.01 - narrow_m)]
    out_m = np.hypot(*(spots - centre).T)
    if not (is_hollow(target) and held.radius_m < 0.6 * target.radius_m):
        return spots, -0.1 * out_m
    # Within walls, small things go to the edge of the level floor, which leaves room for the next.
    # They stay out of corners, where a finger would catch the wall as it picks them up again.
    points = scene.points[target.entity_id]
    slope = points[:2, points[2] > surface_z(target) + _SLOPE_M].T - centre
    level_m = (
        quantile(np.hypot(*slope.T), 0.05) if target.is_round and len(slope) else max(target.size[:2]) / 2
    )
    return spots, 0.1 * np.minimum(out_m, 2 * max(level_m - _reach_m(held), 0.0) - out_m)


def _reach_m(entity: Entity) -> float:
    """Return how far its footprint reaches from its middle."""
    return entity.radius_m if entity.is_round else math.hypot(*entity.size[:2]) / 2


def _grid(low: Array, high: Array, step_m: float) -> Array:
    axes = [np.linspace(a, b, 2 * round((b - a) / step_m / 2) + 1) for a, b in zip(low, high, strict=True)]
    return np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
