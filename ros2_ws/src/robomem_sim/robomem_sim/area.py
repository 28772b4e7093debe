"""The part of the table on which a scenario is played, and the size of its things, to suit the arm."""

import math
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from robomem.config import RobotConfig
from robomem.errors import RobomemError
from robomem.robot.kinematics import Kinematics
from robomem.skills.reachability import can_pick_at
from robomem_sim.things import Point

Span = tuple[float, float]

# What scenarios are designed for.
_X, _Y = (0.25, 0.75), (-0.4, 0.4)
_OPEN_WIDTH_M = 0.08
_RETRACTED_Z_M = 0.30

_CAMERA_FROM_MIDDLE = (0.5, 0.0, 0.85)
_UNDER_HOME_M = 0.01
_REACH_STEP_M = 0.01


@dataclass(frozen=True)
class Area:
    """The part of the table that a scenario uses. The defaults suit an arm of a Panda's size."""

    x: Span = _X  # the front camera shows all of this
    y: Span = _Y
    given_x: Span = (0.20, 0.78)  # where a file may put a thing
    axis: tuple[float, float] = (0.0, 0.0)  # that the arm turns about
    reach_m: Span = (0.25, 0.82)  # from the axis
    spare_reach_m: float = 0.06  # that a seed leaves unused
    inset: float = 0.0  # the share of a thing's half width that must be in reach as well
    retracted_z_m: float = _RETRACTED_Z_M  # a tool above this has drawn back
    scale: float = 1.0  # of the built-in shapes

    @classmethod
    def of(cls, robot: RobotConfig) -> "Area":
        """Return the usual area if the workspace holds it, or else what fits in there and is in reach."""
        low, high = robot.workspace.min, robot.workspace.max
        x, y = _fitted(_X, low[0], high[0]), _fitted(_Y, low[1], high[1])
        scale = min(robot.gripper.open_width_m / _OPEN_WIDTH_M, 1.0)
        if (x, y) == (_X, _Y):
            return cls(scale=scale)
        kinematics = Kinematics(robot)
        first_joint, *_, tool = kinematics.joint_and_tool_poses(kinematics.home)
        axis_x, axis_y = first_joint[:2, 3].tolist()
        distances_m = np.arange(_REACH_STEP_M, math.hypot(x[1], max(map(abs, y))), _REACH_STEP_M).tolist()
        runs = groupby(distances_m, lambda m: can_pick_at(kinematics, axis_x + m, axis_y, low[2]))
        reached_m = next((list(run) for in_reach, run in runs if in_reach), [])
        if not reached_m:
            raise RobomemError("the arm cannot point down at the table ahead of it; run `robomem doctor`")
        return cls(
            x=x,
            y=y,
            given_x=x,
            axis=(axis_x, axis_y),
            reach_m=(round(reached_m[0], 3), round(reached_m[-1], 3)),
            spare_reach_m=_REACH_STEP_M / 2,
            inset=0.6,
            retracted_z_m=min(_RETRACTED_Z_M, float(tool[2, 3]) - _UNDER_HOME_M),
            scale=scale,
        )

    @property
    def middle(self) -> Point:
        return sum(self.x) / 2, sum(self.y) / 2, 0.0

    @property
    def camera_position(self) -> Point:
        """The position of the front camera, before any variation."""
        x, y, z = np.add(self.middle, _CAMERA_FROM_MIDDLE).tolist()
        return x, y, z

    def spans(self, x: Span, y: Span) -> tuple[Span, Span]:
        """Return the part of this area that corresponds to a part of the usual one."""
        return _mapped(x, _X, self.x), _mapped(y, _Y, self.y)

    def reaches(self, x: float, y: float) -> bool:
        return self.reach_m[0] <= math.dist((x, y), self.axis) <= self.reach_m[1]

    def reaches_easily(self, x: float, y: float, half_width_m: float) -> bool:
        """Whether a seed may put a thing of this size there."""
        inset_m, distance_m = self.inset * half_width_m, math.dist((x, y), self.axis)
        return self.reach_m[0] + inset_m <= distance_m <= self.reach_m[1] - self.spare_reach_m - inset_m


USUAL_AREA = Area()


def _fitted(span: Span, low: float, high: float) -> Span:
    """Return the span, shifted and then cut to lie between the bounds."""
    shift = max(low - span[0], 0.0) - max(span[1] - high, 0.0)
    return (low, high) if high - low < span[1] - span[0] else (span[0] + shift, span[1] + shift)


def _mapped(span: Span, source: Span, target: Span) -> Span:
    stretch = (target[1] - target[0]) / (source[1] - source[0])
    shift = target[0] - source[0] * stretch
    return span[0] * stretch + shift, span[1] * stretch + shift
