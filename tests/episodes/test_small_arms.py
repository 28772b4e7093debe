"""An arm that cannot point down high over the table, with five joints and one fixed finger."""

import os

import numpy as np
import pytest

from rig import Rig, panda
from robomem.errors import RobomemError
from robomem.records import Skill
from robomem.robot.kinematics import Kinematics
from robomem.robot.transforms import from_pose
from robomem.skills.reachability import can_pick_at
from robomem_ros.doctor.arm import check_description
from robomem_ros.doctor.reach import check_reach
from robomem_sim.area import USUAL_AREA, Area
from small_arm import small_arm, so101

SCENE = """
instruction: Pick up the red block.
objects:
  - {{id: red, shape: block, color: red, position: [0.22, -0.1]}}
  - {{id: tall, shape: box, color: blue, size: [0.04, 0.04, {height_m}], position: [0.2, 0.15]}}
goal: [[held_by, red, arm]]
"""


def beside_a_box(folder, height_m):
    (folder / "scene.yaml").write_text(SCENE.format(height_m=height_m))
    return Rig(folder, folder / "scene.yaml", config=small_arm(folder))


def test_it_leans_to_hover_over_the_scene_and_picks_with_its_fixed_finger_beside_the_block(tmp_path):
    with beside_a_box(tmp_path, 0.08) as rig:
        rig.look(0)
        skill = rig.ground(Skill.pick(rig.id_of("red block"))).skill
        hover, grasp = from_pose(skill.waypoints[0]), from_pose(skill.target.pose)
        assert 0.08 + 0.02 < hover[2, 3] < 0.15
        assert hover[2, 2] > np.cos(np.pi - 0.1)
        block = np.linalg.inv(grasp) @ [*rig.world.bodies()["red"].middle, 1]
        assert block[:2] == pytest.approx((0, -skill.width_m / 2), abs=0.003)
        rig.run()
        rig.assert_success()


@pytest.mark.heavy
def test_it_presses_from_a_low_hover_and_draws_back_from_near_its_base(tmp_path):
    with Rig(tmp_path, "count", config=small_arm(tmp_path)) as rig:
        rig.run()
        rig.assert_success()


def test_it_refuses_to_work_beside_a_thing_that_it_cannot_rise_over(tmp_path):
    with beside_a_box(tmp_path, 0.18) as rig:
        rig.look(0)
        grounding = rig.ground(Skill.pick(rig.id_of("red block")))
    assert grounding.skill is None
    assert "the arm cannot rise the 0.22 m" in grounding.reason


def test_doctor_fails_it_in_the_workspace_of_a_panda(tmp_path):
    robot = small_arm(tmp_path, workspace=panda().robot.workspace).robot
    with pytest.raises(RobomemError, match=r"only \d% of the workspace's floor.*shrink robot.workspace"):
        check_reach(robot)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"gripper": {"fixed_finger": None}}, r"fixed_finger to \+y"),
        ({"gripper": {"fixed_finger": "-y"}}, r"fixed_finger to \+y"),
        (
            {"tool_offset": {"position": (0.1, 0, 0), "orientation": (0.5, 0.5, 0.5, 0.5)}},
            "along the tool's x",
        ),
    ],
)
def test_doctor_finds_fingers_that_open_otherwise_than_the_config_says(tmp_path, changes, words):
    assert "5 joints" in check_description(small_arm(tmp_path).robot)
    with pytest.raises(RobomemError, match=words):
        check_description(small_arm(tmp_path, **changes).robot)


def test_five_joints_point_down_though_the_urdf_has_rounded_angles(tmp_path):
    robot, urdf = small_arm(tmp_path).robot, tmp_path / "small.urdf"
    urdf.write_text(urdf.read_text().replace('xyz="0.06 0 0"', 'xyz="0.06 0 0" rpy="0 0 0.0016"'))
    assert can_pick_at(Kinematics(robot), 0.2, 0.1, 0.0)


def test_a_panda_keeps_the_usual_area():
    assert Area.of(panda().robot) == USUAL_AREA


def test_the_so101_names_the_variable_that_finds_its_urdf(monkeypatch):
    monkeypatch.delenv("SO_ARM100", raising=False)
    with pytest.raises(RobomemError, match="set the environment variable SO_ARM100"):
        check_description(so101().robot)


@pytest.mark.heavy
@pytest.mark.skipif(
    "SO_ARM100" not in os.environ, reason="set SO_ARM100 to a clone of TheRobotStudio/SO-ARM100"
)
def test_an_so101_passes_doctor_and_repairs(tmp_path):
    config = so101()
    assert "5 joints" in check_description(config.robot)
    assert "can pick from" in check_reach(config.robot)
    with Rig(tmp_path, "revise", config=config) as rig:
        rig.run()
        rig.assert_success()
        assert rig.world.score().disturbances_fired == 1
