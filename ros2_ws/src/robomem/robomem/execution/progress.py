"""How far along its trajectory an arm really is. A controller may run slower than it was told to."""

import numpy as np

from robomem.execution.trajectory import Trajectory
from robomem.records import SECOND_NS
from robomem.robot.transforms import Array

# An arm is behind only by both measures, so that neither latency nor friction or a light contact counts.
_BEHIND_S, _BEHIND_RAD = 0.06, 0.03
_ASTRAY_RAD = 0.2
_STUCK_S = 1.5
_SEARCH_STEP_S = 0.005


def max_lag(max_speed: Array) -> float:
    """Return how far an arm can be from where it is due, before it is waited for or found astray."""
    return _ASTRAY_RAD + _BEHIND_RAD + _BEHIND_S * float(max_speed.max())


class Progress:
    """Tracks an arm along a trajectory, and slows the schedule when the arm falls behind."""

    def __init__(self, trajectory: Trajectory, start_ns: int) -> None:
        self._trajectory, self._start_ns = trajectory, start_ns
        self.elapsed_s = self._waited_s = 0.0
        self._reached_s = 0.0  # of the trajectory's point nearest to the arm
        self._moved_s = 0.0  # when the arm last kept up or gained ground
        self.fault = ""

    @property
    def due_s(self) -> float:
        """Where on the trajectory the arm should be now."""
        return self.elapsed_s - self._waited_s

    @property
    def is_over(self) -> bool:
        return self.due_s >= self._trajectory.duration_s - 1e-6

    def tick(self, stamp_ns: int) -> bool:
        """Move on to a reading's time. Return False, and stay, if that is in the past."""
        if (elapsed_s := (stamp_ns - self._start_ns) / SECOND_NS) < self.elapsed_s:
            return False
        self.elapsed_s = elapsed_s
        return True

    def wait_for(self, q: Array) -> None:
        """Set the schedule back to where the arm is if it is behind, so that it is never told to leap."""
        due_s = min(self.due_s, self._trajectory.duration_s)
        times = np.append(np.arange(self._reached_s, due_s, _SEARCH_STEP_S), due_s)
        gaps = np.abs(self._trajectory.at(times) - q).max(axis=1)
        nearest = len(gaps) - 1 - int(gaps[::-1].argmin())
        if times[nearest] > self._reached_s + _SEARCH_STEP_S / 2:
            self._reached_s, self._moved_s = float(times[nearest]), self.elapsed_s
        if gaps[nearest] > _ASTRAY_RAD:
            self.fault = f"the arm is {gaps[nearest]:.2f} rad off its path"
        elif due_s - self._reached_s > _BEHIND_S and gaps[-1] - gaps[nearest] > _BEHIND_RAD:
            self._waited_s = self.elapsed_s - self._reached_s
            if self.elapsed_s - self._moved_s > _STUCK_S:
                self.fault = "the arm does not follow: it is blocked, or its controller is paused"
