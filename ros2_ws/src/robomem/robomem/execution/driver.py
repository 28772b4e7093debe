"""What the executor needs from an arm's driver."""

from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Protocol

from robomem.execution.trajectory import Trajectory


@dataclass(frozen=True)
class JointReading:
    stamp_ns: int
    positions: Mapping[str, float]  # the arm's joints and the gripper's


class Driver(Protocol):
    def read(self) -> JointReading:
        """The newest reading. Raises `SkillFaultError` if the driver is silent or cannot be trusted."""

    def wait(self) -> None:
        """Block until there may be a newer reading, for some hundredths of a second at most.

        Raises `SkillFaultError` if the controller has refused or given up a command.
        """

    def move(self, segment: Trajectory, start_ns: int) -> None:
        """Replace the arm's motion with this segment."""

    def grip(self, position: float, duration_s: float) -> Future[None] | None:
        """Send the gripper's joint towards a position. The future is for a gripper that says when it ends."""
