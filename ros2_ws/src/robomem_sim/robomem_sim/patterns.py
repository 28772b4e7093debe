"""Seeded prints for household things and the table, as pictures that any world can wrap around a shape."""

import math
from random import Random

import numpy as np
from numpy.typing import NDArray

from robomem_sim.things import RGB, TABLE_RGB, SimThing

_SIDE = 64
_CARDBOARD_RGB = (0.66, 0.52, 0.36)


def pattern(thing: SimThing, seed: int) -> NDArray[np.uint8]:
    """A square RGB picture: the thing's colour, and two others. Copies of a thing get the same one."""
    rng = Random(f"pattern {seed} {thing.shape} {thing.color}")
    inks = rng.sample([*(rgb for name, rgb in RGB.items() if name != thing.color), _CARDBOARD_RGB], 2)
    rows, columns = np.mgrid[:_SIDE, :_SIDE]
    if thing.shape == "basket":  # a weave
        ink = (rows // rng.choice((8, 16)) + columns // rng.choice((4, 8))) % 4 % 3
    elif thing.shape == "can":  # slanted bands
        ink = (rows + rng.uniform(-1, 1) * columns) // rng.randint(10, 20) % 4 % 3
    else:  # panels, some of them as large as a block's face
        ink = np.zeros_like(rows)
        for number in range(4):
            top, left = rng.randrange(_SIDE * 3 // 4), rng.randrange(_SIDE * 3 // 4)
            ink[top : top + rng.randint(16, 44), left : left + rng.randint(12, 28)] = 1 + number % 2
    return (255 * np.array([RGB[thing.color], *inks])[ink.astype(int)]).astype(np.uint8)


def wood_grain(seed: int) -> NDArray[np.uint8]:
    """Wavy bands and fine streaks. Every wave has a whole number of periods, so the image tiles."""
    rng = np.random.default_rng(seed)
    along, across = np.meshgrid(*2 * [np.linspace(0, math.tau, 512, endpoint=False)])
    drift = sum(
        rng.uniform(0.02, 0.06) * np.sin(n * along + m * across + rng.uniform(0, math.tau))
        for n, m in ((1, 0), (1, 2), (2, 1), (3, 3))
    )
    bands = sum(np.sin(n * (across + drift) + rng.uniform(0, math.tau)) for n in (3, 11, 19, 31, 47))
    darkness = (0.4 + 0.14 * bands + rng.normal(0, 0.05, along.shape)).clip(0, 1)[..., np.newaxis]
    light, dark = np.multiply(TABLE_RGB, 1.04), np.multiply(TABLE_RGB, (0.80, 0.73, 0.66))
    return np.asarray(255 * (light + darkness * (dark - light)), dtype=np.uint8)
