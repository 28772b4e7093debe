"""The last moments: the looks that can still serve as evidence."""

from collections import deque
from dataclasses import dataclass

from robomem.perception.table import Table
from robomem.perception.view import View
from robomem.records import MIN_SEPARATION_NS, FrameSet
from robomem.robot.body import Posture

_KEPT_NS = 700_000_000


@dataclass(frozen=True, eq=False)
class Look:
    frames: FrameSet
    posture: Posture
    table: Table
    views: list[View]


class Recent:
    def __init__(self) -> None:
        self.looks: deque[Look] = deque()  # oldest first, with no gap

    def add(self, look: Look, *, after_gap: bool) -> None:
        now_ns = look.frames.stamp_ns
        if after_gap:
            self.looks.clear()
        self.looks.append(look)
        while now_ns - self.looks[0].frames.stamp_ns > _KEPT_NS:
            self.looks.popleft()

    def evidence(self, after_ns: int) -> tuple[FrameSet, ...]:
        """The latest two looks that are far enough apart, or none."""
        last = self.looks[-1].frames
        all_frames = (look.frames for look in self.looks)
        earlier = [f for f in all_frames if after_ns <= f.stamp_ns <= last.stamp_ns - MIN_SEPARATION_NS]
        return (earlier[-1], last) if earlier else ()
