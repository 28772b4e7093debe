"""The interface for planning the arm's paths. Nothing here moves it."""

from typing import Protocol

from robomem.execution.trajectory import Trajectory
from robomem.robot.transforms import Array


class Paths(Protocol):
    """Plans trajectories from rest at the joint positions `q` to rest, or raises `SkillFaultError`."""

    def to_pose(self, q: Array, tool_to_base: Array) -> Trajectory: ...

    def to_joints(self, q: Array, goal: Array) -> Trajectory: ...

    def straight(self, q: Array, tool_to_base: Array, *, touching: bool = True) -> Trajectory:
        """Plan a straight line at the approach speed. If `touching`, the hand may meet what lies on it."""
