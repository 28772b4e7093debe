"""What the ways of commanding an arm or a gripper have in common."""

from concurrent.futures import Future
from typing import Protocol

from robomem.execution import Trajectory


class Channel(Protocol):
    name: str  # of its topic or action

    @property
    def ready(self) -> bool:
        """Whether the driver listens."""


# A command's future, where the driver answers at all, raises `SkillFaultError` if the command failed.
class ArmChannel(Channel, Protocol):
    def move(self, segment: Trajectory, start_ns: int) -> Future[None] | None: ...


class GripperChannel(Channel, Protocol):
    def grip(self, position: float, duration_s: float) -> Future[None] | None: ...
