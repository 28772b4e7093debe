"""Paths from a motion planner such as MoveIt. It only plans: the guard checks, and the executor moves."""

import math
from collections.abc import Callable
from typing import Protocol

import numpy as np
from scipy.interpolate import PchipInterpolator

from robomem.config import RobotConfig
from robomem.execution.arm import GuardedArm
from robomem.execution.fault import SkillFaultError
from robomem.execution.obstacles import Obstacles, all_obstacles, obstacles_beside
from robomem.execution.trajectory import SAMPLE_S, Trajectory, hold, samples, through
from robomem.records import MemoryState, SkillError
from robomem.robot.transforms import Array

_TRIES = 3  # a sampling planner finds another path each time
_OFF_LINE_M = 0.01
_ARRIVED_M = 0.005
_LINE_PIECES = 40
_SPEED_PROBES, _SPEED_SPARE = 1000, 1.02
_LONGEST_S = 300


class MotionPlanner(Protocol):
    """A collision-aware planner.

    Each method raises `SkillFaultError`, with UNREACHABLE if there is no path.
    """

    def show(self, obstacles: Obstacles) -> None: ...

    def plan_to_joints(self, q: Array, goal: Array) -> Trajectory: ...

    def plan_to_pose(self, q: Array, tool_to_base: Array) -> Trajectory: ...

    def plan_line(self, q: Array, tool_to_base: Array) -> Trajectory: ...


class PlannedPaths:
    def __init__(
        self,
        robot: RobotConfig,
        arm: GuardedArm,
        planner: MotionPlanner,
        memory: Callable[[], MemoryState | None],
    ) -> None:
        self._robot, self._arm, self._planner, self._memory = robot, arm, planner, memory
        self._kinematics = arm.kinematics

    def to_pose(self, q: Array, tool_to_base: Array) -> Trajectory:
        """Plan to a pose, trying first the posture nearest to home.

        To a bare pose a planner may take any way.
        """
        plans = [lambda: self._planner.plan_to_pose(q, tool_to_base)] * _TRIES
        if (goal := self._kinematics.solve(tool_to_base, self._kinematics.home)) is not None:
            plans[0] = lambda: self._planner.plan_to_joints(q, goal)
        return self._first_safe(q, plans)

    def to_joints(self, q: Array, goal: Array) -> Trajectory:
        return self._first_safe(q, [lambda: self._planner.plan_to_joints(q, goal)] * _TRIES)

    def straight(self, q: Array, tool_to_base: Array, *, touching: bool = True) -> Trajectory:
        start, end = self._kinematics.tool_pose(q)[:3, 3], tool_to_base[:3, 3]
        workspace, state = self._robot.workspace, self._memory()
        if touching:
            self._planner.show(obstacles_beside(workspace, state, start, end))
        else:
            self._planner.show(all_obstacles(workspace, state, self._tool_now()))
        path = _evenly_spaced(self._planner.plan_line(q, tool_to_base).positions)
        # MoveIt lets the arm flip to another posture in mid-line, and smooths the leap over.
        tools = np.array([self._kinematics.tool_pose(point)[:3, 3] for point in path])
        along = ((tools - start) @ (end - start) / max(math.dist(start, end) ** 2, 1e-12)).clip(0, 1)
        off_m = np.linalg.norm(tools - start - np.outer(along, end - start), axis=1).max()
        if off_m > _OFF_LINE_M or math.dist(tools[-1], end) > _ARRIVED_M:
            raise SkillFaultError(
                SkillError.UNREACHABLE, "the planner's line is not straight, or does not end at the target"
            )
        return through(path, self._arm.max_speed, math.dist(start, end) / self._robot.approach_speed_m_s)

    def _first_safe(self, q: Array, plans: list[Callable[[], Trajectory]]) -> Trajectory:
        """Return the first plan that passes the guard. If none does, return one for the guard to refuse."""
        self._planner.show(all_obstacles(self._robot.workspace, self._memory(), self._tool_now()))
        found, refusals = None, []
        for plan in plans:
            try:
                planned = plan()
            except SkillFaultError as fault:
                if fault.code != SkillError.UNREACHABLE:
                    raise
                refusals.append(fault)
                continue
            found = self._arm.guard.eased(smoothed(planned, self._arm.max_speed))
            if not self._arm.guard.violation(found, q):
                break
        if found is None:
            raise refusals[0]  # a goal in joints has the most exact reason
        return found

    def _tool_now(self) -> Array:
        return self._kinematics.tool_pose(self._arm.q)[:3, 3]


def smoothed(planned: Trajectory, max_speed: Array) -> Trajectory:
    """Resample a planner's path finely, with no overshoot between its points, and slow it to the limit."""
    if len(planned.times_s) == 1:
        return hold(planned.positions[0], SAMPLE_S)
    curve = PchipInterpolator(planned.times_s, planned.positions)
    peak = np.abs(curve.derivative()(np.linspace(0.0, planned.duration_s, _SPEED_PROBES))).max(axis=0)
    stretch = max(float((peak / max_speed).max()) * _SPEED_SPARE, 1.0)
    if planned.duration_s * stretch > _LONGEST_S:
        raise SkillFaultError(SkillError.UNREACHABLE, f"the planner's path takes over {_LONGEST_S} s")
    times = samples(planned.duration_s * stretch)
    return Trajectory(times, curve(times / stretch))


def _evenly_spaced(path: Array) -> Array:
    travel = np.concatenate([[0.0], np.abs(np.diff(path, axis=0)).max(axis=1).cumsum()])
    return Trajectory(travel, path).at(np.linspace(0.0, travel[-1], _LINE_PIECES + 1))
