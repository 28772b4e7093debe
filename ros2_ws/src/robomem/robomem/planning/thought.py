"""Lets a slow planner think on a thread of its own, once for each question however often it is asked."""

import threading
from collections.abc import Callable
from concurrent.futures import Future

from robomem.records import Decision, Situation

_PATIENCE_S = 10.0  # for the next sign that the asker still waits

Decide = Callable[[Situation, Callable[[], bool]], Decision]


class Thought:
    """The work on one question. The planner begins no call to its model unless the asker still polls."""

    def __init__(self, decide: Decide, situation: Situation) -> None:
        self._request_id = situation.request_id
        self._polled = threading.Event()
        self._abandoned = False
        self._decision: Future[Decision] = Future()
        threading.Thread(target=self._think, args=(decide, situation), daemon=True).start()

    def answers(self, request_id: str) -> bool:
        return request_id == self._request_id and not self._abandoned

    def poll(self) -> Decision | None:
        self._polled.set()
        decision = self._decision.result() if self._decision.done() else None
        return None if self._abandoned else decision

    def _think(self, decide: Decide, situation: Situation) -> None:
        try:
            self._decision.set_result(decide(situation, self._wanted))
        except Exception as error:  # raised again for whoever polls
            self._decision.set_exception(error)

    def _wanted(self) -> bool:
        self._polled.clear()
        self._abandoned = not self._polled.wait(_PATIENCE_S)
        return not self._abandoned
