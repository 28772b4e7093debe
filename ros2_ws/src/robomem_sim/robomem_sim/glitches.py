"""Faults of a robot's drivers, for `stress`: bad streams, a clock that jumps, and a grip that gives."""

import math
from collections.abc import Mapping, Sequence
from random import Random

from robomem.config import RobotConfig
from robomem.records import SECOND_NS
from robomem_sim.world import View

Shot = tuple[int, Sequence[View]]  # a stamp, and what the cameras saw

_JUMP_NS = 3600 * SECOND_NS
_GIVE_M = 0.003
_BRAKING_S = 1.0  # beyond `stale_after_s`, in which an arm must have come to rest


class Glitches:
    """One at a time. `start` may be called from any thread."""

    def __init__(self, robot: RobotConfig) -> None:
        self.clock_offset_ns = 0
        self.stale_motion_rad = 0.0  # how far a joint moved once a frozen camera should have been noticed
        self._robot, self._chance = robot, Random(0)
        self._asked: tuple[str, float] | None = None
        self._kind, self._began_s, self._until_s = "", 0.0, 0.0
        self._last: Shot | None = None
        self._held_back: Shot | None = None
        self._at_rest: list[float] | None = None
        self._grip: dict[str, float] = {}

    def start(self, kind: str, duration_s: float) -> None:
        self._asked = kind, duration_s

    def tick(self, now_s: float, joints: Mapping[str, float]) -> None:
        if self._asked:
            (self._kind, duration_s), self._asked = self._asked, None
            self._began_s, self._until_s, self._at_rest = now_s, now_s + duration_s, None
            self.clock_offset_ns -= _JUMP_NS * (self._kind == "clock-jump")
            if self._kind == "loose-grip":
                finger = self._robot.gripper.joint
                self._grip = {finger: joints[finger] + _GIVE_M}
        if now_s >= self._until_s:
            self._kind, self._grip = "", {}
        if self._kind == "frozen-camera" and now_s > self._began_s + self._robot.stale_after_s + _BRAKING_S:
            q = [joints[name] for name in self._robot.joints]
            self._at_rest = self._at_rest or q
            self.stale_motion_rad = max(self.stale_motion_rad, math.dist(q, self._at_rest))

    def targets(self, now_s: float) -> Mapping[str, float]:
        return self._grip if now_s < self._until_s else {}

    def shots(self, shot: Shot) -> list[Shot]:
        """What the cameras' drivers send instead of this one."""
        if self._kind == "frozen-camera" and self._last:
            return [self._last]
        self._last, late, self._held_back = shot, self._held_back, None
        if late:
            return [shot, late]
        if self._kind == "doubled-frames":
            return [shot, shot]
        if self._kind in ("dropped-frames", "reordered-frames") and self._chance.random() < 0.4:
            self._held_back = shot if self._kind == "reordered-frames" else None
            return []
        return [shot]
