"""Checks that the arm can work in its workspace, and that the config has its fingers the right way round."""

from itertools import product

import numpy as np

from robomem.config import RobotConfig
from robomem.errors import RobomemError
from robomem.robot.body import Body
from robomem.robot.kinematics import Kinematics
from robomem.skills.reachability import can_pick_at

_SPOTS_A_SIDE = 8
_LEAST_SHARE = 1 / 3  # an arm reaches a ring, which leaves out much of any box around it
_MOVED_M = 0.002


def check_reach(robot: RobotConfig) -> str | None:
    """Check that the arm can pick from enough of the workspace's floor."""
    try:
        kinematics = Kinematics(robot)
    except RobomemError:  # the URDF's own check says what is wrong with it
        return None
    low, high = robot.workspace.min, robot.workspace.max
    axes = (np.linspace(low[axis], high[axis], 2 * _SPOTS_A_SIDE + 1)[1::2].tolist() for axis in (0, 1))
    spots = np.array([(x, y) for x, y in product(*axes) if can_pick_at(kinematics, x, y, low[2])])
    if not len(spots):
        raise RobomemError(
            "the arm can pick from nowhere on the floor of robot.workspace; "
            "move that nearer to the arm, and check that the tool's z points out of the hand"
        )
    share, (x, y) = len(spots) / _SPOTS_A_SIDE**2, np.transpose([spots.min(axis=0), spots.max(axis=0)])
    where = f"{share:.0%} of the workspace's floor, within x {x[0]:.2f} to {x[1]:.2f} m"
    where += f" and y {y[0]:.2f} to {y[1]:.2f} m"
    if share < _LEAST_SHARE:
        raise RobomemError(f"the arm can pick from only {where}; shrink robot.workspace to about that")
    return f"the arm can pick from {where}"


def check_fingers(robot: RobotConfig, body: Body) -> None:
    """Raise if the fingers' collision shapes open otherwise than the config says."""
    gripper, joints = robot.gripper, body.kinematics.urdf.joints
    postures = (body.posture({gripper.joint: at}) for at in (gripper.closed_position, gripper.open_position))
    shut, opened = ((np.linalg.inv(each.tool_to_base) @ each.boxes_to_base)[:, :2, 3] for each in postures)
    along_x, along_y = (opened - shut).T
    if robot.fixed_tool or np.abs(opened - shut).max(initial=0.0) < _MOVED_M:
        return
    if np.abs(along_x).max() > np.abs(along_y).max():
        raise RobomemError(
            "the fingers open along the tool's x; turn it by 90° about z with robot.tool_offset"
        )
    moving = {joint.name for joint in joints if joint.kind != "fixed" and not joint.mimics}
    if moving - {*robot.joints, gripper.joint}:  # one of those may be the other finger's
        return
    fixed = "-y" if along_y.min() > -_MOVED_M else "+y" if along_y.max() < _MOVED_M else None
    if fixed != gripper.fixed_finger:
        raise RobomemError(
            f"only one finger moves; set robot.gripper.fixed_finger to {fixed}"
            if fixed
            else "both fingers move; leave robot.gripper.fixed_finger out"
        )
