"""A buffer of JPEG frames in order of arrival, which can be trimmed by size and by age."""

from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass

from robomem.records import EvidenceFrame, Frame

_OVERHEAD_BYTES = 1000  # of the Python objects around a frame


@dataclass(frozen=True, eq=False)
class BufferedFrame:
    picture: EvidenceFrame
    geometry: Frame | None = None  # kept where a pixel of it may have to be found in the lead camera

    @property
    def size_bytes(self) -> int:
        arrays = self.geometry.depth_m.nbytes + self.geometry.rgb.nbytes if self.geometry else 0
        return len(self.picture.jpeg) + arrays + _OVERHEAD_BYTES


class JpegBuffer:
    def __init__(self) -> None:
        self._entries: OrderedDict[str, BufferedFrame] = OrderedDict()
        self.size_bytes = 0

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[EvidenceFrame]:
        return (entry.picture for entry in self._entries.values())

    def get(self, frame_id: str) -> BufferedFrame | None:
        return self._entries.get(frame_id)

    def put(self, entry: BufferedFrame) -> None:
        """Add a frame as the newest. One that is already here moves to that end."""
        frame_id = entry.picture.frame_id
        if frame_id not in self._entries:
            self._entries[frame_id] = entry
            self.size_bytes += entry.size_bytes
        self._entries.move_to_end(frame_id)

    def trim(self, max_bytes: float, oldest_ns: int = 0) -> None:
        """Drop the oldest frames until the rest fit in `max_bytes` and none is older than `oldest_ns`."""
        while self._entries and (self.size_bytes > max_bytes or next(iter(self)).stamp_ns < oldest_ns):
            self.size_bytes -= self._entries.popitem(last=False)[1].size_bytes
