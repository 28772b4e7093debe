"""The last check before the driver: of each reading that comes from it, and each command that goes to it."""

import math
from collections.abc import Callable
from concurrent.futures import Future

import numpy as np

from robomem.config import RobotConfig
from robomem.execution.driver import Driver, JointReading
from robomem.execution.fault import SkillFaultError
from robomem.execution.guard import Guard
from robomem.execution.joint_monitor import JointMonitor
from robomem.execution.trajectory import Trajectory
from robomem.records import SkillError

_CURRENT_S = 0.1  # braking covers this much of a path, so from an older reading it would pull the arm back


class CheckedDriver:
    """A `Driver` that checks all that passes to and from the real one, or raises `SkillFaultError`.

    A stepped world waits for its commands, so its readings do not age. Its arm may be playing a
    demonstration, so a segment need not start near it.
    """

    def __init__(
        self,
        robot: RobotConfig,
        guard: Guard,
        driver: Driver,
        *,
        stepped: bool,
        clock: Callable[[], float],
    ) -> None:
        self._guard = guard
        self._monitor = JointMonitor(robot, guard.kinematics, stepped=stepped, clock=clock)
        self._joints = robot.joints
        self._driver, self._stepped, self._clock = driver, stepped, clock
        self._reading: JointReading | None = None  # the last that passed
        self._advanced_s = self._ends_s = -math.inf

    @property
    def is_current(self) -> bool:
        """Whether the last reading that passed still says where the arm is."""
        return self._stepped or self._clock() - self._advanced_s <= _CURRENT_S

    @property
    def is_under_way(self) -> bool:
        """Whether the last segment has yet to run out."""
        return self._stepped or self._clock() < self._ends_s

    def read(self) -> JointReading:
        reading = self._driver.read()
        self._monitor.add(reading.stamp_ns, reading.positions)
        _refuse(self._monitor.fault)
        if not self._reading or reading.stamp_ns != self._reading.stamp_ns:
            self._advanced_s = self._clock()
        self._reading = reading
        return reading

    def wait(self) -> None:
        self._driver.wait()

    def move(self, segment: Trajectory, start_ns: int) -> None:
        positions = (self._reading or self.read()).positions
        q = None if self._stepped else np.array([positions[name] for name in self._joints])
        _refuse(self._guard.segment_violation(segment, q))
        self._ends_s = self._clock() + segment.duration_s
        self._driver.move(segment, start_ns)

    def grip(self, position: float, duration_s: float) -> Future[None] | None:
        _refuse(self._guard.grip_violation(position))
        return self._driver.grip(position, duration_s)


def _refuse(reason: str | None) -> None:
    if reason:
        raise SkillFaultError(SkillError.SAFETY_VIOLATION, reason)
