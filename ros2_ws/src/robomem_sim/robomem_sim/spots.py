"""Finds free spots for a thing: on the table, or in, on or over another thing."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from random import Random

from robomem_sim.area import Area
from robomem_sim.drawers import HEADROOM_M, ahead_of, room_before, tray_of
from robomem_sim.things import SimThing

TOUCHING_M = 0.001

_SHADOW_PER_HEIGHT = 0.85  # how far behind itself a thing hides the table from the front camera
_TRIES = 150
_TALL = ("cup", "button", "can")
_TALL_M = 0.07  # and whatever is higher than this
DRAWER_INSET_M = 0.14  # of a cabinet's middle from the area's side, so that the camera shows all of its top
_DRAWER_X, _DRAWER_TURN = (0.40, 0.58), math.radians(20)
_BESIDE_DRAWER_M = 0.025  # from the room that it needs to open


@dataclass(frozen=True)
class Spacing:
    """How far apart things must stand, and over how much of the table they may spread."""

    x: tuple[float, float]  # of a thing's middle, in the usual area
    y: tuple[float, float]
    gap: float
    gap_beside_tall: float  # the open gripper comes down beside these

    def allows(self, thing: SimThing, other: SimThing, area: Area) -> bool:
        height = max(thing.size.height, other.size.height)
        tall = thing.shape in _TALL or other.shape in _TALL or height > _TALL_M
        shadow = _SHADOW_PER_HEIGHT * min(height, _TALL_M)
        apart = thing.gap_to(other) >= max(area.scale * (self.gap_beside_tall if tall else self.gap), shadow)
        apart = apart and not is_in_the_way(thing, other, _BESIDE_DRAWER_M)
        return apart and not _hides(thing, other, area) and not _hides(other, thing, area)


def is_in_the_way(thing: SimThing, other: SimThing, gap: float) -> bool:
    """Whether one of the two is a drawer, which the other would keep the arm from opening."""
    pairs = [
        *product(room_before(thing), [other, *room_before(other)]),
        *product([thing], room_before(other)),
    ]
    return any(first.gap_to(second) < gap for first, second in pairs)


def _hides(thing: SimThing, other: SimThing, area: Area) -> bool:
    """Whether a tall thing stands between the front camera and the other."""
    x, y, z = thing.position
    if (top := z + thing.size.height) <= _TALL_M:
        return False
    camera = area.camera_position
    stretches = (height / (camera[2] - height) for height in (top / 2, top))
    shadows = ((x + s * (x - camera[0]), y + s * (y - camera[1])) for s in stretches)
    return any(other.distance_to(*shadow) < thing.size.reach for shadow in shadows)


SPACINGS = (  # from the roomiest to the most crowded
    Spacing((0.36, 0.66), (-0.30, 0.30), 0.05, 0.07),
    Spacing((0.32, 0.70), (-0.36, 0.36), 0.05, 0.07),
    Spacing((0.30, 0.72), (-0.38, 0.38), 0.03, 0.04),
)


def table_spots(
    thing: SimThing, others: Sequence[SimThing], spacing: Spacing, area: Area, rng: Random
) -> Iterator[SimThing]:
    """Yield the thing at random places and yaws that are in view, in reach and clear of the others."""
    reach, (along_x, along_y) = thing.size.reach, area.spans(spacing.x, spacing.y)
    for _ in range(_TRIES):
        if thing.shape == "drawer":
            spot = _drawer_spot(thing, area, rng)
        else:
            x = rng.uniform(max(along_x[0], area.x[0] + reach), min(along_x[1], area.x[1] - reach))
            y = rng.uniform(max(along_y[0], area.y[0] + reach), min(along_y[1], area.y[1] - reach))
            spot = thing.at(x, y, yaw=rng.uniform(-math.pi, math.pi))
        in_reach = area.reaches_easily(*spot.position[:2], thing.size.half_width)
        if in_reach and all(spacing.allows(spot, other, area) for other in others):
            yield spot


def _drawer_spot(drawer: SimThing, area: Area, rng: Random) -> SimThing:
    """Return a drawer at one side and facing the middle, so that its cabinet hides no handle or tray."""
    side, turn = rng.choice((-1, 1)), rng.uniform(-_DRAWER_TURN, _DRAWER_TURN)
    x, inset_m = rng.uniform(*area.spans(_DRAWER_X, area.y)[0]), DRAWER_INSET_M + rng.uniform(0.0, 0.03)
    return drawer.at(x, area.y[side > 0] - side * inset_m, yaw=turn - side * math.pi / 2)


def any_table_spots(
    thing: SimThing, others: Sequence[SimThing], area: Area, rng: Random
) -> Iterator[SimThing]:
    """Yield the thing at free spots on the table, the roomy ones first."""
    for spacing in SPACINGS:
        yield from table_spots(thing, others, spacing, area, rng)


def is_reachable(thing: SimThing, area: Area) -> bool:
    x, y, _ = thing.position
    return area.given_x[0] <= x <= area.given_x[1] and area.y[0] <= y <= area.y[1] and area.reaches(x, y)


def shuffled(things: Sequence[SimThing]) -> list[SimThing]:
    """Return what a shuffle moves: all that is open at the bottom."""
    return [thing for thing in things if thing.opens < 0]


def spot_at(
    thing: SimThing, target: SimThing, contents: Sequence[SimThing], rng: Random, out_m: float = 0.0
) -> SimThing | None:
    """Return the thing in the target, over it or on top of it: the first of these that fits.

    A drawer takes it only in its tray, which is out by `out_m`.
    """
    if target.shape == "drawer":
        return _tray_spot(thing, tray_of(target, out_m), contents)
    if target.opens > 0 and (spot := _container_spot(thing, target, contents, rng)):
        return spot
    if contents or target.shape == "button":
        return None
    if thing.opens < 0 and (spot := thing.over(target)):
        return spot
    return spot_on(thing, target)


def spot_on(thing: SimThing, base: SimThing) -> SimThing | None:
    """Return the thing on top of the base, or None if it would fall into it."""
    x, y, z = base.position
    spot = thing.at(x, y, z + base.size.height, base.yaw)
    spot = spot.centered_in(base) if base.cavity else spot
    return None if base.opens > 0 and spot.margin_within(base) > 0 else spot


def _tray_spot(thing: SimThing, tray: SimThing, contents: Sequence[SimThing]) -> SimThing | None:
    """Return the thing in a drawer's tray, or None if it does not fit.

    It is square to the walls and halfway back, where a hand fits between the drawer's front and its cabinet.
    """

    def room(spot: SimThing) -> float:
        return min([spot.margin_within(tray), *(spot.gap_to(other) for other in contents)])

    lefts_m = [step * tray.size.half_width / 20 for step in range(-20, 21)]
    spots = [thing.at(*ahead_of(tray, 0.0, left_m), yaw=tray.yaw) for left_m in lefts_m]
    best = max(spots, key=room)
    return best.seated_in(tray) if room(best) >= TOUCHING_M and thing.size.height < HEADROOM_M else None


def _container_spot(
    thing: SimThing, container: SimThing, contents: Sequence[SimThing], rng: Random
) -> SimThing | None:
    """The thing on the container's floor, where fingers have the most room around it."""

    def room(spot: SimThing) -> float:
        return min([spot.margin_within(container), *(spot.gap_to(other) for other in contents)])

    centered = thing.centered_in(container)
    x, y, z = centered.position
    span = container.size.reach - thing.size.half_width
    spots = [centered] + [
        thing.at(x + rng.uniform(-span, span), y + rng.uniform(-span, span), z, rng.uniform(0, math.pi))
        for _ in range(4 * _TRIES)
    ]
    best = max([*spots, centered.at(x, y, z, container.yaw)], key=room)
    return best.seated_in(container) if room(best) >= TOUCHING_M else None
