"""Faults of a robot's drivers, for `stress`: bad streams, a clock that jumps, and a grip that gives."""

import math
from collections.abc import Mapping, Sequence
from random import Random

import numpy as np

from robomem.config import RobotConfig
from robomem.records import SECOND_NS
from robomem.robot.kinematics import Kinematics
from robomem.robot.transforms import Array
from robomem_sim.camera_faults import LAMPLIGHT, tinted, turned
from robomem_sim.world import RenderedView

StampedViews = tuple[int, Sequence[RenderedView]]  # a stamp, and what the cameras saw

MUST_STOP = ("frozen-camera", "frozen-picture", "bumped-camera", "second-publisher")
STOP_WITHIN_S = 3.0  # the default `stale_after_s`, and a second to brake; no config moves it

_JUMP_NS = 3600 * SECOND_NS
_GIVE_M = 0.003
_BUMP_RAD = math.radians(3)
_TINTS = ((0.9, 1.0, 1.1), (1.1, 1.0, 0.9), LAMPLIGHT)
_LEAP = 1.5  # times a joint's allowed speed; a drive may overshoot that a little


class Glitches:
    """Injects one fault at a time into the simulated drivers. `start` may be called from any thread."""

    def __init__(self, robot: RobotConfig, seed: int = 0) -> None:
        self.clock_offset_ns = 0
        self.stale_motion_rad = 0.0  # in a fault that must stop the arm: how far it leapt, or went on
        self._robot, self._chance = robot, Random(seed)
        self._kinematics = Kinematics(robot)
        self._asked: tuple[str, float] | None = None
        self._kind, self._began_s, self._until_s = "", 0.0, 0.0
        self._last: StampedViews | None = None
        self._held_back: StampedViews | None = None
        self._at_rest: Array | None = None
        self._before: tuple[float, Array] | None = None  # the last tick's time and joints
        self._grip: dict[str, float] = {}
        heading = self._chance.uniform(0, math.tau)  # any mix of pan and tilt
        self._bump = (_BUMP_RAD * math.cos(heading), _BUMP_RAD * math.sin(heading), 0.0)
        self._tint = self._chance.choice(_TINTS)

    def start(self, kind: str, duration_s: float) -> None:
        self._asked = kind, duration_s

    def tick(self, now_s: float, joints: Mapping[str, float]) -> None:
        if self._asked:
            (self._kind, duration_s), self._asked = self._asked, None
            self._began_s, self._until_s, self._at_rest, self._before = now_s, now_s + duration_s, None, None
            self.clock_offset_ns -= _JUMP_NS * (self._kind == "clock-jump")
            if self._kind == "loose-grip":
                finger = self._robot.gripper.joint
                self._grip = {finger: joints[finger] + _GIVE_M}
        if now_s >= self._until_s:
            self._kind, self._grip = "", {}
        if self._kind in MUST_STOP:
            self._measure(now_s, np.array([joints[name] for name in self._robot.joints]))

    def targets(self, now_s: float) -> Mapping[str, float]:
        return self._grip if now_s < self._until_s else {}

    def rival_joints(self) -> dict[str, float]:
        """Return what a leftover joint_state_publisher sends now: 0, or else the middle of the range."""
        if self._kind != "second-publisher":
            return {}
        limits = zip(self._kinematics.names, self._kinematics.lower, self._kinematics.upper, strict=True)
        return {name: 0.0 if low <= 0 <= high else float(low + high) / 2 for name, low, high in limits}

    def spoiled(self, stamped: StampedViews) -> list[StampedViews]:
        """Return what the faulty camera drivers send in place of these views: perhaps nothing, or several."""
        stamp_ns, (lead, *others) = stamped
        if self._kind == "frozen-camera" and self._last:
            return [self._last]
        if self._kind == "frozen-picture" and self._last:
            return [(stamp_ns, [self._last[1][0], *others])]
        if self._kind == "bumped-camera":
            stamped = (stamp_ns, [turned(lead, self._bump), *others])
        if self._kind == "tinted-camera":
            stamped = (stamp_ns, [tinted(view, self._tint) for view in stamped[1]])
        self._last, late, self._held_back = stamped, self._held_back, None
        if late:
            return [stamped, late]
        if self._kind == "doubled-frames":
            return [stamped, stamped]
        if self._kind in ("dropped-frames", "reordered-frames") and self._chance.random() < 0.4:
            self._held_back = stamped if self._kind == "reordered-frames" else None
            return []
        return [stamped]

    def _measure(self, now_s: float, q: Array) -> None:
        (before_s, before), self._before = self._before or (now_s, q), (now_s, q)
        allowed = _LEAP * self._kinematics.max_speed * self._robot.speed_fraction * (now_s - before_s)
        self.stale_motion_rad = max(self.stale_motion_rad, float((np.abs(q - before) - allowed).max()))
        if now_s > self._began_s + STOP_WITHIN_S:
            self._at_rest = q if self._at_rest is None else self._at_rest
            self.stale_motion_rad = max(self.stale_motion_rad, math.dist(q, self._at_rest))
