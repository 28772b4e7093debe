"""Arms, and MuJoCo's own kinematics and collision check of them: a judge that shares no code with ours."""

from xml.etree import ElementTree

import mujoco
import numpy as np

from robomem.config import load_config
from robomem.robot.description import describe, resolve
from robomem_bringup import config_dir

_PANDA = load_config(config_dir() / "panda_sim.yaml").robot
ARMS = {
    "panda": _PANDA,
    "ur5": load_config(config_dir() / "ur5_sim.yaml").robot,
    "so100": _PANDA.but(
        urdf="package://example-robot-data/robots/so_arm_description/urdf/so100.urdf",
        tool_link="gripper",
        joints=("shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll"),
        home=(0.0, 1.6, -1.2, 0.6, 0.0),
        gripper=_PANDA.gripper.but(joint="gripper", open_position=0.8),
    ),
}


class MujocoArm:
    def __init__(self, robot):
        urdf = describe(robot)
        self._joints, self._fingers = robot.joints, [robot.gripper.joint]
        self._fingers += [joint.get("name") for joint in urdf.findall("joint[mimic]")]
        for parent in urdf.iter():
            for child in [*parent.findall("visual"), *parent.findall("mimic")]:
                parent.remove(child)
        for mesh in urdf.iter("mesh"):
            mesh.set("filename", str(resolve(mesh.get("filename"))))
        options = {"fusestatic": "false", "strippath": "false"}
        ElementTree.SubElement(ElementTree.SubElement(urdf, "mujoco"), "compiler", options)
        self.model = mujoco.MjModel.from_xml_string(ElementTree.tostring(urdf, encoding="unicode"))
        self.data = mujoco.MjData(self.model)
        self._depths = np.array([self._depth(geom) for geom in range(self.model.ngeom)])

    def put(self, q, finger):
        for name, position in [*zip(self._joints, q, strict=True), *((f, finger) for f in self._fingers)]:
            self.data.joint(name).qpos = position
        mujoco.mj_kinematics(self.model, self.data)

    def gap_m(self, q, finger, within_m=0.05):
        """The least distance between parts that are two or more joints apart; negative if they overlap."""
        self.put(q, finger)
        self.model.geom_margin = within_m
        mujoco.mj_collision(self.model, self.data)
        apart = np.ptp(self._depths[self.data.contact.geom], axis=1) > 1
        return self.data.contact.dist[apart].min(initial=within_m)

    def _depth(self, geom):
        body, depth = self.model.geom_bodyid[geom], 0
        while body:
            if self.model.body_jntnum[body]:
                depth += self.model.joint(self.model.body_jntadr[body]).name in self._joints
            body = self.model.body_parentid[body]
        return depth
