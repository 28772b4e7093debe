"""Turns a scenario's `show` steps into timed paths."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from random import Random

import numpy as np
from numpy.typing import ArrayLike, NDArray

from robomem_sim.area import Area
from robomem_sim.schema import ShowStep
from robomem_sim.show import HANDS, Show, TimedPath
from robomem_sim.spots import any_table_spots, shuffled
from robomem_sim.things import HAND_SIZE_M, SimThing

_PAUSE_S = 1.0
_CUE_SHOWN_S = 1.0
_CUE_GONE_S = 0.6
_COVER_PAUSE_S = 0.6
_SWAP_PAUSE_S = 0.15
_HAND_TRAVEL_S = 0.6
_HAND_HOP_S = 0.4
_TOP_SPEED_M_S = 0.24
_RAMP_S = 0.2
_KEY_S = 0.02
_LIFT = np.array([0.0, 0.0, 0.09])  # at least
_HEADROOM_M = 0.02
_WIDEST_ARC_M = 0.095
_CLEARANCE_M = 0.015
_OFFSTAGE = np.array([0.1, 0.75, 0.25])

_Path = NDArray[np.float64]


class NoRoomError(Exception):
    """The show cannot be performed in this layout."""


def plan_show(
    steps: Sequence[ShowStep],
    things: Sequence[SimThing],
    area: Area,
    seed: int,
    rng: Random,
    *,
    slide_back: bool,
) -> Show:
    """Plan the paths of a show, or raise `NoRoomError`.

    With `slide_back`, a cover takes what it hides back to where it stood itself.
    """
    if not steps:
        return Show()
    planner = _ShowPlanner(things, area, rng)
    for step in steps:
        if step.cue:
            planner.cue(step.cue)
        elif step.cover:
            planner.cover(step.cover.block, step.cover.cup, slide_back=slide_back)
        elif step.shuffle:
            planner.shuffle(step.shuffle.swaps or rng.randint(3, 5), seed)
    return planner.finish()


class _ShowPlanner:
    """Builds a show act by act, keeping track of the time and of where each thing stands."""

    def __init__(self, things: Sequence[SimThing], area: Area, rng: Random) -> None:
        self._things = {thing.id: thing for thing in things}
        self._area, self._rng = area, rng
        self._now = _PAUSE_S
        self._keys: dict[str, list[tuple[float, ...]]] = defaultdict(list)
        self._cards: list[SimThing] = []
        self._hidden: dict[str, str] = {}  # cup -> block

    def cue(self, color: str) -> None:
        card = SimThing(f" card {len(self._cards)}", "card", color)
        spot = next(any_table_spots(card, list(self._things.values()), self._area, self._rng), None)
        if spot is None:
            raise NoRoomError
        self._cards.append(spot)
        self._play({spot.id: [spot.position] * 2}, _CUE_SHOWN_S)
        self._now += _CUE_GONE_S

    def cover(self, block: str, cup: str, *, slide_back: bool) -> None:
        covering = self._things[cup].over(self._things[block])
        if covering is None:
            raise NoRoomError
        home, there = self._position(cup), np.array(covering.position)
        self._hidden[cup] = block
        if abs(home[2] - there[2]) > 1e-6 or not self._is_clear({cup: there[np.newaxis]}):
            raise NoRoomError
        del self._hidden[cup]  # until it has been lowered
        tops = (t.position[2] + t.size.height for t in self._things.values() if t.id != cup)
        lift = np.maximum(_LIFT, (0.0, 0.0, max(tops) + _HEADROOM_M))
        self._reach_for([cup])
        self._move({cup: np.array([home, home + lift])})
        self._move({cup: np.array([home + lift, there + lift])})
        self._move({cup: np.array([there + lift, there])})
        self._hidden[cup] = block
        self._now += _COVER_PAUSE_S
        if slide_back:
            self._slide_home(cup, there, home)
        self._withdraw(HANDS[:1])

    def _slide_home(self, cup: str, there: _Path, home: _Path) -> None:
        way_back = np.linspace(there, home)
        if self._is_clear({cup: way_back}):
            self._slide({cup: way_back})
        else:
            level_with_home = np.array([there[0], home[1], home[2]])
            self._slide({cup: np.linspace(there, level_with_home)})
            self._slide({cup: np.linspace(level_with_home, home)})

    def shuffle(self, count: int, seed: int) -> None:
        row = [thing.id for thing in shuffled(list(self._things.values()))]
        row.sort(key=lambda name: self._position(name)[1])
        loaded = next((row.index(cup) for cup in self._hidden), None)
        for left, right in self._draw_swaps(len(row), count, loaded, seed % len(row)):
            pair = [row[left], row[right]]
            self._reach_for(pair)
            start, end = (self._position(cup) for cup in pair)
            side = self._rng.choice((-1, 1))
            self._slide({pair[0]: _arc(start, end, side), pair[1]: _arc(end, start, side)})
            row[left], row[right] = row[right], row[left]
            self._now += _SWAP_PAUSE_S
        self._withdraw(HANDS)

    def finish(self) -> Show:
        for name in self._things.keys() & self._keys.keys():
            # Held a moment longer, so that a world's last sample finds it where it is to stay.
            self._keys[name].append((self._now + _PAUSE_S / 2, *self._position(name)))
        keys = {name: np.array(rows) for name, rows in self._keys.items()}
        tracks = {name: TimedPath(rows[:, 0], rows[:, 1:]) for name, rows in keys.items()}
        return Show(self._now + _PAUSE_S, tuple(self._cards), tracks)

    def _draw_swaps(self, cups: int, count: int, loaded: int | None, goal: int) -> list[tuple[int, int]]:
        """Draw swaps that move the loaded cup, and leave it in the goal's slot if so few swaps can."""
        pairs = [(left, right) for left, right in combinations(range(cups), 2) if right - left <= 2]
        for _ in range(500):
            swaps = self._rng.choices(pairs, k=count)
            slot, moved = loaded, False
            for swap in swaps:
                if slot is not None and slot in swap:
                    slot, moved = sum(swap) - slot, True
            if loaded is None or (moved and slot == goal):
                break
        return swaps

    def _position(self, name: str) -> _Path:
        return np.array(self._things[name].position)

    def _grip(self, cup: str) -> _Path:
        """Return the hand's offset from a cup.

        It lies on one half of the cup, so that the other stays in view.
        """
        return np.array([0.0, HAND_SIZE_M[1] / 2 - 0.003, self._things[cup].size.height])

    def _reach_for(self, cups: Sequence[str]) -> None:
        paths = {}
        arriving = False
        for hand, cup in zip(HANDS, cups, strict=False):
            grip = self._position(cup) + self._grip(cup)
            last = np.array(self._keys[hand][-1][1:]) if self._keys[hand] else grip + _OFFSTAGE
            arriving |= bool(last[2] > grip[2] + _LIFT[2])
            paths[hand] = [last, (last + grip) / 2 + _LIFT / 2, grip]
        self._play(paths, _HAND_TRAVEL_S if arriving else _HAND_HOP_S)

    def _withdraw(self, hands: Iterable[str]) -> None:
        starts = {hand: np.array(self._keys[hand][-1][1:]) for hand in hands}
        self._play({hand: [start, start + _OFFSTAGE] for hand, start in starts.items()}, _HAND_TRAVEL_S)

    def _is_clear(self, paths: Mapping[str, _Path]) -> bool:
        moving = {*paths, *self._hidden.values()}
        return all(
            other.distance_to(x, y) >= self._things[cup].size.reach + _CLEARANCE_M
            for other in self._things.values()
            if other.id not in moving
            for cup, path in paths.items()
            for x, y, _ in path
        )

    def _slide(self, paths: Mapping[str, _Path]) -> None:
        if not self._is_clear(paths):
            raise NoRoomError
        self._move(paths)

    def _move(self, cup_paths: Mapping[str, _Path]) -> None:
        """Move cups along paths of equal length, each with a hand and with what it hides."""
        paths: dict[str, _Path] = {}
        for hand, (cup, path) in zip(HANDS, cup_paths.items(), strict=False):
            paths[cup] = _pace(path)
            paths[hand] = paths[cup] + self._grip(cup)
            if cup in self._hidden:
                hidden = self._hidden[cup]
                paths[hidden] = paths[cup] + (self._position(hidden) - self._position(cup))
        for name in paths.keys() & self._things.keys():
            self._things[name] = self._things[name].at(*map(float, paths[name][-1]))
        self._play(paths, _KEY_S * (max(map(len, paths.values())) - 1))

    def _play(self, paths: Mapping[str, ArrayLike], duration_s: float) -> None:
        for name, path in paths.items():
            points = np.asarray(path)
            times = np.linspace(self._now, self._now + duration_s, len(points))
            self._keys[name] += [(time, *point) for time, point in zip(times, points, strict=True)]
        self._now += duration_s


def _arc(start: _Path, end: _Path, side: int) -> _Path:
    """Half an ellipse, wide enough to pass a cup that stands between its ends."""
    half = (end - start) / 2
    length = float(np.linalg.norm(half))
    out = side * np.array([half[1], -half[0], 0.0]) * min(1.0, _WIDEST_ARC_M / length)
    angles = np.linspace(0, math.pi, 60)[:, np.newaxis]
    return np.asarray(start + half * (1 - np.cos(angles)) + out * np.sin(angles))


def _pace(path: _Path) -> _Path:
    """Resample a path at even times, so that it speeds up, cruises and slows down."""
    along = np.concatenate([[0.0], np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1))])
    keys = math.ceil((along[-1] / _TOP_SPEED_M_S + _RAMP_S) / _KEY_S)
    times = (np.arange(keys) + 0.5) * _KEY_S
    speeds = np.minimum(np.minimum(times, times[::-1]), _RAMP_S)
    reached = np.concatenate([[0.0], np.cumsum(speeds)]) * along[-1] / speeds.sum()
    return np.column_stack([np.interp(reached, along, axis) for axis in path.T])
