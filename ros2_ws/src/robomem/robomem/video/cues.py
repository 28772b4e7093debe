"""Reads from a memory's tracks which colours were shown one after another."""

import math
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from robomem.memory import MemoryReader
from robomem.records import COLORS, SECOND_NS, Entity
from robomem.video.filling import START_S

_FRAME_S, _SHOWN_S, _TOGETHER_S = 0.02, 0.1, 0.1
_NOTICED_S = 0.09  # for which a new thing had kept still before it got its id
_LEAST = 0.3  # of the typical cue's width, and of its time


class UnsettledError(Exception):
    """The memory does not settle the question."""


@dataclass(eq=False)
class _Showing:
    """A stretch of time in which a thing was there."""

    thing: Entity
    place: Entity  # as it was last seen then
    start_s: float
    end_s: float  # infinite if it shows to the end

    @property
    def shown_s(self) -> float:
        return min(self.end_s, self.thing.seen_ns / SECOND_NS + _FRAME_S) - self.start_s


def cue_order(memory: MemoryReader) -> list[str]:
    """Return the colours of the things that were shown one after another."""
    things = {entity.entity_id: entity for entity in memory.entities()}
    pairs = (
        f.proposition.arguments for f in memory.facts(include_inactive=True) if f.predicate == "covered_by"
    )
    # A cup and what it hid are no cues. A cue may lie over a speck, though.
    props = {
        name for pair in pairs if things[pair[0]].radius_m > things[pair[1]].radius_m / 4 for name in pair
    }
    found = {name for e in memory.events() if e.event_type == "observation" for name in e.entity_ids}
    showings = [showing for showing in _showings(memory, things) if showing.thing.entity_id not in props]
    times_shown = Counter(showing.thing.entity_id for showing in showings)
    # What was found standing there, and stays to the end, is no cue.
    fixtures = {s.thing.entity_id for s in showings if s.end_s == math.inf} & found
    showings = [
        s for s in showings if s.thing.entity_id not in fixtures or times_shown[s.thing.entity_id] > 1
    ]
    showings = _without_scenery(showings)
    cues = _alike(showings)
    if not cues:
        raise UnsettledError("no colour is seen to be shown")
    if any(later.start_s - cue.start_s < _TOGETHER_S for cue, later in pairwise(cues)):
        raise UnsettledError("two colours are shown at the same moment")
    if len(cues) < len(showings) / 2 or max(sizes := [c.thing.radius_m for c in cues]) > 2 * min(sizes):
        raise UnsettledError("things come and go that are not alike, as cues are")
    if any(cue.thing.color not in COLORS for cue in cues):
        raise UnsettledError("one of the colours is too pale or too brown to name")
    return [cue.thing.color for cue in cues]


def _showings(memory: MemoryReader, things: dict[str, Entity]) -> list[_Showing]:
    """A thing that was only hidden is shown once, unless another was shown in its place meanwhile."""
    showings: list[_Showing] = []
    current: dict[str, _Showing] = {}
    samples = (sample for rollout_id in memory.rollouts() for sample in memory.tracks(rollout_id))
    for stamp_ns, sample in sorted(samples, key=lambda each: each[0]):
        now_s, showing = stamp_ns / SECOND_NS, current.get(sample.entity_id)
        if sample.state == "visible" and sample.entity_id in things:
            if not showing or (showing.end_s < now_s and _was_replaced(showing, sample, showings)):
                start_s = now_s - _NOTICED_S * all(
                    each.thing.entity_id != sample.entity_id for each in showings
                )
                showing = current[sample.entity_id] = _Showing(
                    things[sample.entity_id], sample, start_s, now_s
                )
                showings.append(showing)
            showing.place, showing.end_s = sample, math.inf
        elif showing:
            showing.end_s = min(showing.end_s, now_s)
            if sample.state == "gone":
                del current[sample.entity_id]
    return [each for each in showings if each.shown_s >= _SHOWN_S]


def _was_replaced(showing: _Showing, back: Entity, showings: list[_Showing]) -> bool:
    """Whether another thing was shown while it was out of sight: in its place, or it is `back` elsewhere."""
    place, reach_m = showing.place.position, 2 * showing.place.radius_m
    has_moved = math.dist(back.position, place) > reach_m / 2
    return any(
        other.start_s >= showing.end_s - _TOGETHER_S - _NOTICED_S
        and other.shown_s > 2 * _SHOWN_S
        and (has_moved or math.dist(other.place.position, place) < reach_m)
        for other in showings
    )


def _without_scenery(showings: list[_Showing]) -> list[_Showing]:
    """Leave out what stood there while others came and went, and what is set out together at either end."""
    opening = [each for each in showings if each.start_s - START_S < _TOGETHER_S]
    staying = [each for each in showings if each.end_s == math.inf]
    passing = [each for each in showings if each not in opening and each not in staying]
    scenery = [each for each in opening if any(p.end_s <= each.end_s for p in passing)]
    scenery += [each for each in staying if passing and len(set(staying) - set(opening)) > 1]
    return [each for each in showings if each not in scenery]


def _alike(showings: list[_Showing]) -> list[_Showing]:
    """Return those of about the size and duration of the others."""
    if not showings:
        return []
    width_m = np.quantile([each.thing.radius_m for each in showings], 0.6)
    shown_s = np.quantile([min(each.shown_s, 1.0) for each in showings], 0.6)
    return [
        each
        for each in showings
        if each.thing.radius_m**2 >= _LEAST * width_m**2 and each.shown_s >= _LEAST * shown_s
    ]
