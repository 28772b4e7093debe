"""The only way to the driver: checks each motion, feeds it out in short segments, and brakes when told."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress

import numpy as np

from robomem.config import RobotConfig
from robomem.execution.checked_driver import CheckedDriver
from robomem.execution.driver import Driver, JointReading
from robomem.execution.dry_run import DryRun
from robomem.execution.fault import SkillFaultError
from robomem.execution.guard import Guard
from robomem.execution.progress import Progress
from robomem.execution.trajectory import BRAKE_S, Trajectory, hold
from robomem.records import SECOND_NS, SkillError
from robomem.robot.kinematics import Kinematics
from robomem.robot.transforms import Array

_SEGMENT_S = 0.5  # with the braking, all that an arm has left to do if the executor dies
_BRAKE_WAIT_S = 0.6
_RENEW_S = 0.15
_CATCH_UP_S = 0.3
_NEARLY_RAD = 0.045
_GRIP_S = 0.2
_GRIP_POLL_S = 0.1
_GRIP_START_POLLS = 8  # a real gripper may take this long to stir
_GRIP_POLLS = 40
_GRIP_STILL_M = 0.0005
_GRIP_THERE_M = 0.003
_GRIP_REPEAT_NS = 2 * SECOND_NS


class GuardedArm:
    """The arm as a back end sees it. Every motion is checked by the guard, and can be interrupted."""

    def __init__(
        self,
        robot: RobotConfig,
        driver: Driver,
        *,
        stepped: bool,
        raise_if_interrupted: Callable[[], None],
        clock: Callable[[], float] = time.monotonic,
        dry_run: bool = False,
    ) -> None:
        self.kinematics = Kinematics(robot)
        self.guard = Guard(robot, self.kinematics)
        self.max_speed = self.guard.max_speed
        self.raise_if_interrupted = raise_if_interrupted
        self.grip_target_m: float | None = None  # the width last commanded
        self._gripper = robot.gripper
        self._checked = CheckedDriver(robot, self.guard, driver, stepped=stepped, clock=clock)
        self.dry_run = DryRun(robot, self._checked, stepped=stepped) if dry_run else None
        self._driver: Driver = self.dry_run or self._checked
        self._reading = JointReading(0, {})  # the last that passed its checks
        self._stepped, self._clock = stepped, clock
        self._end: Array | None = None
        self._gripping: Future[None] | None = None
        self._gripped_ns, self._gripped_from_m = 0, 0.0

    def read(self) -> JointReading:
        self._reading = self._driver.read()
        return self._reading

    @property
    def q(self) -> Array:
        return self._q_of(self.read())

    @property
    def gripper_width_m(self) -> float:
        return self._gripper.width_at(self.read().positions[self._gripper.joint])

    @property
    def is_gripping(self) -> bool:
        """Whether the gripper is still at work on a command. Only some drivers report this."""
        return self._gripping is not None and not self._gripping.done()

    def follow(self, trajectory: Trajectory) -> None:
        """Run a trajectory to its end. One that is too abrupt for the arm is slowed and smoothed first."""
        trajectory, q = self.guard.eased(trajectory), self._current_q()
        self.guard.check(trajectory, q, self._resting_point(q))
        self.raise_if_interrupted()
        progress, self._end = Progress(trajectory, self.read().stamp_ns), None
        try:
            self._feed(trajectory, progress)
        except Exception:
            with suppress(SkillFaultError):  # the fault that caused the braking is the one to report
                self._brake(trajectory, progress)
            raise
        self._end = trajectory.positions[-1]

    def hold(self, duration_s: float) -> None:
        """Keep the arm still for a time."""
        self.follow(hold(self._resting_point(self._current_q()), duration_s))

    def start_grip(self, width_m: float) -> None:
        """Send the fingers towards a width, without waiting. It may be repeated at a policy's rate."""
        same = self.grip_target_m is not None and abs(width_m - self.grip_target_m) < _GRIP_STILL_M
        if not (same and 0 <= self.read().stamp_ns - self._gripped_ns < _GRIP_REPEAT_NS):
            self._send_grip(width_m)

    def grip(self, width_m: float) -> None:
        """Move the fingers to a width, and return once they have stopped there or on an object."""
        self._send_grip(width_m)
        self.hold(_GRIP_S)
        self.finish_grip()

    def finish_grip(self) -> None:
        """Holds the arm until the fingers have stopped."""
        for poll in range(_GRIP_POLLS):
            before_m = self.gripper_width_m
            self.hold(_GRIP_POLL_S)
            now_m = self.gripper_width_m
            there = abs(now_m - (self.grip_target_m or 0.0)) < _GRIP_THERE_M
            begun = there or abs(now_m - self._gripped_from_m) > _GRIP_THERE_M
            still = abs(now_m - before_m) < _GRIP_STILL_M
            if still and not self.is_gripping and (begun or poll >= _GRIP_START_POLLS):
                if self._gripping:
                    self._gripping.result()  # raises if the gripper has given up
                return

    def _feed(self, trajectory: Trajectory, progress: Progress) -> None:
        # A stepped world runs all that it is sent and then waits, so its segments need not overlap or brake.
        renew_s, brake_s = (_SEGMENT_S, 0.0) if self._stepped else (_RENEW_S, BRAKE_S)
        renew_at_s, looked_s = 0.0, self._clock()
        while True:
            if not self._stepped and self._clock() - looked_s > _SEGMENT_S:
                self._catch_up()
            looked_s = self._clock()
            reading = self.read()
            if not progress.tick(reading.stamp_ns):
                raise SkillFaultError(SkillError.STALE_DATA, "the driver's clock jumped back")
            renew = progress.is_over or progress.elapsed_s >= renew_at_s - 1e-6
            if renew and not self._stepped:
                progress.wait_for(self._q_of(reading))
            if progress.fault:
                raise SkillFaultError(SkillError.SAFETY_VIOLATION, progress.fault)
            if progress.is_over and not self._trails(reading, trajectory, progress.elapsed_s):
                return
            self.raise_if_interrupted()
            if renew:
                self._driver.move(trajectory.segment(progress.due_s, _SEGMENT_S, brake_s), reading.stamp_ns)
                renew_at_s = progress.elapsed_s + renew_s
            self._driver.wait()

    def _catch_up(self) -> None:
        """After a stall of this process, let a stop that came meanwhile be heard before the arm goes on."""
        until_s = self._clock() + _CATCH_UP_S
        while self._clock() < until_s:
            self.raise_if_interrupted()
            self._driver.wait()

    def _current_q(self) -> Array:
        """Return the joint positions, after waiting out any gap in the readings."""
        while True:
            q = self.q
            if self._checked.is_current:
                return q
            self.raise_if_interrupted()
            self._driver.wait()

    def _send_grip(self, width_m: float) -> None:
        if not math.isfinite(width_m):
            raise SkillFaultError(SkillError.SAFETY_VIOLATION, "the gripper's width is not a number")
        self.raise_if_interrupted()
        self._gripped_ns, self._gripped_from_m = self.read().stamp_ns, self.gripper_width_m
        self.grip_target_m = width_m
        self._gripping = self._driver.grip(self._gripper.position_for(width_m), _GRIP_S)

    def _trails(self, reading: JointReading, trajectory: Trajectory, elapsed_s: float) -> bool:
        """Whether a stepped world's arm needs a moment more to arrive.

        Otherwise the next motion would jump.
        """
        gap_rad = np.abs(self._q_of(reading) - trajectory.positions[-1]).max()
        return self._stepped and gap_rad > _NEARLY_RAD and elapsed_s < trajectory.duration_s + _SEGMENT_S

    def _q_of(self, reading: JointReading) -> Array:
        return np.array([reading.positions[name] for name in self.kinematics.names])

    def _resting_point(self, q: Array) -> Array:
        """Return where to hold the arm: the last motion's end if it is near, so that it does not sag away."""
        return self._end if self._end is not None and np.abs(self._end - q).max() < _NEARLY_RAD else q

    def _brake(self, trajectory: Trajectory, progress: Progress) -> None:
        """Slow to rest along the path and wait for that, so that the result is measured there.

        Without a current reading nothing is sent: the last segment ends at rest by itself.
        """
        while self._checked.is_under_way and not self._checked.is_current:
            self._driver.wait()
            self.read()
        if not self._checked.is_under_way:
            return
        q, now_ns = self._q_of(self._reading), self._reading.stamp_ns
        progress.tick(now_ns)
        if not self._stepped:
            progress.wait_for(q)
        segment = hold(q, BRAKE_S) if progress.fault else trajectory.segment(progress.due_s, 0.0, BRAKE_S)
        self._driver.move(segment, now_ns)
        deadline = time.monotonic() + _BRAKE_WAIT_S
        while (
            0 <= self.read().stamp_ns - now_ns < segment.duration_s * SECOND_NS
            and time.monotonic() < deadline
        ):
            self._driver.wait()
