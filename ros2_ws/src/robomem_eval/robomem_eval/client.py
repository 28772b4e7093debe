"""A client of a simulated stack, which can also ask the world for its score and inject faults."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from robomem.config import Config
from robomem.errors import PeerLostError
from robomem_interfaces.action import RunTask
from robomem_internal_interfaces.srv import Glitch, Score
from robomem_ros import names
from robomem_ros.client import Client
from robomem_ros.launching.processes import Processes

_CALL_S = 3.0
_BEGIN_S = 60.0  # for a task, with any restart of a node


class _RequestLostError(Exception):
    """The process that had the request has died."""


class ScoringClient(Client):
    def __init__(self, config: Config, domain: int) -> None:
        super().__init__(domain=domain, timeout_s=_CALL_S)
        self._config = config

    def begin(self, processes: Processes, instruction: str, *, watch_first: bool = False) -> str:
        """Start a task as `start` does, and restart any node that dies before it has begun."""
        goal = RunTask.Goal(instruction=instruction, watch_first=watch_first, remember=True)
        deadline, before = time.monotonic() + _BEGIN_S, self._task

        def until(condition: Callable[[], bool]) -> None:
            while not condition():
                if {"supervisor", "stack"} & set(processes.restart_dead()):
                    raise _RequestLostError
                if time.monotonic() > deadline:
                    raise PeerLostError(f"the task did not begin within {_BEGIN_S:.0f} s")
                time.sleep(0.01)

        while self._task == before or self.task.status == "idle":
            with suppress(_RequestLostError):
                return self._start(goal, until)
        return self.task.rollout_id

    def score(self, task: int = 0) -> Any:
        """Return the scorer's verdict on the task of this index. Asking about the next one begins it."""
        return self._call(Score, names.internal(self._config, "score"), task=task)

    def has_memory(self) -> bool:
        """Return True if the memory answers, and else raise. `ready` may be left from an ended stack."""
        self.facts()
        return True

    def glitch(self, kind: str, duration_s: float) -> None:
        """Have the world inject a fault for so long."""
        self._call(Glitch, names.internal(self._config, "glitch"), fault=kind, duration_s=duration_s)

    def is_recording(self) -> bool:
        return bool(self._node.count_publishers(names.internal(self._config, "recording")))
