"""Tells look-alikes apart by their paths, where they pass behind one another in a picture.

Each hypothesis says which thing is at which place, and follows each with a constant-velocity Kalman filter.
Lengths are in the things' own widths.
"""

import itertools
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from robomem.robot.transforms import Array

_HYPOTHESES = 12
_MARGIN = 2.0  # log odds, by which the best must lead
_CLEAR, _HIDDEN = 0.07, 0.4  # the noise of a place, if all or none of the thing shows by itself
_UNSEEN = 1.0  # and if nothing was found there
_STEADYING_S = 0.15  # in which a motion up or down the picture dies away; things mostly slide across it
_COASTING_S = 0.4  # and any motion of a thing that is not found
_SWERVE = 0.15  # the variance that a velocity gains in one width, over its square
_STIR = 1.0  # and in a second
_TAIL = 4.0  # degrees of freedom of the errors; hands start and stop abruptly
_APART, _APART_S = 1.0, 0.2  # rival places that have been so far apart for so long will not be decided


class LookAlikes:
    """The hypotheses about one group of them."""

    def __init__(self, places: Array, now_s: float) -> None:
        """`places` (n, 2) are where the things are."""
        count = len(places)
        self._now_s = self._close_s = now_s
        self._costs = np.zeros(1)
        self._places, self._velocities = places[None], np.zeros((1, count, 2))
        self._spreads = np.tile((_CLEAR**2, 0.0, 1.0), (1, count, 1))  # of place, of both, of velocity

    def expected(self, now_s: float) -> tuple[Array, Array]:
        """Return where the best hypothesis expects each thing, and its speed."""
        velocities = self._velocities[0]
        return self._places[0] + velocities * (now_s - self._now_s), np.hypot(*velocities.T)

    def update(self, places: Array, shown: Array, now_s: float) -> tuple[list[int], list[int]]:
        """Take places (n, 2) in any order, and the share of each that no other explains, or NaN.

        Return each thing's place as an index, and the things that can no longer be told apart.
        """
        step_s, self._now_s = max(now_s - self._now_s, 1e-3), now_s
        expected, (place, both, velocity) = (
            self._places + self._velocities * step_s,
            self._spreads.transpose(2, 0, 1),
        )
        speeds = np.linalg.norm(self._velocities, axis=2)
        gained = (_SWERVE * np.maximum(speeds, 0.4 * speeds[0].max()) ** 3 + _STIR) * step_s
        place = place + 2 * both * step_s + (velocity + gained / 3) * step_s**2
        both, velocity = both + (velocity + gained / 2) * step_s, velocity + gained
        noise = np.nan_to_num(
            _CLEAR**2 + (_HIDDEN * (1 - np.minimum(shown / 0.7, 1)) ** 2) ** 2, nan=_UNSEEN**2
        )
        errors = ((places - expected[:, :, None]) ** 2).sum(axis=3) / (spread := place[..., None] + noise)
        costs = (_TAIL / 2 + 1) * np.log1p(errors / _TAIL) + np.log(spread)
        parents, orders = self._best_of(costs)

        things = np.arange(len(places))
        surprise = np.maximum(errors[parents[:, None], things, orders] / _TAIL, 1)
        place, both, velocity = (each[parents] * surprise for each in (place, both, velocity))
        spread, missed = place + noise[orders], places[orders] - expected[parents]
        self._places = expected[parents] + missed * (place / spread)[..., None]
        self._velocities = self._velocities[parents] + missed * (both / spread)[..., None]
        self._velocities[..., 1] *= np.exp(-step_s / _STEADYING_S)
        self._velocities[np.isnan(shown)[orders]] *= np.exp(-step_s / _COASTING_S)
        kept = noise[orders] / spread
        self._spreads = np.stack([place * kept, both * kept, velocity - both * both / spread], axis=2)
        return orders[0].tolist(), self._undecided(places, orders)

    def _best_of(self, costs: Array) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Return the hypotheses that go on, the best first, and the places that each gives the things."""
        count, best = costs.shape[1], dict[tuple[int, ...], tuple[float, int]]()
        nearest = np.array([linear_sum_assignment(each)[1] for each in costs])
        orders = nearest[:, _exchanges(count)]
        totals = self._costs[:, None] + costs[
            np.arange(len(costs))[:, None, None], np.arange(count), orders
        ].sum(axis=2)
        for index in np.argsort(totals, axis=None)[: 3 * _HYPOTHESES].tolist():
            parent, choice = divmod(index, totals.shape[1])
            if len(best) < _HYPOTHESES and totals[parent, choice] < totals.min() + 5 * _MARGIN:
                best.setdefault(tuple(orders[parent, choice].tolist()), (totals[parent, choice], parent))
        self._costs = np.array([total for total, _ in best.values()]) - totals.min()
        return np.array([parent for _, parent in best.values()]), np.array(list(best))

    def _undecided(self, places: Array, orders: NDArray[np.intp]) -> list[int]:
        rivals = orders[1:][self._costs[1:] < _MARGIN]
        is_apart = np.linalg.norm(places[rivals] - places[orders[0]], axis=2) > _APART
        if not is_apart.any():
            self._close_s = self._now_s
        if self._now_s - self._close_s < _APART_S:
            return []
        self._costs[1:] = np.maximum(self._costs[1:], 5 * _MARGIN)
        return np.flatnonzero(is_apart.any(axis=0)).tolist()


@cache
def _exchanges(count: int) -> NDArray[np.intp]:
    """Return the permutations that move at most three things."""
    orders: dict[Sequence[int], None] = {}
    for moved in itertools.combinations(range(count), min(count, 3)):
        for places in itertools.permutations(moved):
            orders[tuple(dict(zip(moved, places, strict=True)).get(at, at) for at in range(count))] = None
    return np.array(list(orders))
