"""The only way to the driver: checks each motion, feeds it out in short segments, and brakes when told."""

from collections.abc import Callable

import numpy as np

from robomem.config import RobotConfig
from robomem.execution.driver import Driver, JointReading
from robomem.execution.fault import SkillFaultError
from robomem.execution.guard import Guard
from robomem.execution.trajectory import Trajectory, hold
from robomem.records import SECOND_NS, SkillError
from robomem.robot.kinematics import Kinematics
from robomem.robot.transforms import Array

_SEGMENT_S = 0.5  # with the braking, all that an arm has left to do if the executor dies
_BRAKE_S = 0.2
_BRAKE_WAITS = 30
_RENEW_S = 0.15
_NEARLY_RAD = 0.04
_GRIP_S = 0.2
_GRIP_LIMIT_S = 2.0
_GRIP_STILL_M = 0.0005


class GuardedArm:
    def __init__(
        self, robot: RobotConfig, driver: Driver, *, stepped: bool, raise_if_interrupted: Callable[[], None]
    ) -> None:
        self.kinematics = Kinematics(robot)
        self._guard = Guard(robot, self.kinematics)
        self.max_speed = self._guard.max_speed
        self._gripper = robot.gripper
        self._driver = driver
        self._end: Array | None = None
        self.raise_if_interrupted = raise_if_interrupted
        # A stepped world runs all that it is sent and then waits, so its segments need not overlap or brake.
        self._renew_s, self._brake_s = (_SEGMENT_S, 0.0) if stepped else (_RENEW_S, _BRAKE_S)

    def read(self) -> JointReading:
        reading = self._driver.read()
        if reading is None:
            raise SkillFaultError(SkillError.STALE_DATA, "the driver sends no joint states")
        return reading

    @property
    def q(self) -> Array:
        positions = self.read().positions
        return np.array([positions[name] for name in self.kinematics.names])

    @property
    def gripper_width_m(self) -> float:
        return self._gripper.width_at(self.read().positions[self._gripper.joint])

    def follow(self, trajectory: Trajectory) -> None:
        self._guard.check(trajectory, self.q)
        self.raise_if_interrupted()
        start_ns = last_ns = self.read().stamp_ns
        renew_at_s = 0.0
        while True:
            now_ns = self.read().stamp_ns
            if now_ns < last_ns:
                raise SkillFaultError(SkillError.STALE_DATA, "the driver's clock jumped back")
            last_ns, elapsed_s = now_ns, (now_ns - start_ns) / SECOND_NS
            if elapsed_s >= trajectory.duration_s - 1e-6:
                self._end = trajectory.positions[-1]
                return
            try:
                self.raise_if_interrupted()
            except SkillFaultError:
                self._brake(trajectory.segment(elapsed_s, 0.0, _BRAKE_S), now_ns)
                raise
            if elapsed_s >= renew_at_s - 1e-6:
                self._driver.move(trajectory.segment(elapsed_s, _SEGMENT_S, self._brake_s), now_ns)
                renew_at_s = elapsed_s + self._renew_s
            self._driver.wait()

    def hold(self, duration_s: float) -> None:
        """Stays on the last motion's end if the arm is there or nearly, so that it does not sag away."""
        q = self.q
        if self._end is not None and np.abs(self._end - q).max() < _NEARLY_RAD:
            q = self._end
        self.follow(hold(q, duration_s))

    def start_grip(self, width_m: float) -> None:
        self.raise_if_interrupted()
        self._driver.grip(self._gripper.position_for(width_m), _GRIP_S)

    def grip(self, width_m: float) -> None:
        """Returns once the fingers have stopped, at that width or on an object."""
        self.start_grip(width_m)
        self.hold(_GRIP_S)
        for _ in range(round(_GRIP_LIMIT_S / 0.1)):
            before_m = self.gripper_width_m
            self.hold(0.1)
            if abs(self.gripper_width_m - before_m) < _GRIP_STILL_M:
                return

    def _brake(self, segment: Trajectory, now_ns: int) -> None:
        """Waits for the arm to come to rest, so that the result is measured there."""
        self._driver.move(segment, now_ns)
        for _ in range(_BRAKE_WAITS):
            reading = self._driver.read()
            if reading is None or reading.stamp_ns - now_ns >= segment.duration_s * SECOND_NS:
                return
            self._driver.wait()
