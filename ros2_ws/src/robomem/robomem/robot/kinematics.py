"""Forward and inverse kinematics of one arm.

Pinocchio would do this, but ROS 2 Jazzy is built for numpy 1.26, and every wheel of Pinocchio after 2.7
(and so of coal, and of placo since then) needs numpy 2. Look again when ROS moves to numpy 2.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from robomem.config import RobotConfig
from robomem.errors import RobomemError
from robomem.files import suggest
from robomem.robot.description import tool_link_of
from robomem.robot.transforms import Array, transform
from robomem.robot.urdf import Joint, Urdf

_TOLERANCE = 2e-4  # metres and radians
_MAX_ITERATIONS = 80
_MAX_STEP_RAD, _STALLED_RAD = 0.3, 1e-5
_DAMPING = 1e-4
_TURN_WEIGHT_M = 0.03  # the shift that a radian is worth, where the position comes first
_LIMIT_MARGIN_RAD = 0.02
_LINE_STEP_M, _LINE_STEP_RAD = 0.02, 0.1
_LINE_JUMP_RAD = 0.4  # of a joint in one step: the line passes a singularity
_FINER = 4  # times as many steps, for a line that passes near one
_SKEW_RAD = 0.005  # that five joints cannot make up for, as in a URDF that has 1.57 for a right angle
_LINE_TILT_RAD = 0.05  # by which an arm of under six joints may miss the orientation


class Solution(NamedTuple):
    q: Array
    error_rad: float  # between the tool's orientation and the one asked for


class _Tree:
    """Forward kinematics for a list of joints, parents first.

    Each joint's transform is a sum of constant matrices (Rodrigues' formula).
    """

    def __init__(self, joints: Sequence[Joint]) -> None:
        self._joints = joints
        self._slides = np.array([[[joint.kind == "prismatic"]] for joint in joints])
        twists = np.zeros((len(joints), 4, 4))
        for twist, joint in zip(twists, joints, strict=True):
            if joint.kind == "prismatic":
                twist[:3, 3] = joint.axis
            elif joint.kind != "fixed":
                twist[:3, :3] = np.cross(np.eye(3), joint.axis)
        self._origins = np.array([joint.origin for joint in joints])
        self._first, self._second = self._origins @ twists, self._origins @ twists @ twists

    def poses(self, positions: Array) -> dict[str, Array]:
        """Return each link's pose in the root's frame. `positions` has one value a joint, or rows of them."""
        q = positions[..., None, None]
        moves = (
            self._origins
            + np.where(self._slides, q, np.sin(q)) * self._first
            + (1 - np.cos(q)) * self._second
        )
        poses = {self._joints[0].parent: np.zeros((*positions.shape[:-1], 4, 4)) + np.eye(4)}
        for joint, move in zip(self._joints, moves.swapaxes(0, -3), strict=True):
            poses[joint.child] = poses[joint.parent] @ move
        return poses


class Kinematics:
    def __init__(self, robot: RobotConfig) -> None:
        self.urdf = Urdf(robot)
        self.names = robot.joints
        self.home = np.array(robot.home)
        joints = {joint.name: joint for joint in self.urdf.joints if joint.kind != "fixed"}
        links = {joint.child: joint for joint in self.urdf.joints}
        for name in (*robot.joints, robot.gripper.joint):
            if name not in joints:
                raise RobomemError(f"the URDF has no moving joint '{name}'; {suggest(name, joints)}")
        self.tool_link = tool_link_of(robot)
        if self.tool_link not in links:
            raise RobomemError(f"no joint moves '{robot.tool_link}'; tool_link must be on the hand")
        chain = [links[self.tool_link]]
        while chain[0].parent in links:
            chain.insert(0, links[chain[0].parent])
        self._arm = [joints[name] for name in robot.joints]
        if astray := set(self._arm) - set(chain):
            raise RobomemError(f"joint '{astray.pop().name}' does not move {robot.tool_link}; leave it out")
        for joint in chain:
            if joint.kind != "fixed" and joint not in self._arm:
                raise RobomemError(
                    f"joint '{joint.name}' also moves {robot.tool_link}; "
                    "add it to joints, or make it fixed in the URDF"
                )
        self._tree, self._chain = _Tree(self.urdf.joints), _Tree(chain)
        self._arm_to_chain = np.array([[joint is each for each in chain] for joint in self._arm], dtype=float)
        self._axes = np.array([joint.axis for joint in self._arm])
        self._slides = np.array([[joint.kind == "prismatic"] for joint in self._arm])
        self.lower = np.array([joint.lower for joint in self._arm])
        self.upper = np.array([joint.upper for joint in self._arm])
        self.max_speed = np.array([joint.max_speed for joint in self._arm])
        self._bounds = (self.lower + _LIMIT_MARGIN_RAD, self.upper - _LIMIT_MARGIN_RAD)

    def link_poses(self, positions: Mapping[str, float]) -> dict[str, Array]:
        """Return every link's pose in the base frame. A joint that is not given is at zero."""
        return self._tree.poses(np.array([joint.position_in(positions) for joint in self.urdf.joints]))

    def chain_poses(self, q: Array) -> dict[str, Array]:
        """Return the poses of the links from the base to the tool, for one posture or for rows of them."""
        return self._chain.poses(q @ self._arm_to_chain)

    def tool_pose(self, q: Array) -> Array:
        return self.chain_poses(q)[self.tool_link]

    def joint_and_tool_poses(self, q: Array) -> Array:
        """Return the poses (joints + 1, 4, 4) of the joints and the tool, for `q` or each of its rows."""
        poses = self.chain_poses(q)
        return np.stack([*(poses[joint.child] for joint in self._arm), poses[self.tool_link]], axis=-3)

    def line(self, q: Array, tool_to_base: Array) -> Array | None:
        """Return joint positions at even steps of a straight, evenly turning move, or None if it has none.

        Near a singularity the joints swing quickly, so the steps are shorter there.
        """
        paths = (self._line(q, tool_to_base, parts) for parts in (1, _FINER))
        return next((path for path in paths if path is not None), None)

    def _line(self, q: Array, tool_to_base: Array, parts: int) -> Array | None:
        start = self.tool_pose(q)
        shift = tool_to_base[:3, 3] - start[:3, 3]
        turn = Rotation.from_matrix(tool_to_base[:3, :3] @ start[:3, :3].T).as_rotvec()
        steps = math.ceil(max(math.hypot(*shift) / _LINE_STEP_M, math.hypot(*turn) / _LINE_STEP_RAD)) or 1
        steps, path = steps * parts, [q]
        for step in range(1, steps + 1):
            rotation = Rotation.from_rotvec(turn * (step / steps)).as_matrix() @ start[:3, :3]
            reached = self._on_line(transform(start[:3, 3] + shift * (step / steps), rotation), path[-1])
            if reached is None or np.abs(reached - path[-1]).max() > _LINE_JUMP_RAD:
                return None
            path.append(reached)
        return np.array(path)

    def solve(self, tool_to_base: Array, seed: Array) -> Array | None:
        """Return joint positions near `seed` that put the tool at the pose, or None if it is out of reach."""
        q, reached = self._descend(tool_to_base, seed)
        if not reached and len(self.names) < 6 and self._is_within(tool_to_base, q, math.inf):
            q, _ = self._descend(tool_to_base, q, _TURN_WEIGHT_M)
            reached = self._is_within(tool_to_base, q, _TOLERANCE)
        return q if reached else None

    def nearest(self, tool_to_base: Array, seed: Array) -> Solution | None:
        """Reach the position exactly, and the orientation as nearly as the joints and their limits allow.

        Return None if the position is out of reach.
        """
        from scipy.optimize import Bounds, minimize  # slow to import, and most nodes do without it

        def turn_cost(q: Array) -> tuple[float, Array]:
            error, jacobian = self._linearize(tool_to_base, q)
            return float(error[3:] @ error[3:]) / 2, -error[3:] @ jacobian[3:]

        q, reached = self._descend(tool_to_base, seed, _TURN_WEIGHT_M)
        if not reached:
            q = minimize(  # type: ignore[call-overload]  # the stubs allow only scalar constraints
                turn_cost,
                q,
                jac=True,
                method="SLSQP",
                bounds=Bounds(*self._bounds),
                constraints={
                    "type": "eq",
                    "fun": lambda q: self.tool_pose(q)[:3, 3] - tool_to_base[:3, 3],
                    "jac": lambda q: self._linearize(tool_to_base, q)[1][:3],
                },
                options={"maxiter": 30},
            ).x
        error, _ = self._linearize(tool_to_base, q)
        return Solution(q, math.hypot(*error[3:])) if np.abs(error[:3]).max() < _TOLERANCE else None

    def _on_line(self, tool_to_base: Array, seed: Array) -> Array | None:
        if len(self.names) >= 6:
            return self.solve(tool_to_base, seed)
        solution = self.nearest(tool_to_base, seed)
        return solution.q if solution and solution.error_rad <= _LINE_TILT_RAD else None

    def _is_within(self, tool_to_base: Array, q: Array, shift_m: float) -> bool:
        error = np.abs(self._linearize(tool_to_base, q)[0])
        return bool(error[:3].max() < shift_m and error[3:].max() < _SKEW_RAD)

    def _descend(self, tool_to_base: Array, q: Array, turn_weight_m: float = 1.0) -> tuple[Array, bool]:
        """Approach the pose by damped least squares. Return where that ends, and whether it is there."""
        weights = np.repeat([1.0, turn_weight_m], 3)
        for _ in range(_MAX_ITERATIONS):
            error, jacobian = self._linearize(tool_to_base, q)
            if np.abs(error).max() < _TOLERANCE:
                return q, True
            error, jacobian = weights * error, weights[:, None] * jacobian
            step = jacobian.T @ np.linalg.solve(jacobian @ jacobian.T + _DAMPING * np.eye(6), error)
            step *= min(1.0, _MAX_STEP_RAD / max(np.abs(step).max(), 1e-9))
            before, q = q, np.clip(q + step, *self._bounds)
            if np.abs(q - before).max() < _STALLED_RAD:
                break
        return q, False

    def _linearize(self, tool_to_base: Array, q: Array) -> tuple[Array, Array]:
        """Return the shift and turn that the tool still has to make, and its Jacobian."""
        poses = self.joint_and_tool_poses(q)
        joints, tool = poses[:-1], poses[-1]
        turn = Rotation.from_matrix(tool_to_base[:3, :3] @ tool[:3, :3].T).as_rotvec()
        axes = np.einsum("jab,jb->ja", joints[:, :3, :3], self._axes)
        shifts = np.where(self._slides, axes, np.cross(axes, tool[:3, 3] - joints[:, :3, 3]))
        jacobian = np.hstack([shifts, axes * ~self._slides]).T
        return np.concatenate([tool_to_base[:3, 3] - tool[:3, 3], turn]), jacobian
