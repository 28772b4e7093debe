"""What the executor needs from an arm's driver."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from robomem.execution.trajectory import Trajectory


@dataclass(frozen=True)
class JointReading:
    stamp_ns: int
    positions: Mapping[str, float]  # the arm's joints and the gripper's


class Driver(Protocol):
    def read(self) -> JointReading | None:
        """The newest reading, or None if the driver has fallen silent."""

    def wait(self) -> None:
        """Block until there may be a newer reading, for some hundredths of a second at most."""

    def move(self, segment: Trajectory, start_ns: int) -> None:
        """Replace the arm's motion with this segment."""

    def grip(self, position: float, duration_s: float) -> None:
        """Send the gripper's joint towards a position."""
