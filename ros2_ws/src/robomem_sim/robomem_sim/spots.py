"""Finds free spots for a thing: on the table, or in a container."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

from robomem_sim.things import Thing

VIEW_X = (0.25, 0.75)  # the front camera shows all of this
VIEW_Y = (-0.4, 0.4)
REACH_M = (0.25, 0.82)  # from the robot's base
TOUCHING_M = 0.001

_DRAWN_REACH_M = 0.76
_SHADOW_PER_HEIGHT = 0.85  # how far behind itself a thing hides the table from the front camera
_TRIES = 150
_TALL = ("cup", "button", "can")


@dataclass(frozen=True)
class Spacing:
    x: tuple[float, float]  # of a thing's middle
    y: tuple[float, float]
    gap: float
    gap_beside_tall: float  # the open gripper comes down beside these

    def allows(self, thing: Thing, other: Thing) -> bool:
        tall = thing.shape in _TALL or other.shape in _TALL
        shadow = _SHADOW_PER_HEIGHT * max(thing.size.height, other.size.height)
        return thing.gap_to(other) >= max(self.gap_beside_tall if tall else self.gap, shadow)


SPACINGS = (  # from the roomiest to the most crowded
    Spacing((0.36, 0.66), (-0.30, 0.30), 0.05, 0.07),
    Spacing((0.32, 0.70), (-0.36, 0.36), 0.05, 0.07),
    Spacing((0.30, 0.72), (-0.38, 0.38), 0.03, 0.04),
)


def table_spots(thing: Thing, others: Sequence[Thing], spacing: Spacing, rng: Random) -> Iterator[Thing]:
    """The thing at random places and yaws that are in view, in reach and clear of the others."""
    reach = thing.size.reach
    for _ in range(_TRIES):
        x = rng.uniform(max(spacing.x[0], VIEW_X[0] + reach), min(spacing.x[1], VIEW_X[1] - reach))
        y = rng.uniform(max(spacing.y[0], VIEW_Y[0] + reach), min(spacing.y[1], VIEW_Y[1] - reach))
        spot = thing.at(x, y, yaw=rng.uniform(-math.pi, math.pi))
        if math.hypot(x, y) <= _DRAWN_REACH_M and all(spacing.allows(spot, other) for other in others):
            yield spot


def any_table_spots(thing: Thing, others: Sequence[Thing], rng: Random) -> Iterator[Thing]:
    """Roomy spots first."""
    for spacing in SPACINGS:
        yield from table_spots(thing, others, spacing, rng)


def container_spot(thing: Thing, container: Thing, contents: Sequence[Thing], rng: Random) -> Thing | None:
    """The thing on the container's floor, where fingers have the most room around it."""

    def room(spot: Thing) -> float:
        return min([spot.margin_within(container), *(spot.gap_to(other) for other in contents)])

    x, y, z = container.position
    span = container.size.reach - thing.size.half_width
    floor = z + container.size.floor
    spots = [thing.at(x, y, floor)] + [
        thing.at(x + rng.uniform(-span, span), y + rng.uniform(-span, span), floor, rng.uniform(0, math.pi))
        for _ in range(4 * _TRIES)
    ]
    best = max(spots, key=room)
    return best if room(best) >= TOUCHING_M else None
