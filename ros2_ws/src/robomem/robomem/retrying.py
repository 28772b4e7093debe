"""Retries a call to another node, with growing pauses, until it has an answer."""

import time
from collections.abc import Callable
from typing import TypeVar

from robomem.errors import PeerLostError

T = TypeVar("T")


def until_answered(
    ask: Callable[[], T | None],
    pause: Callable[[float], object],
    complain: Callable[[str], object],
    lack: str = "",
    *,
    pauses_s: tuple[float, float] = (0.005, 0.1),
    patience_s: float = 2.0,
) -> T:
    """Call `ask` until it returns something other than None, and return that.

    `pause` may raise, to give up. `complain` is called at once for a lost peer, and with `lack` once
    `patience_s` has passed.
    """
    (pause_s, longest_s), overdue_s = pauses_s, time.monotonic() + patience_s
    while True:
        try:
            if (answer := ask()) is not None:
                return answer
            if lack and time.monotonic() > overdue_s:
                complain(lack)
        except PeerLostError as error:
            complain(str(error))
        pause(pause_s)
        pause_s = min(pause_s * 1.5, longest_s)
