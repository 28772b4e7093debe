"""The client of a simulated stack, which can also ask the world."""

from typing import Any

from robomem.config import Config
from robomem_internal_interfaces.srv import Glitch, Score
from robomem_ros import names
from robomem_ros.client import Client

_CALL_S = 3.0
_FIRST_TASK_S = 30.0  # on a busy host, nodes that have only just come up take seconds to find one another


class ScoringClient(Client):
    def __init__(self, config: Config, domain: int) -> None:
        super().__init__(domain=domain, timeout_s=_CALL_S)
        self._config, self._start_timeout_s = config, _FIRST_TASK_S

    def score(self) -> Any:
        return self._call(Score, names.inner(self._config, "score"))

    def glitch(self, kind: str, duration_s: float) -> None:
        self._call(Glitch, names.inner(self._config, "glitch"), fault=kind, duration_s=duration_s)

    def is_recording(self) -> bool:
        return bool(self._node.count_publishers(names.inner(self._config, "recording")))
