"""Notices which blocks are pointed out by a bright spot on the table around them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from robomem.perception.claims import SOURCE, proposal
from robomem.perception.detection import quantile
from robomem.perception.geometry import outside_by
from robomem.perception.track import Track
from robomem.perception.view import View
from robomem.records import MIN_SEPARATION_NS, TABLE, Delta, Event, FrameSet, Proposal, Proposition

_RING_M = (0.006, 0.02)  # out from the block's edge
_FLAT_M = 0.013
_MIN_POINTS = 10
_BRIGHTER = 70  # of 255, in the darkest channel, than the picture at large
_LIT, _UNLIT = 0.8, 0.3  # shares of the ring


@dataclass
class _Run:
    """Looks that agree."""

    lit: bool
    first: FrameSet
    last: FrameSet


class Highlights:
    def __init__(self, tracks: Mapping[str, Track]) -> None:
        self._tracks = tracks
        self._runs: dict[str, _Run] = {}

    def update(self, view: View, frames: FrameSet, table_z_m: float) -> None:
        before, self._runs = self._runs, {}
        bright = quantile(view.frame.rgb[::16, ::16].min(axis=2).ravel(), 0.5) + _BRIGHTER
        for track in self._tracks.values():
            in_sight = track.entity.shape == "block" and track.entity.seen_ns == frames.stamp_ns
            if not in_sight or not track.reading or track.reading.object != TABLE:
                continue
            share = _lit_share(track, view, bright, table_z_m)
            if share is not None and not _UNLIT < share < _LIT:
                lit, run = share >= _LIT, before.get(track.id)
                self._runs[track.id] = _Run(lit, run.first if run and run.lit == lit else frames, frames)

    def changed(self, beliefs: Collection[Proposition]) -> list[str]:
        lit = {belief.subject for belief in beliefs if belief.predicate == "highlighted"}
        return [name for name, run in self._runs.items() if run.lit != (name in lit)]

    def propose(self, beliefs: Collection[Proposition], rollout_id: str) -> Proposal | None:
        for name in self.changed(beliefs):
            run = self._runs[name]
            if run.last.stamp_ns - run.first.stamp_ns >= MIN_SEPARATION_NS:
                fact = Proposition.of("highlighted", name)
                delta = Delta(fact=fact, after="true" if run.lit else "false", confidence=_LIT)
                summary = (
                    f"The {self._tracks[name].entity.label} is {'' if run.lit else 'no longer '}highlighted"
                )
                event = Event.new(
                    rollout_id, "observation", summary, source=SOURCE, predicate_deltas=(delta,)
                )
                return proposal("scene_relation", event, [run.first, run.last])
        return None


def _lit_share(track: Track, view: View, bright: float, table_z_m: float) -> float | None:
    """None if too little of the ring shows."""
    block = track.entity
    points, rgb = view.around(np.array(block.position), 1.42 * block.radius_m + _RING_M[1])
    out_m = outside_by(block, points[:2].T)
    ring = (out_m > _RING_M[0]) & (out_m < _RING_M[1]) & (np.abs(points[2] - table_z_m) < _FLAT_M)
    return float((rgb[ring].min(axis=1) > bright).mean()) if ring.sum() >= _MIN_POINTS else None
