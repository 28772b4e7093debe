"""Smooth joint trajectories, and the short segments in which they are sent."""

import math
from dataclasses import dataclass

import numpy as np

from robomem.robot.pace import PEAK_SPEED, SHORTEST_MOVE_S
from robomem.robot.transforms import Array

SAMPLE_S = 0.025


@dataclass(frozen=True, eq=False)
class Trajectory:
    times_s: Array  # from 0, rising
    positions: Array  # times, joints

    @property
    def duration_s(self) -> float:
        return float(self.times_s[-1])

    def at(self, times_s: Array) -> Array:
        return np.column_stack([np.interp(times_s, self.times_s, joint) for joint in self.positions.T])

    def segment(self, from_s: float, cruise_s: float, brake_s: float) -> "Trajectory":
        """Follows this trajectory for `cruise_s`, then slows to rest along its path within `brake_s`."""
        times = samples(max(min(cruise_s + brake_s, self.duration_s - from_s), SAMPLE_S))
        braking = np.maximum(times - cruise_s, 0.0)
        lost = braking**2 / (2 * brake_s) if brake_s else 0.0
        return Trajectory(times, self.at(from_s + times - lost))


def hold(q: Array, duration_s: float) -> Trajectory:
    return Trajectory(np.array([0.0, duration_s]), np.array([q, q]))


def through(path: Array, max_speed: Array, at_least_s: float = 0.0) -> Trajectory:
    """A minimum-jerk move along evenly spaced joint positions, from rest to rest."""
    pieces = len(path) - 1
    slowest_s = float((np.abs(np.diff(path, axis=0)) * pieces / max_speed).max())
    times = samples(max(PEAK_SPEED * max(slowest_s, at_least_s), SHORTEST_MOVE_S))
    phase = times / times[-1]
    progress = phase**3 * (10 - 15 * phase + 6 * phase**2)
    return Trajectory(times, Trajectory(np.linspace(0, 1, pieces + 1), path).at(progress))


def samples(duration_s: float) -> Array:
    return np.linspace(0.0, duration_s, math.ceil(duration_s / SAMPLE_S - 1e-6) + 1)
