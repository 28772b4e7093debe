"""The guard's self-collision check, judged by MuJoCo's."""

from functools import cache

import numpy as np
import pytest

from mujoco_arm import ARMS, MujocoArm
from paper_arm import arm_with
from robomem.config.robot import Attachment, Box
from robomem.errors import RobomemError
from robomem.execution.guard import Guard
from robomem.execution.trajectory import hold, through
from robomem.records import Skill, SkillError
from robomem.robot.description import resolve
from robomem.robot.kinematics import Kinematics

ANYWHERE = Box(min=(-2, -2, -2), max=(2, 2, 2))  # so that no other limit answers first
PANDA = ARMS["panda"].but(workspace=ANYWHERE)
FOLDED = np.array([0.0, 0.2, 0.0, -3.0, 0.0, 1.75, 0.785])
judge_of = cache(MujocoArm)


@cache
def guard_of(robot):
    return Guard(robot, Kinematics(robot))


def refusal(robot, *path):
    guard = guard_of(robot)
    return guard.violation(guard.eased(through(np.array(path), guard.max_speed)), path[0])


def least_gap_m(judge, robot, start, end):
    way = np.linspace(start, end, int(np.abs(end - start).max() / 0.02) + 2)
    fingers = (robot.gripper.closed_position, robot.gripper.open_position)
    return min(judge.gap_m(q, finger, within_m=0.012) for q in way for finger in fingers)


@cache
def touching(depth_m):
    """A posture on the way to FOLDED in which the hand is this deep in the arm."""
    judge, way = judge_of(PANDA), np.linspace(PANDA.home, FOLDED, 1000)
    return next(q for q in way if judge.gap_m(q, 0.04, within_m=0.005) < -depth_m)


@pytest.mark.parametrize("moves", [6, pytest.param(300, marks=pytest.mark.heavy)])
@pytest.mark.parametrize("name", ARMS)
def test_a_move_is_refused_if_it_collides_and_passes_if_it_keeps_clear(name, moves):
    robot, rng = ARMS[name].but(workspace=ANYWHERE), np.random.default_rng(0)
    judge, kinematics = judge_of(robot), guard_of(robot).kinematics
    lower, upper = kinematics.lower.clip(-np.pi), kinematics.upper.clip(max=np.pi)

    def posture(*, colliding):
        while True:
            q = rng.uniform(lower, upper)
            gap_m = least_gap_m(judge, robot, q, q)
            if gap_m < 0 if colliding else gap_m > 0.01:
                return q

    refused = passed = 0
    for number in range(moves):
        start, end = posture(colliding=False), posture(colliding=number % 3 == 0)
        gap_m, reason = least_gap_m(judge, robot, start, end), refusal(robot, start, end)
        if gap_m < 0:
            assert "would collide with" in str(reason), (start, end)
            refused += 1
        elif gap_m > 0.01:
            assert reason is None, (start, end)
            passed += 1
    assert min(refused, passed) >= moves // 6


def test_a_collision_between_two_clear_ends_is_refused_and_nothing_is_sent():
    arm = arm_with(lambda arm: arm.follow(through(np.array([arm.q, FOLDED, arm.q]), arm.max_speed)), PANDA)
    result = arm.run(Skill(kind="pick"))
    assert (result.error_code, arm.segments) == (SkillError.SAFETY_VIOLATION, [])
    assert "would collide with panda_link" in result.message


@pytest.mark.parametrize("depth_m", [-0.003, 0.002, 0.01])
def test_an_arm_that_touches_itself_may_hold_and_back_out_but_go_no_deeper(depth_m):
    q, home = touching(depth_m), np.array(PANDA.home)
    assert guard_of(PANDA).violation(hold(q, 0.2), q) is None
    assert refusal(PANDA, q, home) is None
    assert "would collide" in refusal(PANDA, q, touching(depth_m + 0.002))
    assert "would collide" in refusal(PANDA, q, home, q), "once out, it stays out"


def test_an_attachment_counts_unless_its_links_may_touch():
    rod = Attachment(link="panda_hand", box=Box(min=(0.0, -0.01, 0.0), max=(0.4, 0.01, 0.02)))
    home = np.array(PANDA.home)
    backwards = home - np.eye(7)[6] * np.pi
    assert refusal(PANDA, home, backwards) is None
    assert "panda_hand would collide" in refusal(PANDA.but(attachments=(rod,)), home, backwards)
    pairs = tuple(("panda_hand", f"panda_link{number}") for number in range(5))
    assert refusal(PANDA.but(attachments=(rod,), allowed_collisions=pairs), home, backwards) is None


def test_an_allowed_collision_with_an_unknown_link_names_the_nearest():
    with pytest.raises(RobomemError, match=r"'panda_hnd'.*panda_hand"):
        guard_of(PANDA.but(allowed_collisions=(("panda_hnd", "panda_link1"),)))


@pytest.mark.parametrize(
    "lacking", [("collision", "ignored"), ("/collision/", "/gone/"), ("box size", "box s")]
)
def test_an_arm_without_meshes_moves_with_a_warning(lacking, tmp_path, caplog):
    (urdf := tmp_path / "bare.urdf").write_text(resolve(PANDA.urdf).read_text().replace(*lacking))
    assert refusal(PANDA.but(urdf=str(urdf)), np.array(PANDA.home), FOLDED) is None
    assert "cannot check self-collision" in caplog.text
