"""The one loop that every user of the observer runs: see, propose, commit, recall."""

import threading
from collections.abc import Callable, Sequence

from robomem.perception.observer import Observer
from robomem.perception.trails import TrailBuffer
from robomem.records import Entity, FrameSet, MemoryState, Proposal

# Stores the entities and any proposal. Returns the receipt's outcome, and the memory's state after it.
Commit = Callable[[Sequence[Entity], Proposal | None], tuple[str, MemoryState]]


class ObserverLoop:
    """Run `see` and `report` on one thread. Others may use the observer while they hold `turn`."""

    def __init__(self, observer: Observer, commit: Commit) -> None:
        self.observer, self.turn = observer, threading.Lock()
        self._commit, self._trails = commit, TrailBuffer()
        self._unanswered: Proposal | None = None  # it may be stored, or lost; only the same event is safe

    def see(self, frames: FrameSet) -> None:
        with self.turn:
            self.observer.see(frames)
            self._trails.add(self.observer.entities, frames.stamp_ns)
        self.report()

    def report(self, *, in_full: bool = False) -> None:
        """Propose until the memory agrees or refuses. Store the entities if changed, or `in_full`."""
        while True:
            with self.turn:
                proposal = self._unanswered = self._unanswered or self.observer.propose()
                entities = self.observer.entities
                if proposal is None and not (
                    in_full or self._trails.is_due or self.observer.entities_outdated()
                ):
                    return
            outcome, state = self._commit((*self._trails.take(entities), *entities), proposal)
            self._unanswered = None
            with self.turn:
                self.observer.recall(state)
            if proposal is None or outcome not in ("accepted", "duplicate"):
                return
