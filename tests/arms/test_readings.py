"""Joint readings that are wrong, conflicting or late move nothing, and no command skips the guard."""

import itertools

import numpy as np
import pytest

from paper_arm import HOME, ROBOT, TICK_S, PaperArm, move_to
from robomem.config import ExecutorConfig
from robomem.execution import JointReading, SkillFaultError
from robomem.execution.checked_driver import CheckedDriver
from robomem.execution.guard import Guard
from robomem.execution.joint_monitor import JointMonitor
from robomem.execution.trajectory import Trajectory, hold
from robomem.records import SECOND_NS, Skill, SkillError
from robomem.robot.kinematics import Kinematics

KINEMATICS = Kinematics(ROBOT)
GUARD = Guard(ROBOT, KINEMATICS)
SHAKE = Trajectory(np.arange(9) * 0.025, HOME + np.arange(9)[:, None] % 2 * 0.01)
FAR = move_to(0.6, 0.3, 0.2)
JOINT, FINGER = ROBOT.joints[0], ROBOT.gripper.joint
DEFAULTS = dict(zip(ROBOT.joints, [0, 0, 0, -1.5708, 0, 0, 0], strict=True))
LIES = {
    "jumped": lambda _: DEFAULTS,
    "by turns": lambda true: {JOINT: true[JOINT] + 0.09},
    "not a number": lambda _: {JOINT: np.nan},
    "far past its limits": lambda true: {name: np.degrees(true[name]) for name in ROBOT.joints},
    f"{FINGER} reads": lambda _: {FINGER: 0.0},
}


class MisreadArm(PaperArm):
    """`misread` changes its readings. `leap_rad` is the furthest that a command began from the true arm."""

    leap_rad = 0.0

    def misread(self, reading):
        return reading

    def read(self):
        return self.misread(super().read())

    def move(self, segment, start_ns):
        self.leap_rad = max(self.leap_rad, np.abs(segment.positions[0] - self.q).max())
        super().move(segment, start_ns)

    def lie_in_one_of_five(self, lie, after_s):
        def misread(reading):
            lies = self.now_s > after_s and round(self.now_s / TICK_S) % 5 == 0
            return JointReading(
                reading.stamp_ns, reading.positions | (lie(reading.positions) if lies else {})
            )

        self.misread = misread

    def freeze_readings(self):
        frozen = self.read()
        self.misread = lambda _: frozen


@pytest.mark.parametrize("words", LIES)
def test_a_wrong_reading_brakes_the_arm_where_it_really_is(words):
    arm = MisreadArm()
    arm.lie_in_one_of_five(LIES[words], after_s=4.0)
    result = arm.run(FAR)
    assert result.error_code == SkillError.SAFETY_VIOLATION
    assert words in result.message
    sent_s, brake = arm.segments[-1]
    assert sent_s < 4.15
    assert brake.duration_s <= 0.2 + 1e-9
    assert arm.leap_rad < 0.01
    assert arm.run(Skill(kind="wait")).error_code == SkillError.STOPPED


@pytest.mark.parametrize("skill", [Skill(kind="wait"), Skill(kind="gripper"), FAR], ids=lambda s: s.kind)
@pytest.mark.parametrize("dry_run", [False, True])
def test_nothing_starts_from_a_wrong_reading(skill, dry_run):
    arm = MisreadArm(config=ExecutorConfig(dry_run=dry_run))
    arm.run(Skill(kind="wait"))
    arm.segments.clear()
    arm.misread = lambda reading: JointReading(reading.stamp_ns + 1, reading.positions | DEFAULTS)
    assert arm.run(skill).error_code == SkillError.SAFETY_VIOLATION
    assert (arm.segments, arm.grips) == ([], [])


def test_the_arm_goes_on_once_the_readings_are_sound_and_it_is_released():
    arm = MisreadArm()
    arm.lie_in_one_of_five(LIES["jumped"], after_s=1.0)
    arm.run(FAR)
    del arm.misread
    for _ in range(110):
        arm.wait()
    arm.executor.release()
    assert arm.run(FAR).error_code == SkillError.NONE


def test_a_stop_in_a_gap_of_the_readings_does_not_pull_the_arm_back():
    arm = MisreadArm()
    arm.at(4.0, arm.freeze_readings)
    assert arm.run(FAR, cancelled=lambda: arm.now_s > 4.4).error_code == SkillError.CANCELLED
    assert arm.leap_rad < 0.01
    assert np.array_equal(arm.track[-1], arm.segments[-1][1].positions[-1]), "it has come to rest"
    assert arm.run(Skill(kind="wait"), cancelled=lambda: arm.now_s > 5.5).error_code == SkillError.CANCELLED
    assert arm.leap_rad < 0.01


def test_a_stop_in_a_gap_brakes_with_the_next_reading():
    arm = MisreadArm()
    arm.at(4.0, lambda: (arm.freeze_readings(), arm.at(4.3, lambda: delattr(arm, "misread"))))
    arm.run(FAR, cancelled=lambda: arm.now_s > 4.2)
    sent_s, brake = arm.segments[-1]
    assert (sent_s, brake.duration_s) == pytest.approx((4.3, 0.2), abs=0.03)
    assert arm.leap_rad < 0.01


def test_a_crash_in_mid_motion_brakes():
    arm = PaperArm()
    arm.at(4.0, lambda: 1 / 0)
    assert arm.run(FAR).error_code == SkillError.BACK_END_FAILED
    assert arm.segments[-1][1].duration_s <= 0.2 + 1e-9


@pytest.mark.parametrize(
    ("words", "command"),
    [
        ("would jump", lambda driver: driver.move(hold(HOME + 0.5, 0.2), 0)),
        ("not a number", lambda driver: driver.move(hold(HOME * np.nan, 0.2), 0)),
        ("speed limit", lambda d: d.move(Trajectory(np.array([0, 0.1]), np.array([HOME, HOME + 0.2])), 0)),
        ("acceleration limit", lambda driver: driver.move(SHAKE, 0)),
        ("leave its travel", lambda driver: driver.grip(0.05, 0.2)),
        ("leave its travel", lambda driver: driver.grip(np.nan, 0.2)),
    ],
)
def test_each_command_is_checked_at_the_driver(words, command):
    arm = PaperArm()
    with pytest.raises(SkillFaultError, match=words):
        command(CheckedDriver(ROBOT, GUARD, arm, stepped=False, clock=lambda: 0.0))
    assert (arm.segments, arm.grips) == ([], [])


def fault_of(readings, *, stepped=False, joint=JOINT):
    """Each reading is its arrival, its stamp and its position."""
    now_s = 0.0
    monitor = JointMonitor(ROBOT, KINEMATICS, stepped=stepped, clock=lambda: now_s)
    for now_s, stamp_s, position in readings:  # noqa: B007
        monitor.add(round(stamp_s * SECOND_NS), {joint: position})
    return monitor.fault


@pytest.mark.parametrize(
    ("other_stamp_s", "stepped"),
    [(0, False), (5.01, False), (9000, False), (0, True), (5, True), (9000, True)],
)
def test_a_second_publisher_is_found_whatever_its_clock(other_stamp_s, stepped):
    assert fault_of([(0, 5, 0.0), (0.01, other_stamp_s, 0.06), (0.02, 5.02, 0.0)], stepped=stepped)


@pytest.mark.parametrize(
    "readings",
    [
        [(0, 5, 0.0), (0.1, 5.1, 0.21), (0.2, 5.2, 0.42)],
        [(0, 5, 0.0), (0.001, 5.5, 1.0), (0.002, 5.6, 1.2)],
        [(0, 5000, 0.0), (0.05, 1400, 0.1), (0.1, 1400.05, 0.2)],
        [(0, 5, 0.0), (0.001, 5.001, 0.01), (0.002, 5.002, 0.0)],
        [(0, 5, 0.0), (0.1, 5.1, 0.1), (0.2, 5.2, 0.0)],
        [(0, 5, 0.0), (3, 8, 2.0)],
        [(0, 5, 2.95)],
    ],
    ids=["top speed", "late", "clock set back", "noise", "a turn", "driver restarted", "just past a limit"],
)
def test_what_a_real_arm_does_is_no_fault(readings):
    assert fault_of(readings) == ""


def test_only_a_stepped_world_may_reset_its_arm():
    reset = [(0, 5, 0.0), (0.1, 5.1, 0.2), (0.2, 5.2, -1.5), (0.3, 5.3, 0.3), (0.4, 5.4, 1.0)]
    assert fault_of(reset, stepped=True) == ""
    assert "jumped" in fault_of(reset)


def test_a_stepped_world_s_arm_may_play_a_demonstration_while_it_is_held():
    arm, postures = PaperArm(stepped=True), itertools.cycle([HOME + 0.6, HOME - 0.6, HOME])
    arm.each_tick = lambda: setattr(arm, "q", next(postures))
    assert [arm.run(Skill(kind="wait", duration_s=0.4)).error_code for _ in range(3)] == [SkillError.NONE] * 3
    arm.each_tick = lambda: None
    assert arm.run(Skill(kind="retract")).error_code == SkillError.NONE


def test_fingers_may_report_only_once_they_have_stopped():
    assert fault_of([(0, 5, 0.04), (0.01, 5.01, 0.0), (0.4, 5.4, 0.04)], joint=FINGER) == ""
