"""What a planner may ask of the cameras' recording."""

from collections.abc import Sequence
from typing import Protocol

from robomem.records import EvidenceFrame, FrameSet, Target


class Footage(Protocol):
    """Frames come oldest first. Any frame that has been handed out can be asked for again by its id."""

    def current(self) -> FrameSet | None:
        """The newest views, with depth and calibration; None before the first."""

    def changed_near(
        self, points: Sequence[Target], since_ns: int, until_ns: int, *, cap: int, crop: bool = False
    ) -> Sequence[EvidenceFrame]:
        """Frames that changed near a point: a pixel of a named frame, or a pose's position."""

    def every(self, stride: int, since_ns: int, until_ns: int) -> Sequence[EvidenceFrame]:
        """The lead camera's frames at a fixed stride."""

    def demonstration_length(self) -> int:
        """In frames; 0 if there is none."""

    def demonstration(self, indices: Sequence[int]) -> Sequence[EvidenceFrame]: ...

    def frame(self, frame_id: str) -> EvidenceFrame | None: ...
