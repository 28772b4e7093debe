"""The hollow of a container or a cover, as a convex space in the thing's own frame."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial import ConvexHull

from robomem.robot.transforms import Array

_LEVEL = 0.999  # the vertical part of a level plane's normal


@dataclass(frozen=True, eq=False)
class Cavity:
    opens: int  # 1 towards the thing's own +z, -1 towards its -z
    middle: Array  # x, y and z of the mouth's middle
    width: float  # of the mouth, where it is narrowest
    mouth: Array  # rows of (a, b, c): within it, a x + b y + c is negative
    walls: Array  # the same in three dimensions, for the sides and the floor

    @classmethod
    def spanning(cls, points: Array, opens: int) -> Self:
        planes, mouth = ConvexHull(points).equations, ConvexHull(points[:, :2]).equations
        rim = opens * np.max(opens * points[:, 2])
        middle = np.array([*(points[:, :2].min(axis=0) + points[:, :2].max(axis=0)) / 2, rim])
        width = float(np.ptp(points[:, :2] @ mouth[:, :2].T, axis=0).min())
        return cls(opens, middle, width, mouth, planes[opens * planes[:, 2] < _LEVEL])

    def mouth_margin(self, points: Array) -> float:
        """Return the least distance from the points to the mouth's edge, negative if one is outside."""
        return -float((points[:, :2] @ self.mouth[:, :2].T + self.mouth[:, 2]).max())

    def lift(self, points: Array) -> float:
        """Return how far the points must move towards the mouth to clear the floor and sloping sides."""
        facing = -self.opens * self.walls[:, 2]
        walls = self.walls[facing > 0.01]
        return float(((points @ walls[:, :3].T + walls[:, 3]) / facing[facing > 0.01]).max())
