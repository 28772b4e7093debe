"""Chooses poses of the tool that show the arm to a camera. Nothing here moves it."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from robomem.config import RobotConfig
from robomem.errors import RobomemError
from robomem.records import Frame, Pose
from robomem.robot.kinematics import Kinematics
from robomem.robot.pinhole import pixel_of
from robomem.robot.transforms import to_pose

_POSES, _CHOICE, _DRAWS = 10, 500, 20_000
_SWING_RAD, _SPARE_RAD = 1.0, 0.25  # of each joint: from home, and to its limits
_CLEAR_M = 0.2  # over the table; less for an arm whose home is lower
_RISE_M = 0.2  # above that
_INSET = 0.15  # of the workspace's width, on each side
_TILT_RAD, _TURN_RAD = math.radians(30), math.radians(70)  # from the tool's attitude at home
_LEVER_M = 0.15  # weighs a turn against a shift


def tour(robot: RobotConfig, frame: Frame) -> list[Pose]:
    """Return poses that are far apart, well inside the workspace, and in view if the frame's pose is right.

    They are drawn as joint positions, so an arm with fewer than six joints can take them too.
    """
    kinematics, low, high = Kinematics(robot), np.array(robot.workspace.min), np.array(robot.workspace.max)
    home = kinematics.tool_pose(kinematics.home)
    floor_z, inset = min(low[2] + _CLEAR_M, home[2, 3]), _INSET * (high - low)
    low, high = (
        np.append((low + inset)[:2], floor_z),
        np.minimum(high - inset, (*high[:2], floor_z + _RISE_M)),
    )
    least = np.maximum(kinematics.home - _SWING_RAD, kinematics.lower + _SPARE_RAD)
    most = np.minimum(kinematics.home + _SWING_RAD, kinematics.upper - _SPARE_RAD)
    draws = np.random.default_rng(0).uniform(least, most, (_DRAWS, len(least)))
    poses = kinematics.tool_pose(draws)
    turns = Rotation.from_matrix(poses[:, :3, :3] @ home[:3, :3].T).as_rotvec()
    usable = ((poses[:, :3, 3] > low) & (poses[:, :3, 3] < high)).all(axis=1)
    usable &= (poses[:, :3, 2] @ home[:3, 2] > math.cos(_TILT_RAD)) & (
        np.linalg.norm(turns, axis=1) < _TURN_RAD
    )
    shown = [
        index for index in np.flatnonzero(usable)[:_CHOICE] if pixel_of(frame, poses[index, :3, 3].tolist())
    ]
    if len(shown) < _POSES:
        raise RobomemError(
            f"by its guessed pose, camera '{frame.camera}' sees too little of where the hand may go; "
            "mend the guess, or move the arm yourself and leave --move out"
        )
    places = np.hstack([poses[shown, :3, 3], turns[shown] * _LEVER_M])
    apart, chosen = np.linalg.norm(places[:, None] - places, axis=2), [0]
    while len(chosen) < _POSES:
        chosen.append(int(apart[chosen].min(axis=0).argmax()))
    order = [chosen.pop(0)]
    while chosen:
        order.append(chosen.pop(int(apart[order[-1], chosen].argmin())))
    return [to_pose(poses[shown[index]]) for index in order]
