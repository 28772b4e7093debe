"""Chooses which frames to show a model: no repeats, and at least one for each separate change."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.recording.watch import PixelChange, Watch

_PAUSE = 3  # frames; a motion that shows no change for longer than this has ended


def without_repeats(pictures: Iterable[NDArray[np.uint8]]) -> list[int]:
    """Return the indices of the first picture, and of each in which a watch finds any change."""
    kept, watch, shape = [], None, (0, 0)
    for index, rgb in enumerate(pictures):
        if not watch or rgb.shape[:2] != shape:
            rows, columns = shape = rgb.shape[0], rgb.shape[1]
            watch = Watch(rgb, [(columns / 2, rows / 2)], max(rows, columns) // 2)
        elif not watch.see(rgb):
            continue
        kept.append(index)
    return kept


def choose(changes: Sequence[PixelChange], cap: int) -> list[int]:
    """Return the indices of at most `cap` changed pictures, in order.

    Each pick is the picture least like its chosen neighbours. Once room is short, it must also show a
    separate change that no other does; a return to how things were comes last.
    """
    changed = sorted({change.index for change in changes})
    if len(changed) <= cap:
        return changed
    news, returns = list[set[int]](), list[set[int]]()  # for each change, the pictures that show it well
    for _, group in groupby(sorted(changes, key=lambda c: (c.point, c.index)), lambda c: c.point):
        at_point = list(group)
        usual = at_point[0].before
        for run in _runs(at_point):
            distances = {change: _distance(change.after, run[0].before) for change in run}
            peak = max(run, key=distances.__getitem__)
            undoes = _distance(peak.after, usual) < _distance(run[0].before, usual) / 2
            showing = {change.index for change in run if distances[change] >= distances[peak] / 4}
            (returns if undoes else news).append(showing)
    selection = _Selection(changes, changed)
    for room in range(cap, 0, -1):
        news, returns = (
            [one for one in kind if one.isdisjoint(selection.indices)] for kind in (news, returns)
        )
        spare = room > len(news) + len(returns)
        selection.add_from(set(changed) - selection.indices if spare else set().union(*(news or returns)))
    return sorted(selection.indices)


class _Selection:
    """Picks changed pictures one by one, each time the most novel.

    Row 0 is the view before any change, and row n the nth changed picture. Both ends count as known.
    """

    def __init__(self, changes: Sequence[PixelChange], changed: Sequence[int]) -> None:
        self.indices: set[int] = set()
        self._changed = changed
        ordered = sorted(changes, key=lambda change: change.index)
        cells = {change.point: change.before for change in reversed(ordered)}
        self._looks = [np.concatenate(list(cells.values()))]
        for _, group in groupby(ordered, lambda change: change.index):
            cells |= {change.point: change.after for change in group}
            self._looks.append(np.concatenate(list(cells.values())))
        self._known, self._novelty = [0, len(changed)], np.zeros(len(self._looks))
        self._rate(*self._known)

    def add_from(self, indices: set[int]) -> None:
        rows = np.searchsorted(self._changed, sorted(indices)) + 1
        row = int(rows[self._novelty[rows].argmax()])
        self.indices.add(self._changed[row - 1])
        place = bisect_left(self._known, row)
        self._rate(self._known[place - 1], row)
        self._rate(row, self._known[place])
        self._known.insert(place, row)

    def _rate(self, first: int, last: int) -> None:
        """Score the pictures between two known ones by their distance from both, in looks and in time."""
        for row in range(first + 1, last):
            unlike = min(_distance(self._looks[row], self._looks[end]) for end in (first, last))
            self._novelty[row] = (unlike + 1) * min(row - first, last - row)


def _runs(changes: Sequence[PixelChange]) -> Iterator[list[PixelChange]]:
    """The separate changes at one point: flashes, unbroken motions, and slow fades."""
    flashes = [first for first, second in pairwise(changes) if _is_flash(first, second)]
    yield from ([flash] for flash in flashes)
    apart, run = set(flashes), list[PixelChange]()
    for change in (change for change in changes if change not in apart):
        if run and change.index - run[-1].index > _PAUSE and (change.sudden or run[-1].sudden):
            yield run
            run = []
        run.append(change)
    yield run


def _is_flash(first: PixelChange, second: PixelChange) -> bool:
    there, back = _distance(first.before, first.after), _distance(second.before, second.after)
    return second.index == first.index + 1 and _distance(first.before, second.after) < min(there, back) / 2


def _distance(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> float:
    return cv2.norm(first, second, cv2.NORM_L2)
