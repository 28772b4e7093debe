"""A joint trajectory controller: each message replaces the last, and its points are joined by lines."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from robomem.records import SECOND_NS
from robomem_ros.conversions.records import from_time


class Controller:
    def __init__(self, positions: Mapping[str, float]) -> None:
        self._names = list(positions)
        self.rest_at(positions)

    def rest_at(self, positions: Mapping[str, float]) -> None:
        self._plan = (np.zeros(1), np.array([[positions[name] for name in self._names]]))  # times, and rows

    @property
    def end_s(self) -> float:
        return float(self._plan[0][-1])

    def accept(self, trajectory: Any, now_s: float, origin_ns: int) -> bool:
        """Follow a new trajectory, or return False if it is malformed. A zero stamp means now, as in ROS."""
        names, points = list(trajectory.joint_names), trajectory.points
        if (
            sorted(names) != sorted(self._names)
            or not points
            or any(len(p.positions) != len(names) for p in points)
        ):
            return False
        stamp_ns = from_time(trajectory.header.stamp)
        start_s = (stamp_ns - origin_ns) / SECOND_NS if stamp_ns else now_s
        times = np.array([start_s + from_time(point.time_from_start) / SECOND_NS for point in points])
        rows = np.array([point.positions for point in points])[:, [names.index(name) for name in self._names]]
        ahead = times > now_s
        if ahead.any():
            self._plan = (
                np.append(now_s, times[ahead]),
                np.vstack([list(self.at(now_s).values()), rows[ahead]]),
            )
        return True

    def at(self, time_s: float) -> dict[str, float]:
        times, rows = self._plan
        after = min(int(times.searchsorted(time_s)), len(times) - 1)
        before = max(after - 1, 0)
        share = min((time_s - times[before]) / (times[after] - times[before]), 1.0) if after else 0.0
        return dict(
            zip(self._names, (rows[before] + share * (rows[after] - rows[before])).tolist(), strict=True)
        )
