"""What a planner may ask of the cameras' recording."""

from collections.abc import Sequence
from typing import Protocol

from robomem.records import EvidenceFrame, FrameSet, Target


class Footage(Protocol):
    """Read access to the cameras' recording.

    Frames come oldest first. Any frame that has been handed out can be asked for again by its id.
    """

    def current(self) -> FrameSet | None:
        """Return the newest frames with their depth and calibration, or None if none has come yet."""

    def changed_near(
        self, points: Sequence[Target], since_ns: int, until_ns: int, *, cap: int, crop: bool = False
    ) -> Sequence[EvidenceFrame]:
        """Return at most `cap` frames that changed near a point: a frame's pixel, or a position."""

    def every(self, stride: int, since_ns: int, until_ns: int) -> Sequence[EvidenceFrame]:
        """Return every `stride`-th of the lead camera's frames in a span of time."""

    def demonstration_length(self) -> int:
        """Return how many frames the demonstration has, or 0 if there is none."""

    def demonstration(self, indices: Sequence[int]) -> Sequence[EvidenceFrame]: ...

    def frame(self, frame_id: str) -> EvidenceFrame | None: ...
