"""Smooth joint trajectories, and the short segments in which they are sent."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from robomem.robot.pace import PEAK_SPEED, SHORTEST_MOVE_S
from robomem.robot.transforms import Array

SAMPLE_S = 0.025
BRAKE_S = 0.2
_MOST_AVERAGED = 4  # samples; at 10 rad/s², this cuts a corner by about 0.01 rad


@dataclass(frozen=True, eq=False)
class Trajectory:
    times_s: Array  # from 0, rising
    positions: Array  # times, joints

    @property
    def duration_s(self) -> float:
        return float(self.times_s[-1])

    def at(self, times_s: Array) -> Array:
        return np.column_stack([np.interp(times_s, self.times_s, joint) for joint in self.positions.T])

    def peak_acceleration(self, *, at_rest: bool = True) -> Array:
        """Return each joint's greatest change of speed from one `SAMPLE_S` to the next, per second.

        `at_rest`: the arm stands still before and after, so starting and stopping count too.
        """
        times = np.concatenate([self.times_s + shift for shift in (-SAMPLE_S, 0.0, SAMPLE_S)])
        if not at_rest:
            times = times[(times >= SAMPLE_S) & (times <= self.duration_s - SAMPLE_S)]
        bends = self.at(times - SAMPLE_S) - 2 * self.at(times) + self.at(times + SAMPLE_S)
        return np.abs(bends).max(axis=0, initial=0.0) / SAMPLE_S**2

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


def eased(trajectory: Trajectory, max_acceleration: Array) -> Trajectory:
    """Round the corners a little and slow down evenly, in the quickest mix that keeps the limit.

    The ends stay, and no joint gets faster. Ruckig would send a path's waypoints to a cloud service, and
    TOPP-RA would drop a policy's pauses and take half a second to import.
    """
    ways = []
    for width in range(1, _MOST_AVERAGED + 1):
        steps = math.ceil(trajectory.duration_s / SAMPLE_S)
        while True:
            points = trajectory.at(np.arange(-width - 1, steps + width + 2) * trajectory.duration_s / steps)
            points = sliding_window_view(points, width, axis=0).mean(axis=-1)
            excess = (np.abs(np.diff(points, 2, axis=0)) / SAMPLE_S**2 / max_acceleration).max()
            if excess <= 1:
                break
            steps = int(steps * math.sqrt(excess)) + 1
        ways.append(points[2:-2])
    quickest = min(ways, key=len)
    return Trajectory(np.arange(len(quickest)) * SAMPLE_S, quickest)


def samples(duration_s: float) -> Array:
    return np.linspace(0.0, duration_s, math.ceil(duration_s / SAMPLE_S - 1e-6) + 1)
