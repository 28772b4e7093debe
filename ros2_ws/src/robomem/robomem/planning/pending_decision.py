"""Lets a slow planner think on a thread of its own, once for each question however often it is asked."""

import threading
from collections.abc import Callable

from robomem.background import in_background
from robomem.records import Decision, Situation

_PATIENCE_S = 10.0  # for the next sign that the asker still waits

Decide = Callable[[Situation, Callable[[], bool]], Decision]


class PendingDecision:
    """The work on one question. The planner begins no call to its model unless the asker still polls."""

    def __init__(self, decide: Decide, situation: Situation) -> None:
        self._request_id = situation.request_id
        self._polled = threading.Event()
        self._abandoned = False
        self._decision = in_background(lambda: decide(situation, self._wanted))

    def answers(self, request_id: str) -> bool:
        return request_id == self._request_id and not self._abandoned

    def poll(self) -> Decision | None:
        self._polled.set()
        decision = self._decision.result() if self._decision.done() else None
        return None if self._abandoned else decision

    def _wanted(self) -> bool:
        self._polled.clear()
        self._abandoned = not self._polled.wait(_PATIENCE_S)
        return not self._abandoned
