"""Finds joint readings that no arm could give, such as those of two publishers that disagree."""

import math
import time
from collections import deque
from collections.abc import Callable, Mapping
from typing import NamedTuple

from robomem.config import RobotConfig
from robomem.records import SECOND_NS
from robomem.robot.kinematics import Kinematics

_PAST_LIMIT_RAD = 0.2  # an arm that is less far out may still come back
_JUMP_RAD = 0.1  # beyond what the joint's top speed explains, for stamps that jitter
_NOISE_RAD, _NOISE_OF_TRAVEL = 0.02, 0.05  # of the arm's joints, and of the gripper's
_TURN_S = 0.03  # to go there and back by the noise's size takes this long at 44 rad/s²
_CLOCKS_APART_S = 1.0  # stamps that advance this much more than the steady clock are of another clock
_DELIVERY_S = 0.05  # by which two messages may arrive closer together than they were measured
_DOUBT_S = 2.0  # for which a fault stands, so that the good readings between bad ones move nothing
_ONE_PUBLISHER = "if two nodes publish it, stop one: `robomem doctor` names them"


class _JointLimits(NamedTuple):
    lowest: float
    highest: float
    max_speed: float
    noise: float


class _JointSample(NamedTuple):
    position: float
    stamp_ns: int
    heard_s: float

    def seconds_since(self, earlier: "_JointSample") -> float:
        """Measure by the stamps, or by the arrivals if the stamps are not of one running clock."""
        stamped_s, heard_s = (self.stamp_ns - earlier.stamp_ns) / SECOND_NS, self.heard_s - earlier.heard_s
        return stamped_s if 0 < stamped_s < heard_s + _CLOCKS_APART_S else heard_s + _DELIVERY_S


class JointMonitor:
    """Checks each joint's readings against its limits and against the two readings before.

    A stepped world may put its arm anywhere from frame to frame, as a demonstration's cuts and resets do.
    There, readings conflict only if their stamps are out of order too.
    """

    def __init__(
        self,
        robot: RobotConfig,
        kinematics: Kinematics,
        *,
        stepped: bool,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._stepped, self._clock = stepped, clock
        self._limits = {
            name: _JointLimits(lower - _PAST_LIMIT_RAD, upper + _PAST_LIMIT_RAD, max_speed, _NOISE_RAD)
            for name, lower, upper, max_speed in zip(
                robot.joints, kinematics.lower, kinematics.upper, kinematics.max_speed, strict=True
            )
        }
        # Some grippers report only once they have stopped, so fingers may jump.
        low, high = sorted((robot.gripper.closed_position, robot.gripper.open_position))
        travel = high - low
        self._limits[robot.gripper.joint] = _JointLimits(
            low - travel, high + travel, math.inf, travel * _NOISE_OF_TRAVEL
        )
        self._samples = {name: deque[_JointSample](maxlen=2) for name in self._limits}
        self._fault = ("", -math.inf)  # and when it was last seen

    @property
    def fault(self) -> str:
        """Why the readings cannot be trusted now, or an empty string."""
        reason, seen_s = self._fault
        return reason if self._clock() - seen_s < _DOUBT_S else ""

    def add(self, stamp_ns: int, positions: Mapping[str, float]) -> None:
        """Check one message, which may have any of the joints."""
        now_s = self._clock()
        for name, samples in self._samples.items():
            if name not in positions:
                continue
            sample = _JointSample(positions[name], stamp_ns, now_s)
            if samples and samples[-1][:2] == sample[:2]:
                continue
            if reason := self._impossible(name, sample.position):
                self._fault = (reason, now_s)
                continue
            if samples and (reason := self._discontinuous(name, sample)):
                self._fault = (self.fault or reason, now_s)
            samples.append(sample)

    def _impossible(self, name: str, position: float) -> str:
        if not math.isfinite(position):
            return f"the reading of {name} is not a number; check the driver and its hardware"
        if not self._limits[name].lowest <= position <= self._limits[name].highest:
            return (
                f"{name} reads {position:.3g}, far past its limits; check that the driver gives radians and "
                "metres, that the URDF is this arm's, and the gripper's driver_scale"
            )
        return ""

    def _discontinuous(self, name: str, now: _JointSample) -> str:
        limits, first, last = self._limits[name], self._samples[name][0], self._samples[name][-1]
        if self._stepped and first.stamp_ns < last.stamp_ns < now.stamp_ns:
            return ""
        there, back = last.position - first.position, now.position - last.position
        elapsed_s, span_s = now.seconds_since(last), now.seconds_since(first)
        swing = min(limits.noise * (1 + (span_s / _TURN_S) ** 2), _JUMP_RAD + limits.max_speed * span_s / 2)
        if there * back < 0 and min(abs(there), abs(back)) > swing:
            return f"{name} reads {last.position:.3g} and {now.position:.3g} by turns; {_ONE_PUBLISHER}"
        if not self._stepped and abs(back) > _JUMP_RAD + limits.max_speed * elapsed_s:
            return (
                f"the reading of {name} jumped from {last.position:.3g} to {now.position:.3g} "
                f"in {elapsed_s * 1000:.0f} ms; {_ONE_PUBLISHER}"
            )
        return ""
