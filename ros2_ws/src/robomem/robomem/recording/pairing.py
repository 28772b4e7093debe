"""Pairs streams that arrive apart, at their own rates and with their own delays, by their stamps."""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Generic, Protocol, TypeVar

from robomem.records import SECOND_NS

T = TypeVar("T")

_JUMP_NS = SECOND_NS  # a stamp this far back is a clock that jumped; a nearer one is a message out of order
_SILENT_NS = SECOND_NS  # a stream this far behind is not waited for
_PATIENCE_NS = SECOND_NS // 2
_MAX_WAITING = 16


class StampedStream(Protocol):
    """A stream of messages that the `Synchronizer` can wait for."""

    def reaches(self, stamp_ns: int) -> bool:
        """Whether the stream has delivered all that is needed for this time."""


class MessageCache(Generic[T]):
    """The latest messages of one stream."""

    def __init__(self, keep_s: float) -> None:
        self._keep_ns = round(keep_s * SECOND_NS)
        self._stamps: deque[int] = deque()
        self._values: deque[T] = deque()

    @property
    def newest(self) -> tuple[int, T] | None:
        return (self._stamps[-1], self._values[-1]) if self._stamps else None

    def add(self, stamp_ns: int, value: T) -> bool:
        """Store a message and return True. A repeated or late one is dropped, and gives False."""
        if self._stamps and stamp_ns <= self._stamps[-1]:
            if stamp_ns > self._stamps[-1] - _JUMP_NS:
                return False
            self._stamps.clear()
            self._values.clear()
        self._stamps.append(stamp_ns)
        self._values.append(value)
        self.forget(stamp_ns - self._keep_ns)
        return True

    def forget(self, before_ns: int) -> None:
        """Drop the messages from before a time, except the last of them, which may still be the nearest."""
        while len(self._stamps) > 1 and self._stamps[1] < before_ns:
            self._stamps.popleft()
            self._values.popleft()

    def reaches(self, stamp_ns: int) -> bool:
        return bool(self._stamps) and self._stamps[-1] >= stamp_ns

    def around(self, stamp_ns: int) -> list[tuple[int, T]]:
        """The last message before that time and the first that is not, as far as there are any."""
        after = bisect_left(self._stamps, stamp_ns)
        return [(self._stamps[i], self._values[i]) for i in (after - 1, after) if 0 <= i < len(self._stamps)]

    def nearest(self, stamp_ns: int, within_ns: int) -> tuple[int, T] | None:
        near = [entry for entry in self.around(stamp_ns) if abs(entry[0] - stamp_ns) <= within_ns]
        return min(near, key=lambda entry: abs(entry[0] - stamp_ns), default=None)


class JointCache(MessageCache[Mapping[str, float]]):
    def at(self, stamp_ns: int, within_ns: int) -> Mapping[str, float] | None:
        """Return the joint positions at a time, or None if no message is near it.

        They are interpolated: at 30 Hz a moving hand is centimetres from where the nearest message puts it.
        """
        if not (nearest := self.nearest(stamp_ns, within_ns)):
            return None
        around = self.around(stamp_ns)
        if len(around) < 2 or nearest[0] == stamp_ns:
            return nearest[1]
        (start_ns, start), (end_ns, end) = around
        share = (stamp_ns - start_ns) / (end_ns - start_ns)
        return {name: value + (share - 1) * (value - start.get(name, value)) for name, value in end.items()}


class Synchronizer(Generic[T]):
    """Holds each message of the lead stream back until the other streams have caught up with it."""

    def __init__(self, streams: Sequence[StampedStream], *, lossless: bool) -> None:
        """Wait for these streams; if `lossless`, even for one that seems to have fallen silent."""
        self._streams, self.lossless = streams, lossless
        self._waiting: deque[tuple[int, T]] = deque()

    def add(self, stamp_ns: int, value: T) -> None:
        if self._waiting and stamp_ns < self._waiting[-1][0]:
            self._waiting.clear()
        self._waiting.append((stamp_ns, value))

    def ready(self) -> Iterator[tuple[int, T]]:
        """Take and yield the messages that have nothing more to wait for, oldest first."""
        while self._waiting and not self._must_wait(self._waiting[0][0]):
            yield self._waiting.popleft()

    def rest(self) -> Iterator[tuple[int, T]]:
        while self._waiting:
            yield self._waiting.popleft()

    def _must_wait(self, stamp_ns: int) -> bool:
        if len(self._waiting) > _MAX_WAITING or self._waiting[-1][0] - stamp_ns > _PATIENCE_NS:
            return False
        return any(
            not stream.reaches(stamp_ns) and (self.lossless or stream.reaches(stamp_ns - _SILENT_NS))
            for stream in self._streams
        )
