"""What the two protocols have in common: one observation goes in, and one chunk of actions comes out."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from robomem.config.policy import PolicyMapping
from robomem.execution.policy.connection import PolicyConnection
from robomem.robot.transforms import Array

MAX_STEPS = 1000  # in a chunk

ActionStep = dict[str, Array]  # a vector for each part that the policy moves


@dataclass(frozen=True, eq=False)
class Inputs:
    """All that a policy is told, under its own keys."""

    instruction: str
    images: Mapping[str, NDArray[np.uint8]]  # rows, columns, RGB
    state: Mapping[str, NDArray[np.float32]]
    point: tuple[int, int] | None = None  # row and column of the target in the first image


class PolicyClient(ABC):
    """The client of a policy server. Each protocol has a subclass."""

    bytes_keys: ClassVar[bool]

    def __init__(self, connection: PolicyConnection, mapping: PolicyMapping) -> None:
        self._connection = connection
        self._mapping = mapping

    def connect(self, timeout_s: float) -> None:
        """Connect and greet the server, unless the connection is open already."""
        if not self._connection.is_open:
            self._connection.complete(self._greet(), timeout_s)

    def infer(self, inputs: Inputs, timeout_s: float) -> list[ActionStep]:
        return self._connection.complete(self._infer(inputs), timeout_s)

    @abstractmethod
    async def _greet(self) -> None: ...

    @abstractmethod
    async def _infer(self, inputs: Inputs) -> list[ActionStep]: ...

    def _numbers(self, key: str, value: Any) -> Array:
        try:
            return np.asarray(value).astype(np.float64, casting="same_kind")
        except (TypeError, ValueError) as error:
            raise self._connection.failure(
                f"sent '{key}' as something other than an array of numbers"
            ) from error
