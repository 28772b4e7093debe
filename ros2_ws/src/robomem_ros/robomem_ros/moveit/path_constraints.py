"""Path constraints for MoveIt. Left alone, its way round an obstacle swings wide and turns the hand over."""

import math

import numpy as np
from geometry_msgs.msg import Pose, Vector3
from moveit_msgs.msg import (
    BoundingVolume,
    Constraints,
    JointConstraint,
    OrientationConstraint,
    PositionConstraint,
)
from scipy.spatial.transform import Rotation
from shape_msgs.msg import SolidPrimitive
from std_msgs.msg import Header

from robomem.config import Box
from robomem.robot.transforms import Array, to_pose, transform
from robomem_ros.conversions.records import to_message
from robomem_ros.moveit.frames import RobotFrames

_SPARE_M = 0.01  # MoveIt checks a path only at intervals
_TILT_RAD = 0.4


def path_constraints(
    workspace: Box, frames: RobotFrames, joint: str, start: Array, end: Array, *, level: bool
) -> Constraints:
    """Return constraints that keep the tool in the workspace and, if `level`, from tilting.

    The start and the end always pass, so that an arm may come back and the guard may say what is wrong with a
    goal.
    """
    link = {"header": Header(frame_id=frames.base), "link_name": frames.link, "weight": 1.0}
    ends = np.array([start[:3, 3], end[:3, 3]])
    low = np.minimum(np.array(workspace.min) + _SPARE_M, ends.min(axis=0) - _SPARE_M)
    high = np.maximum(np.array(workspace.max) - _SPARE_M, ends.max(axis=0) + _SPARE_M)
    box = BoundingVolume(
        primitives=[SolidPrimitive(type=SolidPrimitive.BOX, dimensions=(high - low).tolist())],
        primitive_poses=[to_message(Pose, to_pose(transform((low + high) / 2, np.eye(3))))],
    )
    x, y, z = frames.tool_to_link[:3, 3].tolist()
    inside = PositionConstraint(constraint_region=box, target_point_offset=Vector3(x=x, y=y, z=z), **link)
    # This rules nothing out, but without it OMPL plans in poses, and the arm flips between postures.
    anywhere = JointConstraint(
        joint_name=joint, tolerance_above=2 * math.tau, tolerance_below=2 * math.tau, weight=1.0
    )
    constraints = Constraints(position_constraints=[inside], joint_constraints=[anywhere])
    if level:
        first, last = (pose[:3, :3] @ frames.tool_to_link[:3, :3].T for pose in (start, end))
        within = np.abs(Rotation.from_matrix(first.T @ last).as_rotvec()) + _TILT_RAD
        within[np.abs(first[2]).argmax()] = math.pi  # about the link's upright axis
        constraints.orientation_constraints = [
            OrientationConstraint(
                orientation=frames.link_pose(start).orientation,
                parameterization=OrientationConstraint.ROTATION_VECTOR,
                **{f"absolute_{a}_axis_tolerance": t for a, t in zip("xyz", within.tolist(), strict=True)},
                **link,
            )
        ]
    return constraints
