"""The executor and the whole stack against upstream's own ros2_control, move_group and MoveItPy."""

import math
import os
import time
from contextlib import ExitStack

import numpy as np
import pytest
from geometry_msgs.msg import Point, Pose
from rclpy.node import Node
from sensor_msgs.msg import JointState
from shape_msgs.msg import SolidPrimitive
from std_msgs.msg import Header

from bench_top import BenchTop
from paper_arm import PaperArm, move_to, reach
from real_programs import PARAMETERS, move_group, moveit_py, real_config, ros2_control
from robomem.records import ENDED, Skill, SkillError
from robomem.robot.kinematics import Kinematics
from robomem_internal_interfaces.srv import Score
from robomem_ros import names
from robomem_ros.client import Client
from robomem_ros.doctor import examine
from robomem_ros.nodes.base import StackNode
from robomem_ros.peers.calls import call
from robomem_sim.scenario import load_scenario
from stack import Command, until
from upstream import environment_with, imported

pytestmark = [pytest.mark.graph, pytest.mark.heavy]

PLANNERS = {"moveit": move_group, "moveit_py": moveit_py}
ASIDE = (0.33, 0.3, 0.5)
SEEDS = os.environ.get("ROBOMEM_TEST_SEEDS", "0").split(",")


def speeds_heard(ros):
    """A list that grows by the fastest arm joint's speed at each joint state."""
    speeds, node = [], Node("listener")

    def note(state):
        speeds.append(
            max(abs(v) for name, v in zip(state.name, state.velocity, strict=True) if "finger" not in name)
        )

    node.create_subscription(JointState, "/joint_states", note, 100)
    ros.spin(node)
    return speeds


@pytest.mark.parametrize("from_desired", [True, False])
def test_doctor_objects_exactly_when_the_arm_judders(ros, tmp_path, monkeypatch, from_desired):
    monkeypatch.setenv("ROS_DOMAIN_ID", str(ros.domain))
    config = real_config(approach_speed_m_s=0.15)
    with ros2_control(ros, tmp_path, config, interpolate_from_desired_state=from_desired):
        verdicts = {finding.subject: finding.ok for finding in examine(config, tmp_path, "/robomem", 20)[1]}
        speeds, top = speeds_heard(ros), BenchTop(ros, config, served=False)
        assert top.run(move_to(*ASIDE)).error_code == SkillError.NONE
    speeds = np.array(speeds)
    # The move has one peak of speed, so whatever lies below this hull is a dip.
    hull = np.minimum(np.maximum.accumulate(speeds), np.maximum.accumulate(speeds[::-1])[::-1])
    dips = (speeds < hull / 2)[hull > speeds.max() / 4].mean()
    assert (dips < 0.1, verdicts["smooth motion"]) == (from_desired, from_desired), f"{dips:.0%} in dips"


@pytest.mark.parametrize(
    ("channel", "gripper"),
    [
        ({}, "parallel_gripper_command"),
        (
            {"trajectory_action": None, "trajectory_topic": "/arm_controller/joint_trajectory"},
            "gripper_command",
        ),
    ],
)
def test_a_cancel_brings_the_arm_to_rest_and_it_goes_on_afterwards(ros, tmp_path, channel, gripper):
    config = real_config(gripper=gripper, approach_speed_m_s=0.1, **channel)
    with ros2_control(ros, tmp_path, config):
        speeds, top = speeds_heard(ros), BenchTop(ros, config, served=False)
        result = top.run(move_to(*ASIDE), cancelled=lambda: max(speeds, default=0) > 0.2)
        assert result.error_code == SkillError.CANCELLED
        heard = len(speeds)
        until(lambda: len(speeds) > heard + 30, "0.6 s")
        assert max(speeds[heard + 10 :]) < 0.01
        assert result.tool_pose.position[1] < ASIDE[1] - 0.1
        assert top.run(move_to(*ASIDE)).tool_pose.position == pytest.approx(ASIDE, abs=0.005)
        result = top.run(Skill(kind="gripper", width_m=0.03))
        assert (result.error_code, result.gripper_width_m) == (
            SkillError.NONE,
            pytest.approx(0.03, abs=0.002),
        )


def add_box(ros, prefix, centre, size):
    """As the user does, to MoveIt's planning scene."""
    messages, service = imported("moveit_msgs.msg"), imported("moveit_msgs.srv").ApplyPlanningScene
    box = messages.CollisionObject(
        header=Header(frame_id="panda_link0"),
        id="wall",
        primitives=[SolidPrimitive(type=SolidPrimitive.BOX, dimensions=size)],
        primitive_poses=[Pose(position=Point(x=centre[0], y=centre[1], z=centre[2]))],
    )
    scene = messages.PlanningScene(is_diff=True)
    scene.robot_state.is_diff, scene.world.collision_objects = True, [box]
    client = ros.spin(Node("user")).create_client(service, f"{prefix}/apply_planning_scene")
    assert call(client, service.Request(scene=scene), 120).success


@pytest.mark.timeout(600)
@pytest.mark.parametrize("kind", PLANNERS)
def test_a_plan_goes_round_a_wall_can_be_cancelled_and_never_ends_in_it(ros, tmp_path, kind):
    config, centre, size = real_config(kind), np.array([0.5, 0.15, 0.15]), np.array([0.3, 0.02, 0.3])
    kinematics, tools, beyond = Kinematics(config.robot), [], (0.45, 0.4, 0.2)

    def note_tool():
        positions = top.driver.read().positions
        tools.append(kinematics.tool_pose(np.array([positions[name] for name in kinematics.names]))[:3, 3])
        return math.dist(tools[0], tools[-1])

    with PLANNERS[kind](ros, tmp_path, config), ros2_control(ros, tmp_path, config):
        add_box(ros, names.move_group(config, kind), centre, size.tolist())
        top = BenchTop(ros, config, served=False)
        assert top.run(move_to(0.5, -0.1, 0.2)).error_code == SkillError.NONE
        refused = top.run(move_to(*centre))
        assert refused.error_code == SkillError.UNREACHABLE
        assert {"moveit": "at the goal, ", "moveit_py": "GOAL_IN_COLLISION"}[kind] in refused.message
        cancelled = top.run(move_to(*beyond), cancelled=lambda: note_tool() > 0.05)
        assert cancelled.error_code == SkillError.CANCELLED, cancelled.message
        assert math.dist(cancelled.tool_pose.position, beyond) > 0.1
        result = top.run(move_to(*beyond), cancelled=lambda: note_tool() < 0)
    assert result.tool_pose.position == pytest.approx(beyond, abs=0.005), result.message
    assert not (np.abs(np.array(tools) - centre) < size / 2 + 0.005).all(axis=1).any()
    assert (np.abs(np.linspace(tools[0], beyond, 100) - centre) < size / 2).all(axis=1).any(), (
        "it is in the way"
    )


def without_accelerations(parameters):
    del parameters["robot_description_planning"]


def with_a_shorter_group(parameters):
    parameters["robot_description_semantic"] = parameters["robot_description_semantic"].replace(
        'tip_link="panda_hand_tcp"', 'tip_link="panda_link6"'
    )


def with_another_tool(parameters):
    for key in ("robot_description", "robot_description_semantic"):
        parameters[key] = parameters[key].replace("panda_hand_tcp", "other_tool")


@pytest.mark.parametrize(
    ("moveit", "change", "words"),
    [
        ({"group": "arm"}, None, "set executor.moveit.group to the arm's group"),
        ({"pipeline": "chomp"}, None, "executor.moveit.pipeline"),
        ({}, without_accelerations, "joint_limits.yaml has accelerations"),
        ({}, with_a_shorter_group, "the group of exactly robot.joints"),
        ({}, with_another_tool, "robot.tool_link"),
    ],
)
def test_a_fault_of_the_set_up_is_named_and_move_group_lives_on(ros, tmp_path, moveit, change, words):
    config = real_config("moveit", moveit=moveit)
    with move_group(ros, tmp_path, config, change) as program:
        from robomem_ros.back_ends.moveit import build

        node = StackNode("executor", config)
        arm = PaperArm(config=config.executor, back_ends={"moveit": lambda guarded: build(node, guarded)})
        ros.spin(node)
        result = arm.run(reach("pick", 0.5, 0.2))
        assert (result.error_code, arm.segments) == (SkillError.BACK_END_FAILED, []), result.message
        assert words in result.message
        assert program.process.poll() is None


def test_moveit_py_names_a_group_that_the_srdf_lacks(ros, tmp_path):
    (file := tmp_path / "moveit.yaml").write_text(PARAMETERS.read_text().replace('"manipulator"', '"arm"'))
    with moveit_py(ros, tmp_path, real_config("moveit_py", moveit={"parameters": str(file)})) as node:
        assert node.wait() == 2
    assert "check executor.moveit.group" in node.output


@pytest.mark.timeout(1500)
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", PLANNERS)
def test_revise(ros, tmp_path, kind, seed):
    environment = environment_with(
        "control_msgs", "moveit.planning" if kind == "moveit_py" else "moveit_msgs"
    )
    config = real_config(kind, moveit={"planning_time_s": 30})  # for a busy machine
    config.save(tmp_path / "arm.yaml")
    scorer = ros.spin(Node("scorer")).create_client(Score, "/robomem/_sim/score")
    with ExitStack() as running:
        running.enter_context(ros2_control(ros, tmp_path, config, seed=int(seed)))
        if kind == "moveit":
            running.enter_context(move_group(ros, tmp_path, config))
        words = ("robomem", "up", "--config", "arm.yaml", "--out", "run", "--composed")
        running.enter_context(Command(tmp_path, ros.domain, *words, environment=environment))
        client = running.enter_context(Client(domain=ros.domain, timeout_s=120))
        until(lambda: client.ready, "the stack")
        client.start(load_scenario("revise", int(seed)).tasks[0].instruction)
        while client.task.status not in (*ENDED, "review", "paused"):
            time.sleep(0.2)
        task, score = client.task, call(scorer, Score.Request(), 30)
    assert (task.status, score.success) == ("succeeded", True), (task.reason, score.faults)
    assert score.disturbances_fired == 1
    print(f"revise, seed {seed}, through {kind}: {score.elapsed_s:.0f} s in the world")
