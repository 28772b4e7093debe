"""Decides where a scenario's objects start."""

import math
from collections.abc import Iterator, Sequence
from random import Random

from robomem.errors import RobomemError
from robomem_sim.schema import ScenarioFile
from robomem_sim.spots import REACH_M, SPACINGS, TOUCHING_M, VIEW_Y, Spacing, table_spots
from robomem_sim.things import Thing

ROW_PITCH_M = 0.12

_GIVEN_X = (0.20, 0.78)
_MAX_NUDGE_M = 0.07
_NUDGED_GAPS_M = (0.02, TOUCHING_M)
_TRIES_PER_SPACING = 25


def layouts(file: ScenarioFile, rng: Random) -> Iterator[list[Thing]]:
    """Layouts that keep the file's positions, roomy ones first. There is none if the objects do not fit."""
    things = [thing for entry in file.objects for thing in entry.things]
    given = _place_given(file)
    free = [thing for thing in things if thing.id not in {placed.id for placed in given}]
    free.sort(key=lambda thing: -thing.size.reach)
    for spacing in SPACINGS:
        for _ in range(_TRIES_PER_SPACING):
            row = _cup_row(free, rng) if any(step.shuffle for step in file.show) else []
            if not all(spacing.allows(cup, other) for cup in row for other in given):
                continue
            if placed := _scatter(free, given + row, spacing, rng):
                by_id = {thing.id: thing for thing in placed}
                yield [by_id[thing.id] for thing in things]


def _cup_row(free: Sequence[Thing], rng: Random) -> list[Thing]:
    cups = [thing for thing in free if thing.shape == "cup"]
    rng.shuffle(cups)
    half_length = ROW_PITCH_M * (len(cups) - 1) / 2
    slack = min(0.05, max(0.0, 0.3 - half_length))
    x, first_y = rng.uniform(0.44, 0.50), rng.uniform(-slack, slack) - half_length
    return [cup.at(x, first_y + ROW_PITCH_M * slot) for slot, cup in enumerate(cups)]


def _scatter(free: Sequence[Thing], fixed: list[Thing], spacing: Spacing, rng: Random) -> list[Thing] | None:
    placed = list(fixed)
    for thing in free:
        if all(thing.id != other.id for other in fixed):
            spot = next(table_spots(thing, placed, spacing, rng), None)
            if spot is None:
                return None
            placed.append(spot)
    return placed


def _place_given(file: ScenarioFile) -> list[Thing]:
    """Large things go first, so that a small one is put into them or makes way for them."""
    wanted = [
        (f"objects[{index}].position", entry.things[0].at(*entry.position))
        for index, entry in enumerate(file.objects)
        if entry.position
    ]
    placed: list[Thing] = []
    for where, thing in sorted(wanted, key=lambda pair: -pair[1].size.reach):
        if not _is_reachable(thing):
            raise RobomemError(
                f"{where}: {list(thing.position[:2])} is out of the arm's reach or the camera's view; "
                f"give metres, with x from {_GIVEN_X[0]} to {_GIVEN_X[1]}, y from {VIEW_Y[0]} to "
                f"{VIEW_Y[1]}, and {REACH_M[0]} to {REACH_M[1]} from the base"
            )
        placed.append(_fit(thing, placed, where))
    return placed


def _fit(thing: Thing, placed: Sequence[Thing], where: str) -> Thing:
    x, y, _ = thing.position
    beneath = [other for other in placed if other.distance_to(x, y) < 0]
    # A bowl at a tray's very edge was meant to be beside it: moving it onto the tray would be too far.
    containers = [
        other
        for other in beneath
        if thing.shape in other.size.holds and thing.margin_within(other) > -_MAX_NUDGE_M
    ]
    container = containers[-1] if containers else None
    z = container.position[2] + container.size.floor if container else 0.0
    neighbours = [other for other in placed if other not in containers]

    def fits(spot: Thing, gap: float) -> bool:
        within = container is None or spot.margin_within(container) >= TOUCHING_M
        return within and all(spot.gap_to(other) >= gap for other in neighbours)

    if fits(thing, 0.0):
        return thing.at(x, y, z)
    blockers = [other for other in beneath if thing.shape not in other.size.holds]
    if not blockers:
        for gap in _NUDGED_GAPS_M:
            for spot in _around(thing.at(x, y, z)):
                if fits(spot, gap) and _is_reachable(spot):
                    return spot
    other = min(blockers or neighbours or placed, key=thing.gap_to)
    apart = thing.size.half_width + other.size.half_width + _NUDGED_GAPS_M[0]
    raise RobomemError(f"{where}: '{thing.id}' overlaps '{other.id}'; put them {apart:.2f} m or more apart")


def _around(thing: Thing) -> Iterator[Thing]:
    x, y, z = thing.position
    for millimetres in range(2, round(_MAX_NUDGE_M * 1000) + 3, 2):
        for degrees in range(0, 360, 15):
            distance, angle = millimetres / 1000, math.radians(degrees)
            yield thing.at(x + distance * math.cos(angle), y + distance * math.sin(angle), z)


def _is_reachable(thing: Thing) -> bool:
    x, y, _ = thing.position
    in_view = _GIVEN_X[0] <= x <= _GIVEN_X[1] and VIEW_Y[0] <= y <= VIEW_Y[1]
    return in_view and REACH_M[0] <= math.hypot(x, y) <= REACH_M[1]
