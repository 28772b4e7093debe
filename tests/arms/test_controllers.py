"""Each way of commanding an arm or a gripper, against test servers. Actions need upstream's control_msgs."""

import math
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from sensor_msgs.msg import JointState

from arm_servers import Leftover
from bench_top import ACTION, BenchTop, gripper_action, real_panda
from paper_arm import move_to
from robomem.errors import RobomemError
from robomem.execution import Trajectory
from robomem.records import Skill, SkillError
from robomem_ros.conversions.records import from_time
from robomem_ros.drivers.arms import targets
from robomem_ros.nodes.base import StackNode
from robomem_ros.packages import require
from stack import until

pytestmark = pytest.mark.graph

NEAR = (0.33, 0.04, 0.5)
TARGETS = {"trajectory_topic": None, "target_topic": "/target_arm"}
ARMS = {"topic": {}, "action": ACTION, "targets": TARGETS}
GRIPPERS = {
    "topic": {},
    "targets": {"trajectory_topic": None, "target_topic": "/target_hand", "driver_scale": 2000.0},
    **{kind: gripper_action(kind) for kind in ("gripper_command", "parallel_gripper_command", "franka")},
}


def grip(width_m):
    return Skill(kind="gripper", width_m=width_m)


@pytest.mark.parametrize("channel", ARMS)
def test_the_arm_goes_where_it_is_sent(ros, channel):
    top = BenchTop(ros, real_panda(approach_speed_m_s=0.15, **ARMS[channel]))
    result = top.run(move_to(*NEAR))
    assert (result.error_code, top.server.refused) == (SkillError.NONE, [])
    assert result.tool_pose.position == pytest.approx(NEAR, abs=0.012)
    for trajectory in top.server.trajectories:
        assert from_time(trajectory.header.stamp) == 0, "the clocks need not agree"
        assert from_time(trajectory.points[-1].time_from_start) <= 0.7e9


def test_a_controller_that_runs_slow_is_waited_for(ros):
    top = BenchTop(ros, real_panda(**ACTION))
    top.server.pace = 0.3
    result = top.run(move_to(*NEAR))
    assert result.error_code == SkillError.NONE
    assert result.tool_pose.position == pytest.approx(NEAR, abs=0.012)


@pytest.mark.parametrize(
    ("mode", "words"), [("refusing", "is its controller active"), ("giving up", "(code -4) path tolerance")]
)
def test_a_controller_that_will_not_follow_says_why(ros, mode, words):
    top = BenchTop(ros, real_panda(approach_speed_m_s=0.02, **ACTION))
    top.server.mode = mode
    result = top.run(move_to(*NEAR))
    assert result.error_code == SkillError.BACK_END_FAILED
    assert words in result.message


@pytest.mark.parametrize("channel", ARMS)
def test_a_stop_brings_the_arm_to_rest_short_of_its_goal(ros, channel):
    top = BenchTop(ros, real_panda(approach_speed_m_s=0.05, **ARMS[channel]))
    with ThreadPoolExecutor() as pool:
        running = pool.submit(top.run, move_to(0.4, 0.4, 0.5))
        until(lambda: abs(top.server.q["panda_joint1"]) > 0.001, "the arm to move")
        top.executor.stop("by hand")
    assert running.result().error_code == SkillError.STOPPED
    assert running.result().tool_pose.position[1] < 0.2

    def at_rest():
        before = top.server.q
        time.sleep(0.3)
        return before is not top.server.q and before == top.server.q

    until(at_rest, "the arm to rest")
    assert top.run(move_to(*NEAR)).tool_pose.position[1] < 0.2


@pytest.mark.parametrize("channel", GRIPPERS)
def test_a_grasp_that_stalls_on_an_object_is_no_failure(ros, channel):
    top = BenchTop(ros, real_panda(GRIPPERS[channel]))
    top.server.object_m = 0.03
    closed, opened = top.run(grip(0.0)), top.run(grip(0.08))
    assert (closed.error_code, opened.error_code) == (SkillError.NONE, SkillError.NONE)
    assert (closed.gripper_width_m, opened.gripper_width_m) == pytest.approx((0.03, 0.08), abs=0.002)


def test_a_gripper_that_gives_up_without_stalling_is_a_failure(ros):
    top = BenchTop(ros, real_panda(GRIPPERS["parallel_gripper_command"]))
    top.server.object_m, top.server.mode = 0.03, "giving up"
    assert top.run(grip(0.0)).error_code == SkillError.BACK_END_FAILED


def test_franka_takes_half_the_width_and_is_reopened_if_it_closes_too_far(ros):
    top = BenchTop(ros, real_panda(GRIPPERS["franka"]))
    result = top.run(grip(0.05))
    assert (result.error_code, result.gripper_width_m) == (SkillError.NONE, pytest.approx(0.05))
    assert top.server.grips == pytest.approx([0.025, 0.025])


def test_a_franka_gripper_that_is_not_homed_is_named(ros):
    top = BenchTop(ros, real_panda(GRIPPERS["franka"]))
    top.server.widest_m = 0.05
    assert "home the gripper" in top.run(grip(0.08)).message


def test_joint_states_by_order_on_two_topics_in_the_driver_s_units(ros):
    gripper = {**GRIPPERS["targets"], "joint_states_topic": "/hand_states"}
    config = real_panda(gripper, joint_states_by_order=True, **TARGETS)
    positions = BenchTop(ros, config).driver.read().positions
    assert [positions[name] for name in config.robot.joints] == list(config.robot.home)
    assert positions["panda_finger_joint1"] == pytest.approx(0.04)


def test_fingers_on_a_merged_topic_do_not_override_the_gripper_s_own(ros):
    top = BenchTop(ros, real_panda({"joint_states_topic": "/hand_states"}))
    top.server.mode = "silent"
    merged = top.server.create_publisher(JointState, "/joint_states", 1)
    state = JointState(
        name=[*top.server.q, "panda_finger_joint1"], position=[0.01, *top.server.robot.home[1:], 0.0]
    )
    until(lambda: merged.publish(state) or top.driver.read().positions["panda_joint1"] == 0.01, "the message")
    assert top.driver.read().positions["panda_finger_joint1"] == pytest.approx(0.04)


@pytest.mark.parametrize(("mode", "words"), [("silent", "no joint states for"), ("frozen", "do not advance")])
def test_stale_joint_states_let_nothing_move(ros, mode, words):
    top = BenchTop(ros, real_panda(stale_after_s=0.5))
    top.server.mode = mode
    until(lambda: words in top.fault(), words)
    assert top.run(move_to(*NEAR)).error_code == SkillError.STALE_DATA
    assert top.server.trajectories == []
    top.server.mode = "sound"
    until(lambda: not top.fault(), "the driver to be back")


@pytest.mark.parametrize(("position", "words"), [(1.0, "two nodes publish it"), (math.nan, "not a number")])
def test_a_second_publisher_lets_nothing_move(ros, position, words):
    top = BenchTop(ros, real_panda())
    ros.spin(Leftover("joint_states", {"panda_joint1": position}))
    until(lambda: words in top.fault(), words)
    result = top.run(Skill(kind="wait"))
    assert (result.error_code, top.server.trajectories) == (SkillError.SAFETY_VIOLATION, [])


def test_targets_do_not_leap_ahead_after_a_stall(ros, monkeypatch):
    sent, clock = [], SimpleNamespace(monotonic=lambda: now_s)
    monkeypatch.setattr(targets, "time", clock)
    node = StackNode("executor", real_panda())
    channel = targets.TargetTopic(node, "/target_arm", ["joint"])
    monkeypatch.setattr(channel._publisher, "publish", lambda target: sent.append(target.position[0]))
    now_s = 100.0
    channel.move(Trajectory(np.array([0.0, 0.7]), np.array([[0.0], [0.7]])), 0)
    for now_s in (100.01, 100.02, 100.6, 100.61):  # noqa: B007
        channel._send()
    node.destroy_node()
    assert sent == pytest.approx([0.01, 0.02])


def test_a_missing_package_is_named_with_its_mend():
    with pytest.raises(
        RobomemError, match=r"robot.x needs no_such_msgs.action: install ros-\$ROS_DISTRO-no-"
    ):
        require("no_such_msgs.action", "robot.x")
