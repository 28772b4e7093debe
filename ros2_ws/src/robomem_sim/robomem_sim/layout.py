"""Decides where a scenario's objects start."""

import math
from collections.abc import Iterator, Mapping, Sequence
from random import Random

from robomem.errors import RobomemError
from robomem_sim.area import Area
from robomem_sim.drawers import room_before
from robomem_sim.schema import ScenarioFile
from robomem_sim.spots import (
    DRAWER_INSET_M,
    SPACINGS,
    TOUCHING_M,
    Spacing,
    is_in_the_way,
    is_reachable,
    shuffled,
    spot_at,
    table_spots,
)
from robomem_sim.things import FIXED, SimThing

ROW_PITCH_M = 0.12

_MAX_NUDGE_M = 0.07
_NUDGED_GAPS_M = (0.02, TOUCHING_M)
_TRIES_PER_SPACING = 25


def layouts(
    file: ScenarioFile, things: Sequence[SimThing], area: Area, rng: Random
) -> Iterator[list[SimThing]]:
    """Yield layouts that keep the file's positions, roomy ones first, and none if the objects do not fit."""
    wanted = {thing.id: thing for thing in things}
    given = _place_given(file, wanted, area)
    stacked = _stacking_order(file)
    free = [thing for thing in things if thing.id not in {*stacked, *(placed.id for placed in given)}]
    free.sort(key=lambda thing: -thing.size.reach)
    for spacing in SPACINGS:
        for _ in range(_TRIES_PER_SPACING):
            row = _cup_row(free, area, rng) if any(step.shuffle for step in file.show) else []
            if not all(spacing.allows(cup, other, area) for cup in row for other in given):
                continue
            if placed := _scatter(free, given + row, spacing, area, rng):
                by_id = {thing.id: thing for thing in placed}
                if _stack(by_id, [(wanted[name], base) for name, base in stacked.items()], rng):
                    yield [by_id[thing.id] for thing in things]


def _stacking_order(file: ScenarioFile) -> dict[str, str]:
    """Return what each stacked thing starts on, the lowest things first."""
    bases = {name: entry.support for entry in file.objects if entry.support for name in entry.ids}
    ordered: dict[str, str] = {}
    while left := {name: base for name, base in bases.items() if name not in ordered}:
        if not (ready := {name: base for name, base in left.items() if base not in left}):
            raise RobomemError(f"objects: '{min(left)}' is on a stack with no foot; take an 'on' away")
        ordered |= ready
    return ordered


def _stack(placed: dict[str, SimThing], riders: Sequence[tuple[SimThing, str]], rng: Random) -> bool:
    """Add each rider to `placed`, and return whether all are clear of the things beside their stacks."""
    feet = {name: name for name in placed}
    for thing, base in riders:
        contents = [placed[other.id] for other, under in riders if under == base and other.id in placed]
        spot = spot_at(thing, placed[base], contents, rng)
        if spot is None:
            raise RobomemError(f"objects: '{base}' has no room for '{thing.id}'; start it on another object")
        feet[thing.id] = feet[base]
        beside = (other for other in placed.values() if feet[other.id] != feet[base])
        if any(spot.gap_to(other) < 0 <= placed[feet[base]].gap_to(other) for other in beside):
            return False
        placed[thing.id] = spot
    return True


def _cup_row(free: Sequence[SimThing], area: Area, rng: Random) -> list[SimThing]:
    cups = shuffled(free)
    rng.shuffle(cups)
    pitch_m = ROW_PITCH_M * area.scale
    half_length = pitch_m * (len(cups) - 1) / 2
    slack = min(0.05, max(0.0, 0.3 - half_length))
    along_x, along_y = area.spans((0.44, 0.50), (-slack, slack))
    x, first_y = rng.uniform(*along_x), rng.uniform(*along_y) - half_length
    return [cup.at(x, first_y + pitch_m * slot) for slot, cup in enumerate(cups)]


def _scatter(
    free: Sequence[SimThing], fixed: list[SimThing], spacing: Spacing, area: Area, rng: Random
) -> list[SimThing] | None:
    placed = list(fixed)
    for thing in free:
        if all(thing.id != other.id for other in fixed):
            spot = next(table_spots(thing, placed, spacing, area, rng), None)
            if spot is None:
                return None
            placed.append(spot)
    return placed


def _place_given(file: ScenarioFile, things: Mapping[str, SimThing], area: Area) -> list[SimThing]:
    """Place the things that have a position in the file.

    Large ones go first, so that a small one is put into them or makes way for them.
    """
    wanted = [
        (f"objects[{index}].position", things[entry.ids[0]].at(*entry.position))
        for index, entry in enumerate(file.objects)
        if entry.position
    ]
    placed: list[SimThing] = []
    for where, thing in sorted(wanted, key=lambda pair: -pair[1].size.reach):
        if not is_reachable(thing, area):
            raise RobomemError(
                f"{where}: {list(thing.position[:2])} is out of the arm's reach or the camera's view; "
                f"give metres, with x from {area.given_x[0]:g} to {area.given_x[1]:g}, "
                f"y from {area.y[0]:g} to {area.y[1]:g}, "
                f"and {area.reach_m[0]} to {area.reach_m[1]} from the base"
            )
        if thing.shape == "drawer":
            thing = _facing_room(thing, [other for _, other in wanted if other is not thing], area)
        placed.append(_fit(thing, placed, area, where))
    return placed


def _facing_room(drawer: SimThing, others: Sequence[SimThing], area: Area) -> SimThing:
    """Return the drawer wholly in view, facing the middle as nearly as leaves it room to open."""
    x, y, _ = drawer.position
    y = min(max(y, area.y[0] + DRAWER_INSET_M), area.y[1] - DRAWER_INSET_M)
    middle = math.copysign(math.pi / 2, sum(area.y) / 2 - y)
    spots = [drawer.at(x, y, yaw=middle + math.radians(turn)) for turn in (0, -15, 15, -30, 30, 180)]
    spots = [spot for spot in spots if all(is_reachable(room, area) for room in room_before(spot))] or spots
    return min(spots, key=lambda spot: sum(is_in_the_way(spot, other, TOUCHING_M) for other in others))


def _fit(thing: SimThing, placed: Sequence[SimThing], area: Area, where: str) -> SimThing:
    x, y, _ = thing.position
    beneath = [other for other in placed if other.distance_to(x, y) < 0]
    # A bowl at a tray's very edge was meant to be beside it: moving it onto the tray would be too far.
    holders = [other for other in beneath if _could_hold(other, thing)]
    containers = [other for other in holders if thing.margin_within(other) > -_MAX_NUDGE_M]
    container = containers[-1] if containers else None
    neighbours = [other for other in placed if other not in containers]

    def fits(spot: SimThing, gap: float) -> bool:
        within = container is None or spot.margin_within(container) >= TOUCHING_M
        return within and all(spot.gap_to(other) >= gap for other in neighbours)

    def seated(spot: SimThing) -> SimThing:
        return spot.seated_in(container) if container else spot

    if fits(thing, 0.0):
        return seated(thing)
    blockers = [other for other in beneath if other not in holders]
    if not blockers:
        for gap in _NUDGED_GAPS_M:
            for spot in _around(thing):
                if fits(spot, gap) and is_reachable(spot, area):
                    return seated(spot)
    other = min(blockers or neighbours or placed, key=thing.gap_to)
    apart = thing.size.half_width + other.size.half_width + _NUDGED_GAPS_M[0]
    raise RobomemError(f"{where}: '{thing.id}' overlaps '{other.id}'; put them {apart:.2f} m or more apart")


def _could_hold(container: SimThing, thing: SimThing) -> bool:
    movable = thing.shape not in FIXED
    return movable and container.opens > 0 and thing.centered_in(container).margin_within(container) > 0


def _around(thing: SimThing) -> Iterator[SimThing]:
    x, y, z = thing.position
    for millimetres in range(2, round(_MAX_NUDGE_M * 1000) + 3, 2):
        for degrees in range(0, 360, 15):
            distance, angle = millimetres / 1000, math.radians(degrees)
            yield thing.at(x + distance * math.cos(angle), y + distance * math.sin(angle), z)
