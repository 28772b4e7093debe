"""Keeps the last few sets of frames, which an event can cite as evidence."""

from collections import deque
from dataclasses import dataclass

from robomem.perception.sensing.table import Table
from robomem.records import MIN_SEPARATION_NS, FrameSet
from robomem.robot.body import Posture

_KEPT_NS = 700_000_000


@dataclass(frozen=True, eq=False)
class Capture:
    """One set of frames, with the arm's posture and the table's plane at that time."""

    frames: FrameSet
    posture: Posture | None
    table: Table


class RecentCaptures:
    """The captures of the last fraction of a second, and none from before a gap in the frames."""

    def __init__(self) -> None:
        self.captures: deque[Capture] = deque()  # oldest first, with no gap

    def add(self, capture: Capture, *, after_gap: bool) -> None:
        now_ns = capture.frames.stamp_ns
        if after_gap:
            self.captures.clear()
        self.captures.append(capture)
        while len(self.captures) > 2 and now_ns - self.captures[0].frames.stamp_ns > _KEPT_NS:
            self.captures.popleft()

    def evidence(self, after_ns: int) -> tuple[FrameSet, ...]:
        """Return the latest two sets of frames since `after_ns` that are far enough apart, or nothing."""
        last = self.captures[-1].frames
        all_frames = (capture.frames for capture in self.captures)
        earlier = [f for f in all_frames if after_ns <= f.stamp_ns <= last.stamp_ns - MIN_SEPARATION_NS]
        return (earlier[-1], last) if earlier else ()
