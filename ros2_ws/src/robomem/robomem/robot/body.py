"""The space that the robot fills, so that perception does not take it for an object."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from robomem.config import RobotConfig
from robomem.robot.kinematics import Kinematics
from robomem.robot.transforms import Array, transform
from robomem.robot.urdf import LinkShape

_MARGIN_M = 0.006  # for depth noise and calibration error
_JAW_SLICE_M = 0.02


@dataclass(frozen=True, eq=False)
class Posture:
    """The robot at one set of joint positions, as its tool's pose and a box around each of its parts."""

    tool_to_base: Array
    gripper_width_m: float
    boxes_to_base: Array  # boxes, 4, 4
    half_sizes: Array  # boxes, 3

    def contains(self, points: NDArray[np.float32]) -> NDArray[np.bool_]:
        """Which of the points (3, n) lie on the robot."""
        inside = np.zeros(points.shape[1], dtype=bool)
        if not inside.size:
            return inside
        boxes, halves = self.boxes_to_base.astype(np.float32), self.half_sizes.astype(np.float32)
        rotations, centres = boxes[:, :3, :3], boxes[:, :3, 3]
        reach = np.einsum("bij,bj->bi", np.abs(rotations), halves)
        lows, highs = centres - reach, centres + reach
        for box in np.flatnonzero(((lows < points.max(axis=1)) & (highs > points.min(axis=1))).all(axis=1)):
            near = np.flatnonzero((points[2] > float(lows[box, 2])) & ~inside)
            local = rotations[box].T @ (points.take(near, axis=1) - centres[box, :, None])
            inside[near] = (np.abs(local) < halves[box, :, None]).all(axis=0)
        return inside


class Body:
    """The robot's shape as boxes on its links, from which a `Posture` is made for any joint positions."""

    def __init__(self, robot: RobotConfig) -> None:
        self._robot = robot
        self.kinematics = Kinematics(robot)
        urdf = self.kinematics.urdf
        # One box around a hand with its fixed finger would take in what the hand holds.
        hinge = next(joint for joint in urdf.joints if joint.name == robot.gripper.joint)
        jaws = (hinge.parent, hinge.child) if robot.gripper.fixed_finger else ()
        boxes = [(s, box) for s in urdf.shapes() for box in _boxes_around(s, sliced=s.link in jaws)]
        shapes, bounds = [shape for shape, _ in boxes], np.reshape([box for _, box in boxes], (-1, 2, 3))
        self._links = [shape.link for shape in shapes]
        self._boxes_to_links = np.reshape(
            [s.shape_to_link @ transform(c, np.eye(3)) for s, c in zip(shapes, bounds.mean(1), strict=True)],
            (-1, 4, 4),
        )
        self._half_sizes = np.ptp(bounds, axis=1) / 2 + _MARGIN_M

    def posture(self, joints: Mapping[str, float]) -> Posture:
        poses = self.kinematics.link_poses(joints)
        links_to_base = np.array([poses[link] for link in self._links]).reshape(-1, 4, 4)
        return Posture(
            tool_to_base=poses[self.kinematics.tool_link],
            gripper_width_m=self._robot.gripper.width_at(joints[self._robot.gripper.joint]),
            boxes_to_base=links_to_base @ self._boxes_to_links,
            half_sizes=self._half_sizes,
        )


def _boxes_around(shape: LinkShape, *, sliced: bool) -> Iterator[Array]:
    """Yield the lowest and highest corner (2, 3) of one box, or of one for each slice along its length."""
    whole = np.array([shape.vertices.min(axis=0), shape.vertices.max(axis=0)])
    if not sliced:
        yield whole
        return
    corners, axis = shape.vertices[shape.faces], np.ptp(whole, axis=0).argmax()
    lows, highs, (start, end) = corners.min(axis=1), corners.max(axis=1), whole[:, axis]
    for low, high in pairwise(np.linspace(start, end, math.ceil((end - start) / _JAW_SLICE_M) + 1)):
        if (within := (lows[:, axis] <= high) & (highs[:, axis] >= low)).any():
            box = np.array([lows[within].min(axis=0), highs[within].max(axis=0)])
            box[:, axis] = low, high
            yield box
