"""Forward and inverse kinematics of one arm."""

import math
from collections.abc import Mapping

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
_MAX_STEP_RAD = 0.3
_DAMPING = 1e-4
_LIMIT_MARGIN_RAD = 0.02
_LINE_STEP_M, _LINE_STEP_RAD = 0.02, 0.1
_LINE_JUMP_RAD = 0.4  # of a joint in one step: the line passes a singularity


class _Motion:
    """A joint's transform as a sum of constant matrices (Rodrigues), which is quick to evaluate."""

    def __init__(self, joint: Joint) -> None:
        self.joint = joint
        twist = np.zeros((4, 4))
        if joint.kind == "prismatic":
            twist[:3, 3] = joint.axis
        else:
            twist[:3, :3] = np.cross(np.eye(3), joint.axis)
        self._first = joint.origin @ twist
        self._second = self._first @ twist

    def at(self, position: float) -> Array:
        if self.joint.kind == "fixed":
            return self.joint.origin
        if self.joint.kind == "prismatic":
            return self.joint.origin + position * self._first
        return self.joint.origin + math.sin(position) * self._first + (1 - math.cos(position)) * self._second


class Kinematics:
    def __init__(self, robot: RobotConfig) -> None:
        self.urdf = Urdf(robot)
        self.names = robot.joints
        self.home = np.array(robot.home)
        self._motions = [_Motion(joint) for joint in self.urdf.joints]
        joints = {joint.name: joint for joint in self.urdf.joints if joint.kind != "fixed"}
        links = {motion.joint.child: motion for motion in self._motions}
        for name in (*robot.joints, robot.gripper.joint):
            if name not in joints:
                raise RobomemError(f"the URDF has no moving joint '{name}'; {suggest(name, joints)}")
        self.tool_link = tool_link_of(robot)
        if self.tool_link not in links:
            raise RobomemError(f"no joint moves '{robot.tool_link}'; tool_link must be on the hand")
        self._chain = [links[self.tool_link]]
        while (parent := self._chain[0].joint.parent) in links:
            self._chain.insert(0, links[parent])
        self._arm = [joints[name] for name in robot.joints]
        if astray := set(self._arm) - {motion.joint for motion in self._chain}:
            raise RobomemError(f"joint '{astray.pop().name}' does not move {robot.tool_link}; leave it out")
        for joint in (motion.joint for motion in self._chain):
            if joint.kind != "fixed" and joint not in self._arm:
                raise RobomemError(
                    f"joint '{joint.name}' also moves {robot.tool_link}; "
                    "add it to joints, or make it fixed in the URDF"
                )
        self.lower = np.array([joint.lower for joint in self._arm])
        self.upper = np.array([joint.upper for joint in self._arm])
        self.max_speed = np.array([joint.max_speed for joint in self._arm])

    def link_poses(self, positions: Mapping[str, float]) -> dict[str, Array]:
        """Every link in the base frame. A joint that is not given is at zero."""
        return self._walk(self._motions, positions)

    def tool_pose(self, q: Array) -> Array:
        return self._chain_poses(q)[self.tool_link]

    def joint_and_tool_poses(self, q: Array) -> list[Array]:
        poses = self._chain_poses(q)
        return [*(poses[joint.child] for joint in self._arm), poses[self.tool_link]]

    def line(self, q: Array, tool_to_base: Array) -> Array | None:
        """Joint positions at even steps of a straight, evenly turning move; None if there is no such way."""
        start = self.tool_pose(q)
        shift = tool_to_base[:3, 3] - start[:3, 3]
        turn = Rotation.from_matrix(tool_to_base[:3, :3] @ start[:3, :3].T).as_rotvec()
        steps = math.ceil(max(math.hypot(*shift) / _LINE_STEP_M, math.hypot(*turn) / _LINE_STEP_RAD)) or 1
        path = [q]
        for step in range(1, steps + 1):
            rotation = Rotation.from_rotvec(turn * (step / steps)).as_matrix() @ start[:3, :3]
            reached = self.solve(transform(start[:3, 3] + shift * (step / steps), rotation), path[-1])
            if reached is None or np.abs(reached - path[-1]).max() > _LINE_JUMP_RAD:
                return None
            path.append(reached)
        return np.array(path)

    def solve(self, tool_to_base: Array, seed: Array) -> Array | None:
        """Joint positions near `seed` that reach the pose, by damped least squares; None if out of reach."""
        q = seed
        for _ in range(_MAX_ITERATIONS):
            poses = self._chain_poses(q)
            tool = poses[self.tool_link]
            turn = Rotation.from_matrix(tool_to_base[:3, :3] @ tool[:3, :3].T).as_rotvec()
            error = np.concatenate([tool_to_base[:3, 3] - tool[:3, 3], turn])
            if np.abs(error).max() < _TOLERANCE:
                return q
            jacobian = self._jacobian(poses, tool[:3, 3])
            step = jacobian.T @ np.linalg.solve(jacobian @ jacobian.T + _DAMPING * np.eye(6), error)
            step *= min(1.0, _MAX_STEP_RAD / max(np.abs(step).max(), 1e-9))
            q = np.clip(q + step, self.lower + _LIMIT_MARGIN_RAD, self.upper - _LIMIT_MARGIN_RAD)
        return None

    def _jacobian(self, poses: Mapping[str, Array], tool_position: Array) -> Array:
        axes = np.array([poses[joint.child][:3, :3] @ joint.axis for joint in self._arm])
        origins = np.array([poses[joint.child][:3, 3] for joint in self._arm])
        slides = np.array([[joint.kind == "prismatic"] for joint in self._arm])
        return np.hstack([np.where(slides, axes, np.cross(axes, tool_position - origins)), axes * ~slides]).T

    def _chain_poses(self, q: Array) -> dict[str, Array]:
        return self._walk(self._chain, dict(zip(self.names, q.tolist(), strict=True)))

    def _walk(self, motions: list[_Motion], positions: Mapping[str, float]) -> dict[str, Array]:
        poses = {self.urdf.root_link: np.eye(4)}
        for motion in motions:
            joint = motion.joint
            position = positions.get(joint.name, 0.0)
            if joint.mimics and joint.name not in positions:
                leader, multiplier, offset = joint.mimics
                position = positions.get(leader, 0.0) * multiplier + offset
            poses[joint.child] = poses[joint.parent] @ motion.at(position)
        return poses
