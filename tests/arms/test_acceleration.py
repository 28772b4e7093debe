"""The acceleration limit: the guard refuses what passes it, and the arm slows such a motion down first."""

import numpy as np
import pytest
from pydantic import ValidationError

from paper_arm import HOME, ROBOT, TICK_S, arm_with
from robomem.config import RobotConfig
from robomem.execution.guard import Guard
from robomem.execution.policy.actions import timed
from robomem.execution.trajectory import BRAKE_S, Trajectory, through
from robomem.records import Skill, SkillError
from robomem.robot.kinematics import Kinematics

LIMITS = np.array([15.0, 7.5, 10.0, 12.5, 3.0, 20.0, 1.0])
QUICK = ROBOT.but(speed_fraction=0.8, max_acceleration_rad_s2=tuple(LIMITS))
GUARD = Guard(QUICK, Kinematics(QUICK))
SEEDS = [*range(5), *(pytest.param(seed, marks=pytest.mark.heavy) for seed in range(5, 100))]


def play(trajectory, cancel_s=np.inf):
    """Return the result and the arm, whose track has its rest before and after."""
    arm = arm_with(lambda guarded: guarded.follow(trajectory), QUICK)
    result = arm.run(Skill(kind="pick"), cancelled=lambda: arm.now_s >= cancel_s)
    arm.track = np.pad(arm.track, ((4, 4), (0, 0)), mode="edge")
    return result, arm


def peak_acceleration(track):
    return np.abs(np.diff(track[::2], 2, axis=0)).max(axis=0) / (2 * TICK_S) ** 2


def jerky_chunk(rng):
    path = HOME + np.vstack([np.zeros(7), rng.uniform(-0.04, 0.04, (12, 7)).cumsum(axis=0)])
    return timed(path, rng.choice([15, 20, 50]), GUARD.max_speed)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_swing_is_refused_just_over_its_joints_limit_and_passes_just_under_it(seed):
    rng = np.random.default_rng(seed)
    joint, rate = rng.integers(7), rng.uniform(13, 18)
    times = np.linspace(0, 2 * np.pi / rate, rng.integers(100, 300))

    def swing(share):  # the second derivative of (1 - cos wt) / w² peaks at 1
        offsets = share * LIMITS[joint] * (1 - np.cos(rate * times)) / rate**2
        return Trajectory(times, HOME + np.outer(offsets, np.eye(7)[joint]))

    assert GUARD.violation(swing(0.95), HOME) is None
    assert GUARD.violation(swing(1.05), HOME) == f"panda_joint{joint + 1} would pass its acceleration limit"


def test_a_sudden_start_counts_however_few_its_points():
    ramp = Trajectory(np.array([0.0, 1.0]), np.array([HOME, HOME + 0.2]))
    assert "acceleration limit" in GUARD.violation(ramp, HOME)
    assert GUARD.violation(GUARD.eased(ramp), HOME) is None


def test_a_gentle_move_is_left_as_it_is():
    gentle = through(np.array([HOME, HOME + 0.1]), GUARD.max_speed, at_least_s=1.0)
    assert GUARD.eased(gentle) is gentle


@pytest.mark.parametrize("seed", SEEDS)
def test_a_jerky_chunk_runs_to_its_end_within_the_limit_and_near_its_path(seed):
    chunk = jerky_chunk(np.random.default_rng(seed))
    assert "acceleration limit" in GUARD.violation(chunk, HOME)
    result, arm = play(chunk)
    assert result.error_code == SkillError.NONE
    assert (peak_acceleration(arm.track) < LIMITS * 1.1).all()  # ticks and samples do not line up
    assert GUARD.eased(chunk).positions[-1] == pytest.approx(chunk.positions[-1])
    assert arm.track[-1] == pytest.approx(chunk.positions[-1], abs=1e-3)  # the last sample outlasts a tick
    way = chunk.at(np.linspace(0, chunk.duration_s, 500))
    assert np.abs(arm.track[:, None] - way).max(axis=2).min(axis=1).max() < 0.02


@pytest.mark.parametrize("seed", SEEDS)
def test_a_brake_is_sent_at_any_moment_of_the_hardest_move(seed):
    rng = np.random.default_rng(seed)
    move = through(
        np.array([HOME, HOME + np.eye(7)[rng.choice([0, 2])] * rng.uniform(-0.6, 0.6)]), GUARD.max_speed
    )
    cancel_s = rng.uniform(0.02, move.duration_s - 0.03)
    result, arm = play(move, cancel_s)
    sent_s, brake = arm.segments[-1]
    assert result.error_code == SkillError.CANCELLED
    assert sent_s == pytest.approx(cancel_s, abs=TICK_S) and brake.duration_s <= BRAKE_S
    assert (peak_acceleration(arm.track) < LIMITS + GUARD.max_speed / BRAKE_S).all()


@pytest.mark.parametrize(
    ("value", "words"),
    [(0, "0.1"), (800, "not degrees"), ([5, 5], "2 values for 7 joints"), ([], "0 values")],
)
def test_a_bad_limit_is_refused(value, words):
    with pytest.raises(ValidationError, match=words):
        RobotConfig.model_validate(ROBOT.model_dump() | {"max_acceleration_rad_s2": value})
