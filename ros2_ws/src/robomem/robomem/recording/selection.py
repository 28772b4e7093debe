"""Chooses among more changed frames than may be shown, so that every separate change is in one."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.recording.watch import Change

_PAUSE = 3  # frames; a motion that shows no change for longer than this has ended


def choose(changes: Sequence[Change], cap: int) -> list[int]:
    """The indices of at most `cap` changed pictures, in order.

    First comes the picture that best shows each separate change, then where things came to rest, and
    what room is left goes to the longest stretches not yet shown.
    """
    changed = sorted({change.index for change in changes})
    if len(changed) <= cap:
        return changed
    peaks, returns, ends = set[int](), set[int](), set[int]()
    for _, group in groupby(sorted(changes, key=lambda c: (c.point, c.index)), lambda c: c.point):
        at_point = list(group)
        usual = at_point[0].before
        for run in _runs(at_point):
            peak = max(reversed(run), key=lambda change: _distance(change.after, run[0].before))
            undoes = _distance(peak.after, usual) < _distance(run[0].before, usual) / 2
            (returns if undoes else peaks).add(peak.index)
            ends.add(run[-1].index)
    chosen: set[int] = set()
    for tier in (peaks, returns, ends, changed):
        _spread(chosen, tier, changed, cap)
    return sorted(chosen)


def _runs(changes: Sequence[Change]) -> Iterator[list[Change]]:
    """The separate changes at one point: flashes, unbroken motions, and slow fades."""
    flashes = [first for first, second in pairwise(changes) if _is_flash(first, second)]
    yield from ([flash] for flash in flashes)
    apart, run = set(flashes), list[Change]()
    for change in (change for change in changes if change not in apart):
        if run and change.index - run[-1].index > _PAUSE and (change.sudden or run[-1].sudden):
            yield run
            run = []
        run.append(change)
    yield run


def _is_flash(first: Change, second: Change) -> bool:
    there, back = _distance(first.before, first.after), _distance(second.before, second.after)
    return second.index == first.index + 1 and _distance(first.before, second.after) < min(there, back) / 2


def _spread(chosen: set[int], candidates: Iterable[int], changed: Sequence[int], cap: int) -> None:
    """Adds candidates up to the cap, each as many changed pictures away from those chosen as can be."""
    indices = sorted(set(candidates) - chosen, reverse=True)
    places = np.searchsorted(changed, indices)
    gaps = np.full(len(indices), len(changed))
    for place in np.searchsorted(changed, list(chosen)):
        gaps = np.minimum(gaps, np.abs(places - place))
    for _ in range(min(cap - len(chosen), len(indices))):
        farthest = int(gaps.argmax())
        chosen.add(indices[farthest])
        gaps = np.minimum(gaps, np.abs(places - places[farthest]))


def _distance(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> float:
    return cv2.norm(first, second, cv2.NORM_L2)
