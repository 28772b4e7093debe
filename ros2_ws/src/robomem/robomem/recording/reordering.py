"""Puts recorded messages that arrived late back into the order of their stamps."""

import heapq
from collections.abc import Hashable, Iterator
from itertools import count
from typing import Generic, TypeVar

from robomem.records import SECOND_NS

T = TypeVar("T")

MAX_LATE_NS = 2 * SECOND_NS


class ReorderBuffer(Generic[T]):
    """Holds each message until one has come that is stamped MAX_LATE_NS after it."""

    def __init__(self) -> None:
        self._held: list[tuple[int, int, T]] = []
        self._arrivals = count()
        self._last_ns: dict[Hashable, int] = {}

    def add(self, stream: Hashable, stamp_ns: int, message: T) -> Iterator[T]:
        """Take a message, and yield those that wait no longer, oldest first."""
        if stamp_ns < self._last_ns.get(stream, 0) - MAX_LATE_NS:  # the clock has jumped back
            yield from self.rest()
        self._last_ns[stream] = stamp_ns
        heapq.heappush(self._held, (stamp_ns, next(self._arrivals), message))
        while self._held[0][0] < stamp_ns - MAX_LATE_NS:
            yield heapq.heappop(self._held)[2]

    def rest(self) -> Iterator[T]:
        """Yield all that is held, oldest first."""
        while self._held:
            yield heapq.heappop(self._held)[2]
