"""An arm in given poses, drawn by MuJoCo with a sensor's faults, for tests of calibration."""

import math
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

import mujoco
import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from robomem.calibration.keyframes import Keyframe
from robomem.calibration.tour import tour
from robomem.records import SECOND_NS, Frame, FrameSet
from robomem.robot.description import resolve
from robomem.robot.kinematics import Kinematics
from robomem.robot.transforms import from_pose, to_pose, transform
from robomem_sim.scenario import load_scenario
from robomem_sim.schema import ScenarioTask
from robomem_sim.world import RobotSpec
from robomem_sim.worlds.mujoco import MujocoWorld


@cache
def _folder():
    return TemporaryDirectory(prefix="robomem-meshes-")


@cache
def _as_obj(location):
    path = Path(_folder().name, f"{abs(hash(location))}.obj")
    mesh = trimesh.load_mesh(resolve(location))
    trimesh.Trimesh(mesh.vertices, mesh.faces).export(path)
    return str(path)


def lifelike(spec, rng):
    """The arm by its visual meshes, each up to 1% too large or small along each axis and 0.5 mm out of
    place, with a conduit on every third link."""
    urdf = ElementTree.fromstring(spec.urdf)
    for number, link in enumerate(
        link for link in urdf.findall("link") if link.find("visual//mesh") is not None
    ):
        for collision in link.findall("collision"):
            link.remove(collision)
        for visual in link.findall("visual"):
            visual.tag, mesh = "collision", visual.find("geometry/mesh")
            mesh.set("filename", _as_obj(mesh.get("filename")))
            mesh.set("scale", " ".join(map(str, rng.uniform(0.99, 1.01, 3))))
            origin = visual.find("origin")
            origin = ElementTree.SubElement(visual, "origin") if origin is None else origin
            place = np.array(origin.get("xyz", "0 0 0").split(), float) + rng.uniform(-5e-4, 5e-4, 3)
            origin.set("xyz", " ".join(map(str, place)))
        if number % 3 == 0 and "finger" not in link.get("name"):
            conduit = '<origin xyz="0.05 0 0"/><geometry><cylinder radius="0.01" length="0.1"/></geometry>'
            link.append(ElementTree.fromstring(f"<collision>{conduit}</collision>"))
    return replace(spec, urdf=ElementTree.tostring(urdf, encoding="unicode"))


def off_by(pose, distance_m, angle_deg, rng):
    """The pose shifted and turned by exactly so much, in random directions."""
    shift, axis = (vector / np.linalg.norm(vector) for vector in rng.normal(size=(2, 3)))
    turn = Rotation.from_rotvec(axis * math.radians(angle_deg)).as_matrix()
    return transform(pose[:3, 3] + shift * distance_m, turn @ pose[:3, :3])


def error_of(found, true):
    """In millimetres and degrees."""
    turn = Rotation.from_matrix(found[:3, :3] @ true[:3, :3].T)
    return 1000 * math.dist(found[:3, 3], true[:3, 3]), math.degrees(turn.magnitude())


class PosedArm:
    """A cluttered table under all the simulator's sensor faults. `truth` has each camera's real pose."""

    def __init__(self, config, seed, *, scenario="revise", visual=False, eye=None, fovy_deg=None):
        self.config, self.rng, self.kinematics = config, np.random.default_rng(seed), Kinematics(config.robot)
        spec, staged = RobotSpec.of(config.robot), load_scenario(scenario or "revise", seed, vary_scene=True)
        if not scenario:  # a bare table
            staged = replace(staged, objects=(), tasks=(ScenarioTask(instruction="Wait."),))
        if eye is not None:
            staged = replace(staged, scene=replace(staged.scene, camera_position=tuple(eye)))
        self._world = MujocoWorld(staged, lifelike(spec, self.rng) if visual else spec)
        if fovy_deg:
            self._world._model.camera("front").fovy = fovy_deg
        self._fingers = {name: self._world.joints()[name] for name in spec.fingers}
        front, wrist = self.frames(self.kinematics.home).frames
        hand = self.kinematics.link_poses(self._joints(self.kinematics.home))[config.robot.tool_link]
        self.truth = {"front": front.camera_to_base, "wrist": np.linalg.inv(hand) @ wrist.camera_to_base}
        self._front = front

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._world.close()

    def guessed(self, distance_m=0.1, angle_deg=10):
        """The config, with each camera's pose so far off."""
        cameras = (
            camera.but(
                pose_topic=None,
                pose=to_pose(off_by(self.truth[camera.name], distance_m, angle_deg, self.rng)),
                link=self.config.robot.tool_link if camera.name == "wrist" else None,
            )
            for camera in self.config.cameras
        )
        return self.config.but(cameras=tuple(cameras))

    def toured(self, config):
        """The joint positions of the tour that this config's guess leads to."""
        frame = replace(self._front, camera_to_base=from_pose(config.cameras[0].pose))
        reached = (
            self.kinematics.solve(from_pose(p), self.kinematics.home) for p in tour(config.robot, frame)
        )
        return [q for q in reached if q is not None]

    def frames(self, q, stamp_s=0.0, *, reported=None):
        """The arm is drawn at `q`, and its joint states say `reported`."""
        for name, position in self._joints(q).items():
            self._world._data.joint(name).qpos = position
        mujoco.mj_forward(self._world._model, self._world._data)
        stamp_ns = round(stamp_s * SECOND_NS)
        frames = (
            Frame(
                "", v.camera, stamp_ns, v.rgb, v.depth_mm / np.float32(1000), v.intrinsics, v.camera_to_base
            )
            for v in self._world.render()
        )
        return FrameSet(tuple(frames), self._joints(q if reported is None else reported))

    def keyframes(self, poses, *, speed_rad_s=0.0, delay_s=0.0, offsets_rad=0.0):
        """The arm passes each pose at this speed, the pictures are stamped late, and the encoders are off."""
        keyframes = []
        for q, towards in zip(poses, np.roll(poses, -1, axis=0), strict=True):
            speeds = (towards - q) / max(np.linalg.norm(towards - q), 1e-9) * speed_rad_s
            frames = self.frames(q, reported=q + speeds * delay_s + offsets_rad)
            keyframes.append(Keyframe.of(frames, dict(zip(self.config.robot.joints, speeds, strict=True))))
        return keyframes

    def _joints(self, q):
        return dict(zip(self.config.robot.joints, q.tolist(), strict=True)) | self._fingers
