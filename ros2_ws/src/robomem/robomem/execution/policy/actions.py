"""A policy's actions as joint positions and gripper openings, and their timing on this arm."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from robomem.config.policy import GRIPPER, JOINTS, PolicyMapping
from robomem.execution.fault import SkillFaultError
from robomem.execution.policy.client import ActionStep
from robomem.execution.trajectory import Trajectory
from robomem.records import SkillError
from robomem.robot.transforms import Array

_ACCELERATION_RAD_S2 = 8.0  # out of and into the rest between chunks
_RAMP = 0.02  # of the gripper's travel a step; faster than this, it is still on its way


@dataclass(frozen=True)
class Chunk:
    """The actions of one reply from a policy, as joint positions and gripper openings."""

    path: Array  # steps, joints; radians
    openings: list[float | None]  # after each step, from 0 (closed) to 1; None leaves the gripper as it is


def read_chunk(mapping: PolicyMapping, steps: Sequence[ActionStep], q: Array) -> Chunk:
    """Convert a policy's steps to a chunk that starts from `q`. A part that a step leaves out stays still."""
    rows, openings = [], []
    for step in steps:
        values = _values(mapping, step, len(q))
        if JOINTS in values and mapping.step_rad:
            q = q + values[JOINTS].clip(-1, 1) * mapping.step_rad
        elif JOINTS in values:
            q = values[JOINTS] * mapping.joint_unit_rad
        rows.append(q)
        openings.append(_opening(mapping, float(values[GRIPPER][0])) if GRIPPER in values else None)
    openings = openings[: mapping.steps]
    if not mapping.binary_gripper:  # the arm waits for its fingers, so a ramp is one command, at its end
        following = [*openings[1:], None]
        openings = [
            None if now is not None and then is not None and abs(then - now) > _RAMP else now
            for now, then in zip(openings, following, strict=True)
        ]
    return Chunk(np.array(rows[: mapping.steps]), openings)


def timed(path: Array, rate_hz: float, max_speed: Array) -> Trajectory:
    """Time a path at the policy's rate, and more slowly wherever the arm may not go that fast."""
    moves = np.abs(np.diff(path, axis=0))
    travel = np.concatenate([[0.0], moves.max(axis=1).cumsum()])
    starting = np.diff(np.sqrt(2 * travel / _ACCELERATION_RAD_S2))
    stopping = -np.diff(np.sqrt(2 * (travel[-1] - travel) / _ACCELERATION_RAD_S2))
    durations = np.max([(moves / max_speed).max(axis=1), starting, stopping], axis=0).clip(1 / rate_hz)
    return Trajectory(np.concatenate([[0.0], durations.cumsum()]), path)


def _values(mapping: PolicyMapping, step: ActionStep, joints: int) -> dict[str, Array]:
    values: dict[str, Array] = {}
    for key, layout in mapping.actions.items():
        if (vector := step.get(key)) is None:
            continue
        ends = np.cumsum([joints if item == JOINTS else 1 for item in layout])
        if vector.shape != (size := ends[-1] if layout else 0,):
            raise SkillFaultError(
                SkillError.SAFETY_VIOLATION,
                f"the policy's '{key}' has the shape {vector.shape} a step, but policy.mapping.actions "
                f"expects {size} values",
            )
        if not np.isfinite(vector).all():
            raise SkillFaultError(
                SkillError.SAFETY_VIOLATION, f"the policy's '{key}' has a value that is not a number"
            )
        values.update(zip(layout, np.split(vector, ends[:-1]), strict=False))
    return values


def _opening(mapping: PolicyMapping, value: float) -> float:
    scale = mapping.gripper_action
    opening = (value - scale.closed) / (scale.open - scale.closed)
    return float(opening >= 0.5) if mapping.binary_gripper else min(max(opening, 0.0), 1.0)
