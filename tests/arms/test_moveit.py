"""The MoveIt back end against a test server for move_group. It needs upstream's moveit_msgs."""

import numpy as np
import pytest
from rclpy.task import Future

from bench_top import real_panda
from move_group_server import MoveGroupServer
from paper_arm import HOME, ROBOT, TICK_S, PaperArm, move_to, reach
from rig import Rig, panda
from robomem.config import ExecutorConfig
from robomem.execution import Executor
from robomem.execution.planned import PlannedPaths
from robomem.execution.scripted import ScriptedBackEnd
from robomem.records import Pose, Skill, SkillError
from robomem.robot.kinematics import Kinematics
from robomem_ros.launching import graph
from robomem_ros.nodes.base import StackNode
from stack import until
from upstream import imported

pytestmark = pytest.mark.graph

MOVEIT = ExecutorConfig(kind="moveit")
PICK = reach("pick", 0.5, 0.2)


def back_ends(ros, config, memory=lambda: None):
    """The test server, and what builds a back end that asks it."""
    imported("moveit_msgs.msg")
    from robomem_ros.moveit.move_group import MoveGroupClient

    server, node = ros.spin(MoveGroupServer(config.robot)), StackNode("executor", config)

    def build(arm):
        client = MoveGroupClient(node, "", arm.raise_if_interrupted)
        ros.spin(node)
        until(lambda: not client.missing(), "move_group")
        return ScriptedBackEnd(config.robot, arm, PlannedPaths(config.robot, arm, client, memory))

    return server, {"moveit": build}


def planned_arm(ros, robot=ROBOT, executor=MOVEIT):
    server, builders = back_ends(ros, real_panda().but(robot=robot, executor=executor))
    return server, PaperArm(robot, config=executor, back_ends=builders)


def planned_rig(ros, folder, scenario):
    class PlannedRig(Rig):
        def make_executor(self):
            self.server, builders = back_ends(ros, self.config.but(simulation=None), self.state)
            options = {"stepped": True, "clock": lambda: 0.0, "config": MOVEIT, "back_ends": builders}
            return Executor(self.config.robot, self.driver, **options)

    return PlannedRig(folder, scenario, config=panda(executor=MOVEIT))


@pytest.mark.heavy
def test_a_drawer_is_slid_with_tilted_poses_and_shown_as_its_parts(ros, tmp_path):
    with planned_rig(ros, tmp_path, "drawer") as rig:
        rig.run("Open the drawer and close it again.")
        done = [event.action_type for event in rig.history("skill_completed")]
        assert done == ["open", "close", "close"]  # the scenario reopens it once
        assert rig.world.bodies()["drawer"].out_m < 0.005
    assert len(rig.server.scenes[0][0]["robomem"].primitives) == 1 + 3 + 4  # the table, the things, the parts


def test_a_whole_task_with_the_scene_kept_up_to_date(ros, tmp_path):
    with planned_rig(ros, tmp_path, "revise") as rig:
        rig.run()
        rig.assert_success()
        things = len([entity for entity in rig.state().entities if min(entity.size) > 0])
    world, attached = rig.server.scenes[0]
    assert (len(world["robomem"].primitives), attached) == (1 + things, {})
    carrying = [(world, attached) for world, attached in rig.server.scenes if attached]
    assert carrying
    for world, attached in carrying:
        assert len(world["robomem"].primitives) <= things
        assert attached["robomem_held"].link_name == "panda_hand_tcp"
        assert "panda_leftfinger" in attached["robomem_held"].touch_links
    ways = [goal.path_constraints for goal in rig.server.goals]
    assert all(way.position_constraints and way.joint_constraints for way in ways)
    assert {len(way.orientation_constraints) for way in ways} == {0, 1}, "level only while it carries"
    assert (list(rig.server.world), rig.server.attached) == (["robomem"], {})


def test_a_plan_that_is_too_fast_is_slowed(ros):
    server, arm = planned_arm(ros)
    server.duration_s = 0.2
    assert arm.run(PICK).error_code == SkillError.NONE
    limit = Kinematics(ROBOT).max_speed * ROBOT.speed_fraction
    assert (np.abs(np.diff(arm.track, axis=0)) / TICK_S < limit * 1.01).all()
    assert len(server.lines) == 2, "down and up again"


def test_a_pose_goal_is_for_the_link_that_moveit_knows(ros):
    server, arm = planned_arm(
        ros, ROBOT.but(tool_link="panda_hand", tool_offset=Pose(position=(0.0, 0.0, 0.1034)))
    )
    server.refuses_joint_goals = True
    result = arm.run(PICK)
    assert result.tool_pose.position == pytest.approx((0.5, 0.2, 0.2), abs=0.002)
    [pose] = server.goals[-1].goal_constraints[0].position_constraints[0].constraint_region.primitive_poses
    assert pose.position.z == pytest.approx(0.3034)


def swerve(path):
    return path + np.outer(np.sin(np.linspace(0, np.pi, len(path))), [0, 1.6, 0, 0, 0, 0, 0])


@pytest.mark.parametrize(
    ("setting", "skill", "code", "words"),
    [
        ({"fraction": 0.6}, PICK, SkillError.UNREACHABLE, "only 60%"),
        (
            {"touches": lambda q: not np.allclose(q, HOME)},
            PICK,
            SkillError.UNREACHABLE,
            "at the goal, 'wall' touches",
        ),
        ({"touches": lambda q: True}, PICK, SkillError.UNREACHABLE, "at the start, 'wall' touches"),
        ({"has_accelerations": False}, PICK, SkillError.BACK_END_FAILED, "joint_limits.yaml"),
        ({"links": {"panda_link0"}}, move_to(0.5, 0.2, 0.2), SkillError.BACK_END_FAILED, "robot.tool_link"),
        ({"code": 0}, PICK, SkillError.UNREACHABLE, "no way"),
        ({"duration_s": 0.0}, PICK, SkillError.BACK_END_FAILED, "AddTimeOptimalParameterization"),
        ({"duration_s": 1e6}, PICK, SkillError.UNREACHABLE, "takes over"),
        ({"bend": lambda path: path * np.nan}, PICK, SkillError.SAFETY_VIOLATION, "not a number"),
        ({"bend": swerve}, move_to(0.5, 0.2, 0.2), SkillError.SAFETY_VIOLATION, "would"),
        (
            {"bend": lambda path: path + (len(path) != 11) * 0.05},
            PICK,
            SkillError.UNREACHABLE,
            "not straight",
        ),
    ],
)
def test_a_bad_answer_moves_nothing(ros, setting, skill, code, words):
    server, arm = planned_arm(ros)
    vars(server).update(setting)
    result = arm.run(skill)
    assert (result.error_code, arm.segments) == (code, [])
    assert words in result.message


def test_a_wrong_group_is_named_with_its_mend(ros):
    _, arm = planned_arm(ros, executor=MOVEIT.but(moveit=MOVEIT.moveit.but(group="arm")))
    assert "set executor.moveit.group" in arm.run(PICK).message


def test_a_cancel_does_not_wait_for_the_planner_and_its_late_plan_is_dropped(ros):
    server, arm = planned_arm(ros)
    server.thinking = thinking = Future(executor=server.executor)
    assert arm.run(PICK, cancelled=lambda: bool(server.goals)).error_code == SkillError.CANCELLED
    server.thinking = None
    server.executor.create_task(thinking.set_result, None)
    result = arm.run(reach("press", 0.5, -0.2))
    assert result.tool_pose.position == pytest.approx((0.5, -0.2, 0.2), abs=0.002)
    assert max(q[0] for q in arm.track) <= HOME[0] + 1e-6


def test_a_cancel_stops_a_planned_motion(ros):
    _, arm = planned_arm(ros)
    assert arm.run(PICK, cancelled=lambda: arm.now_s > 1).error_code == SkillError.CANCELLED
    assert arm.segments[-1][1].duration_s <= 0.2 + 1e-9
    assert arm.now_s < 1.3


def test_a_skill_may_have_a_back_end_of_its_own(ros):
    server, arm = planned_arm(ros, executor=MOVEIT.but(skills={"pick": "direct"}))
    assert (arm.run(PICK).error_code, server.goals) == (SkillError.NONE, [])
    assert (arm.run(Skill(kind="retract")).error_code, len(server.goals)) == (SkillError.NONE, 1)


def test_moveit_py_has_a_process_of_its_own_even_when_all_else_is_composed(tmp_path):
    config = panda(executor=ExecutorConfig(kind="moveit_py", moveit={"parameters": "moveit.yaml"}))
    processes = {
        process.name: process.arguments for process in graph.describe(config, tmp_path, composed=True)
    }
    assert processes["moveit_py"][:2] == ("moveit_py", "--config")
    assert "moveit_py" not in processes["stack"]
