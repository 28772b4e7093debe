"""The interfaces for sending commands to an arm or a gripper."""

from concurrent.futures import Future
from typing import Protocol

from robomem.execution import Trajectory


class Channel(Protocol):
    """A topic or an action on which a driver takes commands."""

    name: str  # of its topic or action

    @property
    def ready(self) -> bool:
        """Whether a driver is listening."""


# A command's future, where the driver answers at all, raises `SkillFaultError` if the command failed.
class ArmChannel(Channel, Protocol):
    def move(self, segment: Trajectory, start_ns: int) -> Future[None] | None: ...


class GripperChannel(Channel, Protocol):
    def grip(self, position: float, duration_s: float) -> Future[None] | None: ...
