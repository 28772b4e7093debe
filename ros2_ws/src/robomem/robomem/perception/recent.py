"""The last moments: the looks that can still serve as evidence, and where the tool has been."""

import math
from collections import deque
from dataclasses import dataclass

from robomem.perception.table import Table
from robomem.perception.view import View
from robomem.records import MIN_SEPARATION_NS, FrameSet, Vector
from robomem.robot.body import Posture
from robomem.robot.transforms import vector

_KEPT_NS = 700_000_000
_TRAIL = 4000  # frames: over two minutes at 30 Hz


@dataclass(frozen=True, eq=False)
class Look:
    frames: FrameSet
    posture: Posture
    table: Table
    views: list[View]


class Recent:
    def __init__(self) -> None:
        self.looks: deque[Look] = deque()  # oldest first, with no gap
        self._trail: deque[tuple[int, Vector]] = deque(maxlen=_TRAIL)

    def add(self, look: Look, *, after_gap: bool) -> None:
        now_ns = look.frames.stamp_ns
        if after_gap:
            self.looks.clear()
        while self._trail and self._trail[-1][0] > now_ns:  # the clock has jumped back
            self._trail.pop()
        self.looks.append(look)
        self._trail.append((now_ns, vector(look.posture.tool_to_base[:3, 3])))
        while now_ns - self.looks[0].frames.stamp_ns > _KEPT_NS:
            self.looks.popleft()

    def evidence(self, after_ns: int) -> tuple[FrameSet, ...]:
        """The latest two looks that are far enough apart, or none."""
        last = self.looks[-1].frames
        all_frames = (look.frames for look in self.looks)
        earlier = [f for f in all_frames if after_ns <= f.stamp_ns <= last.stamp_ns - MIN_SEPARATION_NS]
        return (earlier[-1], last) if earlier else ()

    def closest_m(self, position: Vector, since_ns: int) -> float:
        """How near the tool has come to a position."""
        return min((math.dist(position, at) for ns, at in self._trail if ns >= since_ns), default=math.inf)
