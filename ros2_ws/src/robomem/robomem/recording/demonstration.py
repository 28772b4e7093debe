"""Keeps the frames of a task's demonstration, within a limit in bytes."""

from robomem.errors import RobomemError
from robomem.recording.jpeg_buffer import BufferedFrame, JpegBuffer
from robomem.records import EvidenceFrame


class Demonstration:
    def __init__(self, max_bytes: float) -> None:
        self.frames = JpegBuffer()
        self._max_bytes = max_bytes
        self._offered, self._stride = 0, 1

    def record(self, picture: EvidenceFrame) -> None:
        """Add a frame of a live demonstration.

        Each time that outgrows the limit, every other frame is dropped.
        """
        if self._offered % self._stride == 0:
            self.frames.put(BufferedFrame(picture))
        self._offered += 1
        if self.frames.size_bytes > self._max_bytes:
            kept = list(self.frames)[::2] if len(self.frames) > 1 else []
            self.frames, self._stride = JpegBuffer(), self._stride * 2
            for frame in kept:
                self.frames.put(BufferedFrame(frame))

    def append(self, picture: EvidenceFrame) -> None:
        """Add a frame of a demonstration from a file, or raise if it does not fit within the limit."""
        entry = BufferedFrame(picture)
        if self.frames.size_bytes + entry.size_bytes > self._max_bytes:
            raise RobomemError(
                f"the demonstration outgrows its {self._max_bytes / 1e6:g} MB at frame {len(self.frames)}; "
                "shorten it, or raise recording.max_megabytes"
            )
        self.frames.put(entry)
