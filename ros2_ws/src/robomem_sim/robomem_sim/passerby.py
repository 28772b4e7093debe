"""A person's forearm that now and then reaches between the front camera and an object."""

from collections.abc import Mapping
from random import Random

import numpy as np

from robomem_sim.relations import RigidBody
from robomem_sim.scene import SceneConditions
from robomem_sim.show import TimedPath
from robomem_sim.things import Point

_FIRST_S = (2.0, 5.0)
_AWAY_S = (3.0, 7.0)
_LINGER_S = (0.2, 1.0)
_TRAVEL_S = 0.7
_ABOVE_M = (0.12, 0.20)
_OFFSTAGE_Y_M = 0.8


class Passerby:
    def __init__(self, scene: SceneConditions) -> None:
        self._camera = np.array(scene.camera_position)
        self._rng = Random(scene.seed)
        self._next_s = self._rng.uniform(*_FIRST_S)
        self._track: TimedPath | None = None
        self.side = self._rng.choice((-1, 1))  # of the table, along y, that the person stands on

    def hand_position(self, time_s: float, bodies: Mapping[str, RigidBody]) -> Point | None:
        """Return where the hand is, or None while the person keeps away. Time must not run backwards."""
        if time_s >= self._next_s:
            self._track = self._plan_pass(time_s, list(bodies.values()))
            self._next_s = self._track.times_s[-1] + self._rng.uniform(*_AWAY_S)
        return self._track.at(time_s) if self._track and time_s < self._track.times_s[-1] else None

    def _plan_pass(self, time_s: float, bodies: list[RigidBody]) -> TimedPath:
        # A hand over the bowl is what most tempts a memory to forget its contents.
        weights = [3 if body.opens > 0 and body.thing.size.round else 1 for body in bodies]
        body = self._rng.choices(bodies, weights)[0]
        middle = np.array(body.middle)
        rise = body.thing.size.height / 2 + self._rng.uniform(*_ABOVE_M)
        sight = self._camera - middle
        over = middle + sight * rise / max(sight[2], rise)
        away = np.array([over[0], self.side * _OFFSTAGE_Y_M, over[2]])
        times = time_s + np.cumsum([0.0, _TRAVEL_S, self._rng.uniform(*_LINGER_S), _TRAVEL_S])
        return TimedPath(times, np.array([away, over, over, away]))
