"""Pairs streams that arrive apart by their stamps."""

from collections import deque
from collections.abc import Hashable, Sequence
from typing import Any, Generic, TypeVar

KeyT = TypeVar("KeyT", bound=Hashable)

TOLERANCE_NS = 40_000_000
_KEPT = 64  # messages a stream
_WAITING = 4  # lead messages that may wait for the other streams


class Pairer(Generic[KeyT]):
    """For each message of the first required stream, the nearest message of every other."""

    def __init__(self, required: Sequence[KeyT], optional: Sequence[KeyT] = ()) -> None:
        self._lead, self._required = required[0], required
        self._streams: dict[KeyT, deque[tuple[int, Any]]] = {
            key: deque(maxlen=_KEPT) for key in (*required, *optional)
        }

    def add(self, key: KeyT, stamp_ns: int, message: Any) -> list[dict[KeyT, Any]]:
        """The sets that this message completes, oldest first."""
        stream = self._streams[key]
        if stream and stamp_ns < stream[-1][0]:  # the clock jumped back
            stream.clear()
        stream.append((stamp_ns, message))
        leads, ready = self._streams[self._lead], []
        while leads:
            lead_ns = leads[0][0]
            others = [stream for name, stream in self._streams.items() if name != self._lead]
            if len(leads) <= _WAITING and any(not s or s[-1][0] < lead_ns for s in others):
                break
            found = self._nearest(lead_ns)
            if all(name in found for name in self._required):
                ready.append(found)
            leads.popleft()
            for other in others:
                while len(other) > 1 and other[1][0] <= lead_ns:
                    other.popleft()
        return ready

    def _nearest(self, stamp_ns: int) -> dict[KeyT, Any]:
        found = {}
        for name, stream in self._streams.items():
            if stream:
                nearest_ns, message = min(stream, key=lambda entry: abs(entry[0] - stamp_ns))
                if abs(nearest_ns - stamp_ns) <= TOLERANCE_NS:
                    found[name] = message
        return found
