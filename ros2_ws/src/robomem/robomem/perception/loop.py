"""Connects an observer to a memory: see frames, propose events, commit them, and recall the result."""

import threading
from collections.abc import Callable, Sequence

from robomem.perception.observer import Observer
from robomem.perception.trails import TrailBuffer
from robomem.records import Entity, FrameSet, MemoryState, Proposal

# Stores the entities and any proposal. Returns the receipt's outcome, and the memory's state after it.
Commit = Callable[[Sequence[Entity], Proposal | None], tuple[str, MemoryState]]


class ObserverLoop:
    """Feeds frames to an observer, and commits what it proposes.

    Run `see` and `report` on one thread. Other threads may use the observer while they hold the lock `turn`.
    """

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
        """Commit proposals until there are none left or one is refused.

        With no proposal, the entities are stored only if they have changed or `in_full` is set.
        """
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
