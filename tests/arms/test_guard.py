"""The guard's limits, alone and in front of a back end that breaks them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paper_arm import HOME, ROBOT, PaperArm, arm_with, move_to, reach
from robomem.execution.guard import Guard
from robomem.execution.trajectory import Trajectory, through
from robomem.records import Skill, SkillError
from robomem.robot.kinematics import Kinematics
from robomem.robot.transforms import from_pose, pointing_down

KINEMATICS = Kinematics(ROBOT)
GUARD = Guard(ROBOT, KINEMATICS)


def posture(*position):
    return KINEMATICS.solve(from_pose(pointing_down(position, 0.0)), HOME)


def between(start, end):
    return through(np.array([start, end]), GUARD.max_speed)


def turned(joint, by_rad):
    return HOME + np.eye(7)[joint - 1] * by_rad


def two_points(end, duration_s, start=HOME):
    return Trajectory(np.array([0.0, duration_s]), np.array([start, end]))


BAD = {
    "leave the workspace along y": between(HOME, posture(0.3, 0.56, 0.3)),
    "leave the workspace along z": between(HOME, posture(0.3, 0.0, 0.75)),
    "fingertips would go below the table": between(HOME, posture(0.5, 0.0, 0.002)),
    "joint7 would pass its position limit": between(HOME, turned(7, 2.2)),
    "joint1 would pass its speed limit": two_points(turned(1, 0.1), 0.1),
    "joint7 would pass the step limit": two_points(turned(7, 0.3), 10.0),
    "joint2 would jump at the start": two_points(turned(2, 0.1), 1.0, start=turned(2, 0.1)),
    "not a number": two_points(turned(3, np.nan), 1.0),
    "a value that is not": two_points(HOME, np.inf),
    "times do not rise": two_points(HOME, 0.0),
    "shape (2, 6)": two_points(HOME[:6], 1.0, start=HOME[:6]),
    "shape (7,)": Trajectory(np.arange(7.0), HOME),
}


@pytest.mark.parametrize("reason", BAD)
def test_a_violation_sends_nothing_and_latches(reason):
    arm = arm_with(lambda guarded: guarded.follow(BAD[reason]))
    result = arm.run(Skill(kind="pick"))
    assert result.error_code == SkillError.SAFETY_VIOLATION
    assert reason in result.message
    assert arm.segments == []
    again = arm.run(Skill(kind="wait"))
    assert (again.error_code, again.message) == (SkillError.STOPPED, result.message)


def test_a_grip_that_is_not_a_number_is_a_violation():
    arm = arm_with(lambda guarded: guarded.start_grip(float("nan")))
    assert arm.run(Skill(kind="pick")).error_code == SkillError.SAFETY_VIOLATION
    assert arm.grips == []


def test_a_grip_is_kept_within_the_fingers_travel():
    arm = PaperArm()
    arm.run(Skill(kind="gripper", width_m=0.5))
    assert arm.grips == [ROBOT.gripper.open_position]


def test_the_way_counts_and_not_only_its_ends():
    left, right = posture(0.5, 0.45, 0.3), posture(0.5, -0.45, 0.3)
    narrow = ROBOT.but(workspace=ROBOT.workspace.but(max=(0.55, 0.5, 0.7)))
    assert GUARD.violation(between(left, right), left) is None
    assert "along x" in Guard(narrow, KINEMATICS).violation(between(left, right), left)


def test_an_arm_outside_may_come_back_but_go_no_further():
    outside = posture(0.3, 0.55, 0.3)
    assert GUARD.violation(between(outside, HOME), outside) is None
    assert "along y" in GUARD.violation(between(outside, posture(0.3, 0.6, 0.3)), outside)


def test_a_skill_whose_last_leg_breaks_a_limit_does_not_begin():
    arm = PaperArm()
    result = arm.run(reach("pick", 0.5, 0.0, z=-0.03))
    assert result.error_code == SkillError.SAFETY_VIOLATION
    assert (arm.segments, arm.grips) == ([], [])


def test_out_of_reach_is_no_violation():
    arm = PaperArm()
    assert arm.run(move_to(2.0, 0.0, 0.3)).error_code == SkillError.UNREACHABLE
    assert arm.run(Skill(kind="wait")).error_code == SkillError.NONE


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.floats(-1.5, 1.5), min_size=7, max_size=7))
def test_what_passes_keeps_the_tool_in_bounds_all_the_way(offsets):
    trajectory = between(HOME, HOME + offsets)
    tools = np.array([KINEMATICS.tool_pose(q)[:3, 3] for q in trajectory.positions[::4]])
    beyond_m = np.maximum(ROBOT.workspace.min - tools, tools - ROBOT.workspace.max).max()
    if GUARD.violation(trajectory, HOME) is None:
        assert beyond_m < 0.002  # the guard samples the path
