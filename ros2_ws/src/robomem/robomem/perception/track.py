"""One entity over time: where it is, and for how long the frames have agreed about it."""

import math
from collections import deque
from dataclasses import dataclass, field

import numpy as np

from robomem.perception.colors import hue_of
from robomem.records import MIN_CONFIDENCE, MIN_SEPARATION_NS, SECOND_NS, Entity, FrameSet, Proposition
from robomem.robot.transforms import Array, vector

GONE = "gone"  # the predicate of the reading that an entity's place was seen empty
_STILL_M = 0.008
_COAST_S = 0.3
_BETWEEN_SLIDES_NS = 1_000_000_000  # one who shuffles things pauses between two swaps
_STREAK_GAP_NS = 450_000_000
_KEPT_NS = 700_000_000


@dataclass(eq=False)
class Track:
    entity: Entity
    reading: Proposition | None = None  # what the latest frames that showed it agree on
    since_ns: int = 0  # when they began to
    confidence: float = 0.0
    appeared: bool = False  # it came into a scene that had been seen without it
    cover_id: str | None = None
    restless_until_ns: int = 0  # it has moved, and may not be done
    handled: bool = False  # the arm has had it since it was last seen at rest where it is believed to be
    pressed: tuple[FrameSet, float] | None = None  # the last press, and its depth in metres
    _velocity: Array = field(default_factory=lambda: np.zeros(3))
    _rested_at: Array | None = None
    _agreeing: deque[FrameSet] = field(default_factory=deque)

    @property
    def id(self) -> str:
        return self.entity.entity_id

    @property
    def hue(self) -> int:
        return hue_of(self.entity.color)

    def predicted(self, now_ns: int) -> Array:
        elapsed_s = (now_ns - self.entity.seen_ns) / SECOND_NS
        return np.array(self.entity.position) + self._velocity * (
            elapsed_s if 0 < elapsed_s <= _COAST_S else 0.0
        )

    def see(self, position: Array, now_ns: int, *, continuous: bool = True) -> None:
        step, elapsed_s = position - self.entity.position, (now_ns - self.entity.seen_ns) / SECOND_NS
        self._velocity = step / elapsed_s if continuous and 0 < elapsed_s <= _COAST_S else np.zeros(3)
        if self._rested_at is None or not continuous or self.handled:
            self._rested_at = position
            if math.hypot(*step) > _STILL_M:
                self.restless_until_ns = now_ns + MIN_SEPARATION_NS
        elif math.dist(position, self._rested_at) > _STILL_M:
            slides, self._rested_at = self.is_restless(now_ns), position
            self.restless_until_ns = now_ns + (_BETWEEN_SLIDES_NS if slides else MIN_SEPARATION_NS)
        self.appeared |= self.entity.state == "gone"
        self.entity = self.entity.but(position=vector(position), state="visible", seen_ns=now_ns)

    def is_restless(self, now_ns: int) -> bool:
        return 0 < self.restless_until_ns - now_ns <= _BETWEEN_SLIDES_NS

    def read(self, reading: Proposition | None, frames: FrameSet) -> None:
        lapsed = bool(self._agreeing) and frames.stamp_ns - self._agreeing[-1].stamp_ns > _STREAK_GAP_NS
        if reading != self.reading or lapsed or not self._agreeing:
            self.forget()
            self.reading, self.since_ns = reading, frames.stamp_ns
        self._agreeing.append(frames)
        while frames.stamp_ns - self._agreeing[0].stamp_ns > _KEPT_NS:
            self._agreeing.popleft()

    def read_gone(self, frames: FrameSet) -> None:
        self.confidence = max(self.confidence, MIN_CONFIDENCE)
        self.read(Proposition.of(GONE, self.id), frames)
        if self.evidence():
            self.entity = self.entity.but(state="gone")

    def forget(self) -> None:
        self.reading = None
        self._agreeing.clear()

    def read_at(self, now_ns: int) -> bool:
        """Whether the reading is current. One or two frames without a sight of it do not end it."""
        return self.reading is not None and now_ns - self._agreeing[-1].stamp_ns <= MIN_SEPARATION_NS

    def evidence(self, after_ns: int = 0) -> tuple[FrameSet, FrameSet] | None:
        """The latest two looks that agree on the reading and are far enough apart."""
        if self.reading is None:
            return None
        last = self._agreeing[-1]
        earlier = [f for f in self._agreeing if after_ns <= f.stamp_ns <= last.stamp_ns - MIN_SEPARATION_NS]
        return (earlier[-1], last) if earlier else None
