"""Runs skills on an arm. Every motion passes the safety guard."""

from robomem.execution.driver import Driver, JointReading
from robomem.execution.executor import Executor
from robomem.execution.trajectory import Trajectory

__all__ = ["Driver", "Executor", "JointReading", "Trajectory"]
