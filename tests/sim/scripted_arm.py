"""Drives a world's Panda from the ground truth, with kinematics of its own."""

import math
import sysconfig
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from robomem_sim.world import RobotSpec

SHARE = Path(sysconfig.get_path("purelib")) / "cmeel.prefix" / "share"
PANDA = RobotSpec(
    urdf=(SHARE / "example-robot-data/robots/panda_description/urdf/panda.urdf").read_text(),
    arm_joints=tuple(f"panda_joint{number}" for number in range(1, 8)),
    home=(0.0, -0.785, 0.0, -2.2, 0.0, 1.415, 0.785),
    gripper_joint="panda_finger_joint1",
    gripper_open=0.04,
    tool_link="panda_hand_tcp",
)
# Modified Denavit-Hartenberg rows: a, d, and alpha in quarter turns. The last d reaches the tool.
LINKS = (
    (0, 0.333, 0),
    (0, 0, -1),
    (0, 0.316, 1),
    (0.0825, 0, 1),
    (-0.0825, 0.384, -1),
    (0, 0, 1),
    (0.088, 0.2104, 1),
)
KEY_S = 0.05
TRAVEL_Z = 0.14


def joint_frames(angles):
    frames = [np.eye(4)]
    for (a, d, turns), angle in zip(LINKS, np.subtract(angles, [0] * 6 + [math.pi / 4]), strict=True):
        c, s, ca, sa = math.cos(angle), math.sin(angle), 1 - abs(turns), turns
        link = [[c, -s, 0, a], [s * ca, c * ca, -sa, -d * sa], [s * sa, c * sa, ca, d * ca], [0, 0, 0, 1]]
        frames.append(frames[-1] @ link)
    return np.array(frames[1:])


def solve(angles, x, y, z, yaw):
    down = np.array([[math.cos(yaw), math.sin(yaw), 0], [math.sin(yaw), -math.cos(yaw), 0], [0, 0, -1]])
    for _ in range(2):
        frames = joint_frames(angles)
        tool, axes = frames[-1], frames[:, :3, 2]
        error = np.r_[(x, y, z) - tool[:3, 3], Rotation.from_matrix(down @ tool[:3, :3].T).as_rotvec()]
        jacobian = np.c_[np.cross(axes, tool[:3, 3] - frames[:, :3, 3]), axes].T
        angles = angles + jacobian.T @ np.linalg.solve(jacobian @ jacobian.T + 1e-5 * np.eye(6), error)
    return angles


class ScriptedArm:
    def __init__(self, world):
        self.world = world
        self.angles = np.array(PANDA.home)
        self.pose = np.r_[self.tool, 0.0]
        self.opening = PANDA.gripper_open
        self.grip_offset = np.zeros(3)  # from the held thing's underside to the tool
        self.after_each_key = lambda: None
        has_mesh = any(body.thing.mesh for body in world.bodies().values())
        self.travel_z, self.release = (0.27, 0.01) if has_mesh else (TRAVEL_Z, 0.005)  # a cup has a lip

    @property
    def tool(self):
        joints = self.world.joints()
        return joint_frames([joints[name] for name in PANDA.arm_joints])[-1, :3, 3]

    def where(self, name):
        return np.array(self.world.bodies()[name].footprint.position)

    def wait(self, seconds):
        self._glide(self.angles, seconds)

    def move(self, x, y, z, yaw=None):
        """In a straight line, at up to 0.5 m/s."""
        start, end = self.pose, np.array([x, y, z, self.pose[3] if yaw is None else yaw])
        seconds = max(0.3, 1.5 * math.dist(start[:3], end[:3]) / 0.5, abs(end[3] - start[3]))
        for share in np.linspace(0, 1, math.ceil(seconds / KEY_S) + 1)[1:]:
            self.pose = start + (end - start) * share**2 * (3 - 2 * share)
            self._glide(solve(self.angles, *self.pose), KEY_S)
            self.after_each_key()

    def grip(self, opening):
        self.opening = opening
        self.wait(0.35)

    def pick(self, name):
        thing = self.world.bodies()[name].footprint
        if thing.mesh:
            self._pick_across(thing)
            return
        yaw = (thing.yaw + math.pi / 4) % (math.pi / 2) - math.pi / 4 if thing.shape == "block" else 0.0
        # The fingertips reach 0.0095 beyond the tool, so a bowl's rim is gripped 0.018 deep.
        offsets = {"block": (0, 0, 0.016), "cup": (0, 0, 0.05), "bowl": (0, 0.0725, 0.0315)}
        self.grip_offset = np.array(offsets[thing.shape])
        self.opening = {"block": 0.023, "cup": 0.04, "bowl": 0.008}[thing.shape]
        self._visit(thing.position + self.grip_offset, yaw, 0.0)

    def place(self, x, y, z=0.0):
        opening = min(self.world.joints()[PANDA.gripper_joint] + self.release, PANDA.gripper_open)
        self._visit(np.add((x, y, z + 0.002), self.grip_offset), self.pose[3], opening)

    def put(self, name, container, dx=0.0, dy=0.0):
        self.pick(name)
        self.place(*np.add(self.where(container), (dx, dy, 0.008)))

    def press(self, name, depth=0.008):
        self.opening = 0.0
        self._visit(np.add(self.where(name), (0, 0, 0.03 + 0.0095 - depth)), 0.0, 0.0)

    def retract(self):
        self.move(*self.pose[:2], 0.35)

    def _pick_across(self, thing):
        """Across its narrow side; a fruit at its waist, a tall thing 0.03 from its top."""
        self.grip_offset = np.array([0, 0, max(thing.size.height / 2, thing.size.height - 0.03)])
        if thing.cavity:  # a mug's middle is not its body's
            self.grip_offset[:2] = (thing.rotation @ thing.cavity.middle)[:2]
        self.opening = PANDA.gripper_open
        yaw = 0.0 if thing.size.round else (thing.yaw + math.pi / 2) % math.pi - math.pi / 2
        self._visit(thing.position + self.grip_offset, yaw, 0.0)

    def _visit(self, point, yaw, opening):
        self.move(*point[:2], self.travel_z, yaw)
        self.move(*point)
        self.grip(opening)
        self.move(*point[:2], self.travel_z)

    def _glide(self, angles, seconds):
        before, began = self.angles, self.world.time_s

        def targets(time_s):
            now = before + (angles - before) * (time_s - began) / seconds
            return dict(zip(PANDA.arm_joints, now, strict=True)) | {PANDA.gripper_joint: self.opening}

        self.world.advance(seconds, targets)
        self.angles = angles
