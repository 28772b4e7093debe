"""Finds free spots beside things, and tells from measured positions whether a thing is beside another."""

import math
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from robomem.drawers import room_before
from robomem.geometry import outside_by
from robomem.language.vocabulary import BEARINGS
from robomem.planning.rules.affordances import is_surface
from robomem.planning.rules.beliefs import THE_TABLE, Beliefs
from robomem.planning.rules.errors import CannotError, UnsureError
from robomem.records import Entity, Vector

NEXT_TO_M = 0.055  # between two things: 6 cm, less what a measurement may be out by
FINGER_ROOM_M = 0.018  # that a new spot leaves to every neighbour
_ROOMY_M = 0.04  # more is no better
_RIM_M = 0.012  # of a tray
_NEAR_GAPS_M = (0.032, 0.024, 0.04)
_FAR_GAPS_M = (0.06, 0.09, 0.12, 0.15, 0.18)
_DIRECTIONS = [math.radians(degrees) for degrees in range(0, 360, 15)]
_PLANNED_COS, _MEASURED_COS = math.cos(math.radians(31)), math.cos(math.radians(45))  # off a bearing
_MAKE_ROOM = "Make room and answer `robomem review retry`."


class Spot(NamedTuple):
    holder: Entity
    position: Vector


def gap_m(first: Entity, second: Entity) -> float:
    """Return the distance between two footprints; negative if they overlap."""
    dx, dy = _offset(first, second)
    angles = [math.atan2(dy, dx), *(e.yaw + turn for e in (first, second) for turn in (0, math.pi / 2))]
    return max(
        abs(dx * math.cos(angle) + dy * math.sin(angle)) - _reach_m(first, angle) - _reach_m(second, angle)
        for angle in angles
    )


def is_beside(thing: Entity, link: str, anchor: Entity, beliefs: Beliefs, *, near: bool = False) -> bool:
    """Whether a thing is at a bearing from the anchor.

    "Left of" and the like hold at any distance, unless `near` is set.
    """
    here, there, direction = beliefs.located(thing), beliefs.located(anchor), BEARINGS[link].direction
    borne = anchor in beliefs.below(thing) or thing in beliefs.below(anchor)
    covered = beliefs.cover(thing) == anchor or beliefs.cover(anchor) == thing
    if not (here and there) or thing == anchor or borne or covered:
        return False
    if (near or not direction) and gap_m(here, there) > NEXT_TO_M:
        return False
    if not direction:
        return True
    dx, dy = _offset(here, there)
    along_m, angle = dx * direction[0] + dy * direction[1], math.atan2(direction[1], direction[0])
    return along_m > max(_MEASURED_COS * math.hypot(dx, dy), _reach_m(here, angle), _reach_m(there, angle))


def spot_beside(thing: Entity, link: str, anchor: Entity, holder: Entity | None, beliefs: Beliefs) -> Spot:
    """Return the best free spot at the bearing from the anchor; on the holder, if one is given."""
    (wording, direction), there = BEARINGS[link], beliefs.located(anchor)
    if not there:
        raise CannotError(f"The {anchor.label} is at no known spot; have it put down first.")
    floor = next(filter(is_surface, beliefs.below(anchor)), THE_TABLE)
    options = []
    for gap, angle, position in _around(thing, there, _NEAR_GAPS_M + (_FAR_GAPS_M if direction else ())):
        straight = math.cos(angle) * direction[0] + math.sin(angle) * direction[1] if direction else 1.0
        under = surface_under(thing, position, beliefs, but=anchor)
        if straight < _PLANNED_COS or holder not in (None, under):
            continue
        room_m = _room_m(thing, Spot(under, position), beliefs, but=anchor)
        # Along an axis, the fingers can come down on the other one.
        square = max(abs(math.cos(angle)), abs(math.sin(angle)))
        cost = 0.3 * abs(gap - _NEAR_GAPS_M[0]) + 0.1 * (2 - straight - square) + 0.02 * (under != floor)
        if room_m >= FINGER_ROOM_M:
            options.append((room_m - cost - _outlying(position, beliefs), Spot(under, position)))
    if not options:
        raise UnsureError(
            f"There is no free spot for the {thing.label} {wording} the {anchor.label}. {_MAKE_ROOM}"
        )
    return max(options, key=lambda option: option[0])[1]


def spot_aside(thing: Entity, reserved: Sequence[Entity], beliefs: Beliefs) -> Spot:
    """Return a free spot on the table, clear of where the thing is and of the reserved footprints."""
    start = beliefs.located(thing) or thing
    options = []
    for gap, _, position in _around(thing, start, (_ROOMY_M, *_FAR_GAPS_M, 0.24)):
        room_m = min(
            _room_m(thing, Spot(THE_TABLE, position), beliefs), _least_gap_m(thing, position, reserved)
        )
        if room_m >= FINGER_ROOM_M:
            options.append((room_m - 0.02 * gap - _outlying(position, beliefs), position))
    if not options:
        raise UnsureError(f"There is no free spot to put the {thing.label} aside. {_MAKE_ROOM}")
    return Spot(THE_TABLE, max(options)[1])


def surface_under(thing: Entity, position: Vector, beliefs: Beliefs, but: Entity | None = None) -> Entity:
    """Return the tray or target that the thing would lie wholly on at the position, or else the table."""
    for surface in filter(is_surface, beliefs.entities):
        located = beliefs.located(surface)
        if located and surface not in (thing, but) and lies_on(position, located, thing.radius_m + _RIM_M):
            return surface
    return THE_TABLE


def lies_on(position: Vector, surface: Entity, inset_m: float = 0.0) -> bool:
    """Whether a position is within a surface's footprint, by at least `inset_m`."""
    return bool(outside_by(surface, np.array(position[:2])) <= -inset_m)


def put_at(thing: Entity, position: Vector) -> Entity:
    """Return the thing at a position, with a round footprint, as the hand may turn it."""
    return thing.but(position=position, circular=True)


def _room_m(thing: Entity, spot: Spot, beliefs: Beliefs, but: Entity | None = None) -> float:
    ignored = (thing, but, spot.holder, *beliefs.below(spot.holder))
    others = (
        beliefs.located(e) for e in beliefs.entities if e not in ignored and thing not in beliefs.below(e)
    )
    swept = (room_before(entity)[0] for entity in beliefs.entities if entity.drawer)
    return _least_gap_m(thing, spot.position, [*filter(None, others), *swept])


def _least_gap_m(thing: Entity, position: Vector, others: Iterable[Entity]) -> float:
    there = put_at(thing, position)
    return min([_ROOMY_M, *(gap_m(there, other) for other in others)])


def _around(thing: Entity, anchor: Entity, gaps_m: Sequence[float]) -> Iterator[tuple[float, float, Vector]]:
    """Yield the gap, direction and position of each spot on rings around the anchor's footprint."""
    x, y, z = anchor.position
    for angle in _DIRECTIONS:
        for gap in gaps_m:
            out_m = _edge_m(anchor, angle) + gap + thing.radius_m
            yield gap, angle, (x + out_m * math.cos(angle), y + out_m * math.sin(angle), z)


def _outlying(position: Vector, beliefs: Beliefs) -> float:
    """Return a cost for being far from the middle of all things, which the arm and the cameras reach."""
    middle = [fmean(entity.position[axis] for entity in beliefs.entities) for axis in (0, 1)]
    return 0.05 * math.dist(position[:2], middle)


def _offset(thing: Entity, origin: Entity) -> tuple[float, float]:
    return thing.position[0] - origin.position[0], thing.position[1] - origin.position[1]


def _reach_m(thing: Entity, angle: float) -> float:
    """Return half the extent of a thing's footprint along a direction."""
    if thing.is_round:
        return thing.radius_m
    return (
        thing.size[0] * abs(math.cos(angle - thing.yaw)) + thing.size[1] * abs(math.sin(angle - thing.yaw))
    ) / 2


def _edge_m(thing: Entity, angle: float) -> float:
    """Return the distance from a thing's middle to the edge of its footprint in a direction."""
    if thing.is_round:
        return thing.radius_m
    shares = (abs(math.cos(angle - thing.yaw)), abs(math.sin(angle - thing.yaw)))
    return min(side_m / 2 / share for side_m, share in zip(thing.size, shares, strict=False) if share > 1e-6)
