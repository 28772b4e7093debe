"""Runs a slow planner in the background, once for each request however often that is repeated."""

import threading
from collections.abc import Callable

from robomem.background import in_background
from robomem.records import Decision, Situation

_PATIENCE_S = 10.0  # for the next sign that the asker still waits

Decide = Callable[[Situation, Callable[[], bool]], Decision]


class PendingDecision:
    """A decision that is being made. The planner starts no call to its model unless someone still polls."""

    def __init__(self, decide: Decide, situation: Situation) -> None:
        self._request_id = situation.request_id
        self._polled = threading.Event()
        self._abandoned = False
        self._decision = in_background(lambda: decide(situation, self._wanted))

    def answers(self, request_id: str) -> bool:
        return request_id == self._request_id and not self._abandoned

    def poll(self) -> Decision | None:
        """Return the decision, or None if it is not ready yet.

        Each call tells the planner that it is still wanted.
        """
        self._polled.set()
        decision = self._decision.result() if self._decision.done() else None
        return None if self._abandoned else decision

    def _wanted(self) -> bool:
        self._polled.clear()
        self._abandoned = not self._polled.wait(_PATIENCE_S)
        return not self._abandoned
