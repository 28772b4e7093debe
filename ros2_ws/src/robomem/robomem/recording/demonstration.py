"""A task's demonstration, within its share of the memory."""

from robomem.errors import RobomemError
from robomem.recording.shelf import Shelf, Shot
from robomem.records import EvidenceFrame


class Demonstration:
    def __init__(self, max_bytes: float) -> None:
        self.frames = Shelf()
        self._max_bytes = max_bytes
        self._offered, self._stride = 0, 1

    def record(self, picture: EvidenceFrame) -> None:
        """A live one cannot be refused: each time it outgrows its share, every other frame goes."""
        if self._offered % self._stride == 0:
            self.frames.put(Shot(picture))
        self._offered += 1
        if self.frames.size_bytes > self._max_bytes:
            kept = list(self.frames)[::2] if len(self.frames) > 1 else []
            self.frames, self._stride = Shelf(), self._stride * 2
            for frame in kept:
                self.frames.put(Shot(frame))

    def append(self, picture: EvidenceFrame) -> None:
        shot = Shot(picture)
        if self.frames.size_bytes + shot.size_bytes > self._max_bytes:
            raise RobomemError(
                f"the demonstration outgrows its {self._max_bytes / 1e6:g} MB at frame {len(self.frames)}; "
                "shorten it, or raise recording.max_megabytes"
            )
        self.frames.put(shot)
