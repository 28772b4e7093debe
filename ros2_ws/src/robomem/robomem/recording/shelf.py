"""JPEG frames in order of arrival, with their size in memory."""

from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass

from robomem.records import EvidenceFrame, Frame

_OVERHEAD_BYTES = 1000  # of the Python objects around a frame


@dataclass(frozen=True, eq=False)
class Shot:
    picture: EvidenceFrame
    geometry: Frame | None = None  # kept where a pixel of it may have to be found in the lead camera

    @property
    def size_bytes(self) -> int:
        arrays = self.geometry.depth_m.nbytes + self.geometry.rgb.nbytes if self.geometry else 0
        return len(self.picture.jpeg) + arrays + _OVERHEAD_BYTES


class Shelf:
    def __init__(self) -> None:
        self._shots: OrderedDict[str, Shot] = OrderedDict()
        self.size_bytes = 0

    def __len__(self) -> int:
        return len(self._shots)

    def __iter__(self) -> Iterator[EvidenceFrame]:
        return (shot.picture for shot in self._shots.values())

    def get(self, frame_id: str) -> Shot | None:
        return self._shots.get(frame_id)

    def put(self, shot: Shot) -> None:
        """A frame that is already here becomes the newest."""
        frame_id = shot.picture.frame_id
        if frame_id not in self._shots:
            self._shots[frame_id] = shot
            self.size_bytes += shot.size_bytes
        self._shots.move_to_end(frame_id)

    def trim(self, max_bytes: float, oldest_ns: int = 0) -> None:
        """Drops frames from the old end."""
        while self._shots and (self.size_bytes > max_bytes or next(iter(self)).stamp_ns < oldest_ns):
            self.size_bytes -= self._shots.popitem(last=False)[1].size_bytes
