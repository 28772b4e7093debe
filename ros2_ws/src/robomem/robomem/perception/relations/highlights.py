"""Notices which things are pointed out by a spot of light on the table around them."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from robomem.geometry import outside_by, quantile, turned
from robomem.perception.claims import SOURCE, proposal
from robomem.perception.tracking.cameras import CameraState
from robomem.perception.tracking.detection import Detection
from robomem.perception.tracking.track import Track
from robomem.records import MIN_SEPARATION_NS, TABLE, Delta, Entity, Event, FrameSet, Proposal, Proposition
from robomem.volumes import outline

_RING_M = (0.008, 0.016)  # out from the thing's edge
_FLAT_M = 0.014
_MIN_POINTS = 6
_BRIGHTER = 70  # of 255, in the darkest channel, than the picture at large
_LIT, _UNLIT = 0.8, 0.2  # shares of the ring


@dataclass
class _Streak:
    """Successive frames that agree on whether a thing is lit."""

    lit: bool
    first: FrameSet
    last: FrameSet
    lit_share: float  # of the ring, in the last


class Highlights:
    """Measures the brightness of a ring around each thing, and proposes changes in `highlighted`."""

    def __init__(self, tracks: Mapping[str, Track]) -> None:
        self._tracks = tracks
        self._streaks: dict[str, _Streak] = {}

    def update(self, camera: CameraState, frames: FrameSet, beliefs: Collection[Proposition]) -> None:
        before, self._streaks = self._streaks, {}
        flat = [c.detection for c in camera.candidates if c.detection.top_m < camera.view.table.z_m + _FLAT_M]
        for track in camera.kept:
            near = any(math.dist(each.middle[:2], track.entity.position[:2]) < 0.15 for each in flat)
            if track.bearer_id != TABLE or not (near or Proposition.of("highlighted", track.id) in beliefs):
                continue
            share = _lit_share(track.entity, camera)
            if share is not None and not _UNLIT < share < _LIT:
                lit, streak = share >= _LIT, before.get(track.id)
                self._streaks[track.id] = _Streak(
                    lit, streak.first if streak and streak.lit == lit else frames, frames, share
                )

    def changed(self, beliefs: Collection[Proposition]) -> list[str]:
        lit = {belief.subject for belief in beliefs if belief.predicate == "highlighted"}
        return [name for name, streak in self._streaks.items() if streak.lit != (name in lit)]

    def propose(self, beliefs: Collection[Proposition], rollout_id: str) -> Proposal | None:
        for name in self.changed(beliefs):
            streak = self._streaks[name]
            if streak.last.stamp_ns - streak.first.stamp_ns >= MIN_SEPARATION_NS:
                fact = Proposition.of("highlighted", name)
                confidence = round(streak.lit_share if streak.lit else 1 - streak.lit_share, 2)
                delta = Delta(fact=fact, after="true" if streak.lit else "false", confidence=confidence)
                label = self._tracks[name].entity.label
                summary = f"The {label} is {'' if streak.lit else 'no longer '}highlighted"
                event = Event.new(
                    rollout_id, "observation", summary, source=SOURCE, predicate_deltas=(delta,)
                )
                return proposal("scene_relation", event, [streak.first, streak.last])
        return None


def is_light(detection: Detection, unmoved: Iterable[Entity]) -> bool:
    """Return whether a detection is light or shadow: flat, and newly against a thing that has not moved."""
    if detection.top_m > detection.view.table.z_m + _FLAT_M:
        return False
    lower = (entity for entity in unmoved if entity.position[2] < detection.top_m - 0.003)
    return any(outside_by(entity, detection.points[:2].T).min() < _RING_M[0] for entity in lower)


def _lit_share(entity: Entity, camera: CameraState) -> float | None:
    """Return the share of the ring around the thing that is lit, or None if too little of it shows."""
    view, edge = camera.view, outline(entity)
    ring = np.vstack([edge * (1 + out_m / np.hypot(*edge.T))[:, None] for out_m in _RING_M])
    xy = turned(ring, entity.yaw) + entity.position[:2]
    pixels = view.pixels_at(np.vstack([xy.T, np.full(len(xy), view.table.z_m + _FLAT_M / 2)]))
    pixels = pixels[
        (pixels >= 0) & (np.abs(view.z[pixels] - view.table.z_m) < _FLAT_M) & ~camera.explained[pixels]
    ]
    bright = quantile(view.rgb[::16, ::16].min(axis=2).ravel().astype(float), 0.5) + _BRIGHTER
    lit = view.rgb.reshape(-1, 3)[pixels].min(axis=1) > bright
    return float(lit.mean()) if len(pixels) >= _MIN_POINTS else None
