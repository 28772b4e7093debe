"""Runs skills on an arm. Every motion passes the safety guard."""

from robomem.execution.arm import GuardedArm
from robomem.execution.back_end import BackEnd
from robomem.execution.driver import Driver, JointReading
from robomem.execution.executor import Executor
from robomem.execution.fault import SkillFaultError
from robomem.execution.trajectory import Trajectory

__all__ = ["BackEnd", "Driver", "Executor", "GuardedArm", "JointReading", "SkillFaultError", "Trajectory"]
