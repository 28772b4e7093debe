"""The space that a drawer takes up, as the boxes of its parts, and the room that it needs to open.

Its own axes are: ahead of the cabinet's face, to the left of its middle, and above its underside.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from robomem.geometry import WALL_M, Floats, outside_by, turned
from robomem.records import Entity
from robomem.records.entities import Drawer
from robomem.robot.transforms import Array, vector
from robomem.volumes import edge_points

FRONT_M = 0.015  # taken for the thickness of a front, and for that of the cabinet's top
EXTENSION = 0.75  # of its cabinet's depth: how far plain runners let a drawer out
_OPEN = 0.62  # of that depth; from there on a hand can reach in
_CLOSED_M = 0.008
_HAND_M = (0.11, 0.08, 0.025)  # a tilted hand beyond the handle: its length, width, and drop below that


def drawer_of(entity: Entity) -> Drawer:
    assert entity.drawer
    return entity.drawer


def is_open(entity: Entity) -> bool:
    return drawer_of(entity).out_m >= _OPEN * entity.size[0]


def is_closed(entity: Entity) -> bool:
    return drawer_of(entity).out_m <= _CLOSED_M


def slid(entity: Entity, out_m: float) -> Entity:
    """Return a copy of the drawer that is pulled out by `out_m`."""
    return entity.but(drawer=drawer_of(entity).but(out_m=out_m))


def to_own(entity: Entity, points: Floats) -> Array:
    """Return points (3, n) of the base frame in the drawer's own axes."""
    ahead, left = turned(points[:2].T - entity.position[:2], -entity.yaw).T
    return np.array([ahead - entity.size[0] / 2, left, points[2] - entity.position[2]])


def to_base(entity: Entity, ahead: ArrayLike, left: ArrayLike, up: ArrayLike) -> Array:
    """Return the points (3, n) with these coordinates, which are broadcast against each other."""
    own = np.array(np.broadcast_arrays(ahead, left, up), float).reshape(3, -1)
    xy = turned(np.add(own[:2].T, (entity.size[0] / 2, 0.0)), entity.yaw) + entity.position[:2]
    return np.vstack([xy.T, own[2] + entity.position[2]])


def parts_of(entity: Entity) -> list[Entity]:
    """Split a drawer into boxes for its cabinet, tray, front and handle. Any other thing stays whole."""
    if not (drawer := entity.drawer):
        return [entity]
    (_, width_m, height_m), (ahead_m, left_m, up_m) = entity.size, drawer.handle
    out_m, half_m = drawer.out_m, drawer.handle_thickness_m / 2
    handle_m = (out_m, out_m + ahead_m + half_m), drawer.handle_length_m, (up_m - half_m, up_m + half_m)
    return [
        entity.but(floor_m=0.0),
        tray_of(entity),
        _box(entity, (out_m - FRONT_M, out_m), width_m, (0.0, height_m)),
        _box(entity, *handle_m, left_m),
    ]


def tray_of(entity: Entity, *, exposed: bool = False) -> Entity:
    """Return the tray as a container; if `exposed`, only as much of it as is out of the cabinet."""
    drawer, (depth_m, width_m, height_m) = drawer_of(entity), entity.size
    ends_m = (-WALL_M if exposed else drawer.out_m - depth_m, drawer.out_m - FRONT_M + WALL_M)
    levels_m = (entity.floor_m - WALL_M, drawer.rim_m or height_m - FRONT_M)
    return _box(entity, ends_m, drawer.tray_width_m or width_m, levels_m).but(floor_m=WALL_M)


def room_before(entity: Entity) -> tuple[Entity, Entity]:
    """Return the box that the tray and its handle pass through, and the one for the hand beyond that."""
    drawer, (depth_m, width_m, height_m) = drawer_of(entity), entity.size
    (ahead_m, left_m, up_m), (length_m, hand_m, drop_m) = drawer.handle, _HAND_M
    end_m = max(EXTENSION * depth_m, drawer.out_m) + ahead_m + drawer.handle_thickness_m / 2
    return (
        _box(entity, (0.0, end_m), width_m, (0.0, height_m)),
        _box(entity, (end_m, end_m + length_m), hand_m, (up_m - drop_m, height_m), left_m),
    )


def is_in(entity: Entity, thing: Entity) -> bool:
    """Whether the thing lies in the drawer's tray."""
    is_under_top = thing.position[2] < entity.top_m - FRONT_M and thing.entity_id != entity.entity_id
    return is_under_top and bool(outside_by(tray_of(entity), np.array(thing.position[:2])) < 0)


def is_shut_in(entity: Entity, thing: Entity) -> bool:
    """Whether the thing lies in the part of the drawer's tray that is inside the cabinet."""
    return is_in(entity, thing) and bool(outside_by(entity, np.array(thing.position[:2])) < 0)


def in_the_way(entity: Entity, things: Iterable[Entity]) -> list[Entity]:
    """Return the things that keep the arm from opening the drawer."""
    others = (thing for thing in things if thing.entity_id != entity.entity_id and not is_in(entity, thing))
    rooms = room_before(entity)
    return [thing for thing in others if any(overlaps(thing, room) for room in rooms)]


def overlaps(thing: Entity, box: Entity) -> bool:
    is_level = thing.top_m > box.position[2] and thing.position[2] < box.top_m - FRONT_M
    pairs = ((thing, box), (box, thing))
    return is_level and any(outside_by(a, edge_points(b, 1.0, 0.0)[:2].T).min() < 0 for a, b in pairs)


def _box(
    entity: Entity,
    ends_m: tuple[float, float],
    width_m: float,
    levels_m: tuple[float, float],
    left_m: float = 0.0,
) -> Entity:
    position = vector(to_base(entity, sum(ends_m) / 2, left_m, levels_m[0])[:, 0])
    size = (ends_m[1] - ends_m[0], width_m, levels_m[1] - levels_m[0])
    return entity.but(position=position, size=size, floor_m=0.0, drawer=None)
