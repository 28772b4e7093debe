"""A dry run: skills move an imagined copy of the arm, and the real one is told nothing."""

import numpy as np

from robomem.config import RobotConfig
from robomem.execution.driver import Driver, JointReading
from robomem.execution.trajectory import Trajectory, hold
from robomem.records import SECOND_NS


class DryRun:
    """A `Driver` that moves an imagined arm in place of the real one, which stays still."""

    def __init__(self, robot: RobotConfig, driver: Driver, *, stepped: bool) -> None:
        self._robot = robot
        self._driver = driver
        self._stepped = stepped
        self._motion: tuple[Trajectory, int] | None = None
        self._gripper: dict[str, float] = {}

    def reset(self) -> None:
        """Put the imagined arm back where the real one is."""
        self._motion, self._gripper = None, {}

    def read(self) -> JointReading:
        reading = self._driver.read()
        positions = {**reading.positions, **self._gripper}
        if self._motion:
            segment, start_ns = self._motion
            q = segment.at(np.array([(reading.stamp_ns - start_ns) / SECOND_NS]))[0]
            positions.update(zip(self._robot.joints, q.tolist(), strict=True))
        return JointReading(reading.stamp_ns, positions)

    def wait(self) -> None:
        self._driver.wait()

    def move(self, segment: Trajectory, start_ns: int) -> None:
        self._motion = (segment, start_ns)
        if self._stepped:  # such a world lets time pass only for a command
            positions = self._driver.read().positions
            q = np.array([positions[name] for name in self._robot.joints])
            self._driver.move(hold(q, segment.duration_s), start_ns)

    def grip(self, position: float, duration_s: float) -> None:
        self._gripper = {self._robot.gripper.joint: position}
