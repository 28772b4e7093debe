"""A show: the paths along which a person moves cards, cups, blocks and their own hands."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from robomem_sim.things import Point, SimThing

# Ids in a file are stripped, so none of them starts with a space.
HANDS = (" left hand", " right hand")
PASSERBY = " passerby"


@dataclass(frozen=True, eq=False)
class TimedPath:
    times_s: NDArray[np.float64]
    points: NDArray[np.float64]  # one row for each time: the middle of the underside

    def at(self, time_s: float) -> Point:
        x, y, z = (float(np.interp(time_s, self.times_s, axis)) for axis in self.points.T)
        return x, y, z


@dataclass(frozen=True)
class Show:
    duration_s: float = 0.0
    cards: tuple[SimThing, ...] = ()
    tracks: Mapping[str, TimedPath] = field(default_factory=dict)

    def is_over(self, time_s: float) -> bool:
        return time_s >= self.duration_s or not self.duration_s

    def positions(self, time_s: float) -> dict[str, Point]:
        """Return the position of all that the person is moving. A card or hand that is not listed is away."""
        return {
            name: track.at(time_s)
            for name, track in self.tracks.items()
            if track.times_s[0] <= time_s < track.times_s[-1]
        }
