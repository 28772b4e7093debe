"""Everything that holds the arm, and the dry run."""

import numpy as np
import pytest

from paper_arm import HOME, ROBOT, TICK_S, PaperArm, attempt, move_to, reach
from robomem.config import ExecutorConfig
from robomem.execution import SkillFaultError
from robomem.execution.latch import Latch
from robomem.records import Skill, SkillError
from robomem.robot.kinematics import Kinematics

FAR = move_to(0.6, 0.3, 0.2)  # takes ten seconds
LIMIT = Kinematics(ROBOT).max_speed * ROBOT.speed_fraction


def peak_speed(arm):
    """As a share of the limit."""
    return (np.abs(np.diff(arm.track, axis=0)) / TICK_S / LIMIT).max()


def assert_braked(arm, by_s):
    sent_s, last = arm.segments[-1]
    assert sent_s <= by_s + 2 * TICK_S
    assert last.duration_s <= 0.2 + 1e-9
    assert np.abs(arm.track[-1] - HOME).max() > 0.01, "it was under way"
    assert np.allclose(arm.q, last.positions[-1], atol=1e-3), "the result is measured at rest"
    assert peak_speed(arm) < 1.05


def test_a_move_arrives_within_the_speed_limit():
    arm = PaperArm()
    result = arm.run(FAR)
    assert result.error_code == SkillError.NONE
    assert result.tool_pose.position == pytest.approx((0.6, 0.3, 0.2), abs=0.002)
    assert peak_speed(arm) < 1.01


def test_whenever_the_executor_dies_the_arm_has_only_a_short_way_left_and_ends_at_rest():
    arm = PaperArm()
    arm.run(reach("pick", 0.6, 0.3))
    for _, segment in arm.segments:
        assert segment.duration_s <= 0.7 + 1e-9
        last_speed = np.abs(segment.positions[-1] - segment.positions[-2]) / np.diff(segment.times_s)[-1]
        assert (last_speed < 0.1 * LIMIT).all()


def test_a_stop_brakes_and_holds_until_it_is_released():
    arm = PaperArm()
    arm.at(4.0, lambda: arm.executor.stop("by hand"))
    result = arm.run(FAR)
    assert (result.error_code, result.message) == (SkillError.STOPPED, "by hand")
    assert_braked(arm, 4.0)
    sent = len(arm.segments)
    for skill in (FAR, Skill(kind="retract"), Skill(kind="gripper")):
        assert arm.run(skill).error_code == SkillError.STOPPED
    assert (len(arm.segments), arm.grips) == (sent, [])
    arm.executor.release()
    assert arm.run(FAR).error_code == SkillError.NONE


@pytest.mark.parametrize("stopped", [False, True])
def test_after_a_stall_a_waiting_stop_is_heard_before_the_arm_goes_on(stopped):
    def stall():
        for _ in range(50):
            arm.wait()
        if stopped:
            arm.at(5.1, lambda: arm.executor.stop("by hand"))

    arm = PaperArm()
    arm.at(4.0, stall)
    assert arm.run(FAR).error_code == (SkillError.STOPPED if stopped else SkillError.NONE)
    assert (arm.segments[-1][0] < 4.1) == stopped
    assert peak_speed(arm) < 1.05


def test_a_stop_outlasts_a_restart_but_a_shutdown_is_no_stop(tmp_path):
    def restarted():
        return PaperArm(latch=Latch(tmp_path / "stopped.txt"))

    restarted().executor.stop("shut down", lasting=False)
    assert restarted().run(Skill(kind="wait")).error_code == SkillError.NONE
    restarted().executor.stop("by hand")
    assert restarted().run(FAR).message == "by hand"
    restarted().executor.release()
    assert restarted().run(Skill(kind="wait")).error_code == SkillError.NONE


def test_a_stop_holds_though_its_file_cannot_be_written(tmp_path):
    arm = PaperArm(latch=Latch(tmp_path / "gone" / "stopped.txt"))
    arm.executor.stop("by hand")
    assert arm.run(FAR).error_code == SkillError.STOPPED


def test_a_cancel_brakes_and_does_not_latch():
    arm = PaperArm()
    assert arm.run(FAR, cancelled=lambda: arm.now_s >= 4).error_code == SkillError.CANCELLED
    assert_braked(arm, 4.0)
    assert arm.run(FAR).error_code == SkillError.NONE


@pytest.mark.parametrize(
    ("lost", "code"), [("supervisor_alive", SkillError.PEER_LOST), ("cameras_alive", SkillError.STALE_DATA)]
)
def test_silence_holds_the_arm_until_it_ends(lost, code):
    arm = PaperArm()
    arm.at(2.0, lambda: setattr(arm, lost, False))
    assert arm.run(FAR).error_code == code
    assert_braked(arm, 2.0 + ROBOT.stale_after_s)
    setattr(arm, lost, True)
    arm.wait()
    assert arm.run(FAR).error_code == SkillError.NONE


def test_a_newer_supervisor_ends_the_older_one_s_skill():
    arm = PaperArm()
    arm.at(4.0, lambda: arm.executor.hear(2))
    assert arm.run(FAR, epoch=1).error_code == SkillError.OLD_EPOCH
    assert_braked(arm, 4.0)
    assert arm.run(FAR, epoch=1).error_code == SkillError.OLD_EPOCH


def test_a_clock_that_jumps_back_brakes():
    arm = PaperArm()
    arm.at(4.0, lambda: setattr(arm, "stamp_offset_s", 500.0))
    assert "jumped back" in arm.run(FAR).message
    assert_braked(arm, 4.0)


def test_a_clock_that_jumps_ahead_makes_no_leap():
    arm = PaperArm()
    arm.at(4.0, lambda: setattr(arm, "stamp_offset_s", 1003.0))
    assert arm.run(FAR).error_code == SkillError.NONE
    assert peak_speed(arm) < 1.05


def test_a_controller_that_gives_up_ends_the_skill():
    def give_up():
        raise SkillFaultError(SkillError.BACK_END_FAILED, "gave up")

    arm = PaperArm()
    arm.at(4.0, give_up)
    assert arm.run(FAR).error_code == SkillError.BACK_END_FAILED
    assert_braked(arm, 4.0)


def test_a_controller_that_is_slowed_is_waited_for():
    quick, slow = PaperArm(), PaperArm()
    slow.pace = 0.2
    assert [arm.run(reach("place", 0.6, 0.3)).error_code for arm in (quick, slow)] == [SkillError.NONE] * 2
    assert slow.now_s > quick.now_s
    assert np.abs(np.diff(slow.track, axis=0)).max() < 0.1


def test_an_arm_that_does_not_follow_is_stopped():
    arm = PaperArm()
    arm.at(4.0, lambda: setattr(arm, "pace", 0.0))
    result = arm.run(FAR)
    assert result.error_code == SkillError.SAFETY_VIOLATION
    assert "does not follow" in result.message
    assert np.array_equal(arm.segments[-1][1].positions[-1], arm.q), "it no longer pushes"


def test_an_arm_that_is_pushed_off_its_path_is_stopped():
    def push():
        arm.pace, arm.each_tick = 0.0, lambda: setattr(arm, "q", arm.q + 0.04)

    arm = PaperArm()
    arm.at(4.0, push)
    assert "off its path" in arm.run(FAR).message
    assert arm.segments[-1][0] < 4.3


def test_fingers_that_do_not_open_do_not_go_down():
    arm = PaperArm()
    arm.finger, arm.grip = 0.0, lambda *_: None
    result = arm.run(reach("pick", 0.5, 0.0))
    assert result.error_code == SkillError.NOT_REACHED
    assert result.tool_pose.position[2] == pytest.approx(0.2, abs=0.002)


def test_an_attempt_runs_once():
    arm, press = PaperArm(), attempt(reach("press", 0.5, 0.0))
    first = arm.executor.run(press, 1)
    sent = len(arm.segments)
    assert (arm.executor.run(press, 1), len(arm.segments)) == (first, sent)


def test_a_dry_run_checks_every_limit_and_sends_nothing():
    arm = PaperArm(config=ExecutorConfig(dry_run=True))
    assert arm.run(Skill(kind="wait", duration_s=0.4)).error_code == SkillError.NONE
    assert arm.run(reach("pick", 0.5, 0.1)).error_code == SkillError.DRY_RUN
    assert arm.run(reach("pick", 0.5, 0.1, z=-0.03)).error_code == SkillError.SAFETY_VIOLATION
    assert (arm.segments, arm.grips) == ([], [])
