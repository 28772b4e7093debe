"""Kinematics, checked against MuJoCo's, on arms of five, six and seven joints."""

import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from mujoco_arm import ARMS, MujocoArm
from robomem.robot.kinematics import Kinematics
from robomem.robot.transforms import transform

SMALL = Kinematics(ARMS["so100"])


@pytest.mark.parametrize("name", ARMS)
def test_links_are_where_mujoco_puts_them(name):
    robot, rng = ARMS[name], np.random.default_rng(0)
    kinematics, judge = Kinematics(robot), MujocoArm(robot)
    path = rng.uniform(kinematics.lower, kinematics.upper, (5, len(robot.joints)))
    for q, tool in zip(path, kinematics.tool_pose(path), strict=True):
        joints = dict(zip(robot.joints, q, strict=True)) | {robot.gripper.joint: robot.gripper.open_position}
        judge.put(q, robot.gripper.open_position)
        poses = kinematics.link_poses(joints)
        assert tool == pytest.approx(poses[kinematics.tool_link])
        for link, pose in poses.items():
            if mujoco.mj_name2id(judge.model, mujoco.mjtObj.mjOBJ_BODY, link) >= 0:
                body = judge.data.body(link)
                assert pose == pytest.approx(transform(body.xpos, body.xmat.reshape(3, 3)), abs=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_five_joints_reach_the_position_and_come_as_near_as_they_can_to_the_orientation(seed):
    rng = np.random.default_rng(seed)
    reachable = SMALL.tool_pose(SMALL.home + rng.uniform(-0.4, 0.4, 5))
    assert SMALL.nearest(reachable, SMALL.home).error_rad < 1e-3
    turn = Rotation.from_rotvec(rng.normal(0, 0.3, 3))
    wanted = transform(reachable[:3, 3], turn.as_matrix() @ reachable[:3, :3])
    assert SMALL.solve(wanted, SMALL.home) is None
    q, error_rad = SMALL.nearest(wanted, SMALL.home)
    got = SMALL.tool_pose(q)
    assert got[:3, 3] == pytest.approx(wanted[:3, 3], abs=2e-4)
    assert error_rad == pytest.approx(Rotation.from_matrix(got[:3, :3].T @ wanted[:3, :3]).magnitude())
    assert error_rad < turn.magnitude(), "the posture that the pose was made from is no better"
    assert ((SMALL.lower <= q) & (q <= SMALL.upper)).all()


def test_a_position_out_of_reach_has_no_nearest_solution():
    assert SMALL.nearest(transform((1, 0, 0), np.eye(3)), SMALL.home) is None


def test_five_joints_draw_a_line_unless_the_tool_would_have_to_lean_sideways():
    start = SMALL.tool_pose(SMALL.home)
    end = SMALL.tool_pose(SMALL.home + np.array([0.3, 0.1, -0.1, 0.1, 0.0]))
    tools = SMALL.tool_pose(SMALL.line(SMALL.home, end))[:, :3, 3]
    assert tools == pytest.approx(np.linspace(start[:3, 3], end[:3, 3], len(tools)), abs=2e-4)
    outwards = np.array([*start[:2, 3], 0]) / np.hypot(*start[:2, 3])
    leaning = Rotation.from_rotvec(0.3 * outwards).as_matrix() @ start[:3, :3]
    assert SMALL.line(SMALL.home, transform(start[:3, 3], leaning)) is None


@pytest.mark.parametrize("rise_m", [0.05, 0.2])
def test_a_straight_line_leads_up_from_near_the_wrists_singularity(rise_m):
    kinematics, low = Kinematics(ARMS["panda"]), np.array([0.12, 0.24, -0.03, -2.9, 0.72, 3.13, -0.88])
    start = kinematics.tool_pose(low)
    path = kinematics.line(low, transform((0, 0, rise_m), np.eye(3)) @ start)
    shifts = kinematics.tool_pose(path)[:, :3, 3] - start[:3, 3]
    assert shifts == pytest.approx(np.linspace((0, 0, 0), (0, 0, rise_m), len(path)), abs=1e-3)
    assert np.abs(np.diff(path, axis=0)).max() < 0.4
