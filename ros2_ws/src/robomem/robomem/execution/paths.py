"""Ways from one place to another. They are only planned here; nothing moves."""

from typing import Protocol

from robomem.execution.trajectory import Trajectory
from robomem.robot.transforms import Array


class Paths(Protocol):
    """Each starts at rest at the joint positions `q`, ends at rest, and raises `SkillFaultError` if none."""

    def to_pose(self, q: Array, tool_to_base: Array) -> Trajectory: ...

    def to_joints(self, q: Array, goal: Array) -> Trajectory: ...

    def straight(self, q: Array, tool_to_base: Array, *, touching: bool = True) -> Trajectory:
        """At the approach speed. `touching`: the hand is meant to reach what lies on the line."""
