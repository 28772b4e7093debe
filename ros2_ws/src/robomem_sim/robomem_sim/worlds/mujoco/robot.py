"""Turns a URDF into a MuJoCo robot with position servos, and drives it."""

from collections.abc import Mapping
from xml.etree import ElementTree

import mujoco
import numpy as np

from robomem.errors import RobomemError
from robomem.files import suggest
from robomem.robot.description import resolve
from robomem_sim.things import Point
from robomem_sim.world import RobotSpec
from robomem_sim.worlds.mujoco.contacts import TIMESTEP_S, Layer, solid

_STIFFNESS_PER_NM = 50.0  # a joint's gain follows its effort limit
_MIN_STIFFNESS = 1000.0
_DAMPING_S = 0.06  # velocity gain over position gain
_MAX_FEEDFORWARD_RAD_S = 3.0
# The fingers' force saturates within 2 mm, so a thin rim is held as firmly as a block.
_GRIP_STIFFNESS = 15_000.0
_GRIP_FORCE_N = 30.0
_GRIP_SPEED_M_S = 0.15
_LINK_RGBA = (0.88, 0.89, 0.91, 1.0)
_FINGER_RGBA = (0.22, 0.23, 0.26, 1.0)


class Robot:
    """Add the rest of the world to `spec`, compile it, then `bind` the result."""

    def __init__(self, robot: RobotSpec) -> None:
        self._robot = robot
        urdf = _read_urdf(robot)
        self._fingers = robot.fingers
        self._names = [*robot.arm_joints, *self._fingers]
        self._arm_targets = np.array(robot.home, dtype=float)
        self._gripper_target = robot.gripper_open
        self.spec = _import_urdf(urdf)
        self._add_servos()

    def bind(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        self._data = data
        self._addresses = [model.joint(name).qposadr[0] for name in self._names]
        self._tool = model.body(self._robot.tool_link).id
        self._geom_bodies = model.geom_bodyid.copy()
        self._geom_fingers = np.zeros(model.ngeom, dtype=int)  # 0 for no finger
        for number, name in enumerate(self._fingers, start=1):
            self._geom_fingers[model.body_weldid[model.geom_bodyid] == model.joint(name).bodyid[0]] = number
        data.qpos[self._addresses] = data.ctrl[:] = [*self._arm_targets, *self._finger_targets()]

    def command(self, targets: Mapping[str, float], duration_s: float) -> None:
        """Head for these positions, to be there after `duration_s`."""
        before = self._arm_targets
        joints = zip(self._robot.arm_joints, before, strict=True)
        self._arm_targets = np.array([targets.get(name, last) for name, last in joints])
        self._gripper_target = targets.get(self._robot.gripper_joint, self._gripper_target)
        limit = _MAX_FEEDFORWARD_RAD_S
        velocity = ((self._arm_targets - before) / duration_s).clip(-limit, limit)
        # Leading the target cancels the servo's damping, which would otherwise show as lag.
        self._data.ctrl[: len(before)] = self._arm_targets + velocity * (_DAMPING_S - duration_s / 2)
        self._data.ctrl[len(before) :] = self._finger_targets()

    def joints(self) -> dict[str, float]:
        return dict(zip(self._names, self._data.qpos[self._addresses].tolist(), strict=True))

    def tool_position(self) -> Point:
        x, y, z = self._data.xpos[self._tool].tolist()
        return x, y, z

    def pinched_bodies(self) -> set[int]:
        pairs = self._data.contact.geom
        fingers, others = self._geom_fingers[pairs].ravel(), self._geom_bodies[pairs[:, ::-1]].ravel()
        return set(others[fingers == 1].tolist()) & set(others[fingers > 1].tolist())

    def _finger_targets(self) -> list[float]:
        return [self._gripper_target * scale + offset for scale, offset in self._fingers.values()]

    def _add_servos(self) -> None:
        for body in self.spec.bodies[1:]:
            body.gravcomp = 1.0
        for geom in self.spec.geoms:
            geom.rgba = _LINK_RGBA
            for key, value in solid(Layer.ROBOT).items():
                setattr(geom, key, value)
        for name in self._robot.arm_joints:
            joint = self.spec.joint(name)
            joint.armature = 0.1
            stiffness = max(_MIN_STIFFNESS, _STIFFNESS_PER_NM * joint.actfrcrange[1])
            self._add_servo(name).set_to_position(kp=stiffness, kv=stiffness * _DAMPING_S)
        for name, (scale, offset) in self._fingers.items():
            joint = self.spec.joint(name)
            joint.armature = 0.3
            joint.damping[0] = _GRIP_FORCE_N / _GRIP_SPEED_M_S
            joint.solref_limit = (2 * TIMESTEP_S, 1.0)
            servo = self._add_servo(name)
            servo.set_to_position(kp=_GRIP_STIFFNESS)
            servo.forcerange = (-_GRIP_FORCE_N, _GRIP_FORCE_N)
            for geom in joint.parent.geoms:
                geom.rgba = _FINGER_RGBA
                geom.condim = 4  # pads resist twisting too
            if name != self._robot.gripper_joint:
                coupling = self.spec.add_equality(
                    type=mujoco.mjtEq.mjEQ_JOINT, name1=name, name2=self._robot.gripper_joint
                )
                coupling.data[:5] = (offset, scale, 0, 0, 0)
                coupling.solref = (2 * TIMESTEP_S, 1.0)

    def _add_servo(self, joint: str) -> mujoco.MjsActuator:
        return self.spec.add_actuator(target=joint, trntype=mujoco.mjtTrn.mjTRN_JOINT)


def _read_urdf(robot: RobotSpec) -> ElementTree.Element:
    urdf = ElementTree.fromstring(robot.urdf)
    for tag, names in (("joint", (*robot.arm_joints, robot.gripper_joint)), ("link", (robot.tool_link,))):
        known = [element.get("name", "") for element in urdf.findall(tag)]
        for name in names:
            if name not in known:
                raise RobomemError(f"the URDF has no {tag} '{name}'; {suggest(name, known)}")
    return urdf


def _import_urdf(urdf: ElementTree.Element) -> mujoco.MjSpec:
    """Collision geometry is drawn too: it is quick, and it is what perception masks the arm by."""
    for parent in [*urdf.findall("link"), *urdf.findall("joint")]:
        for child in [*parent.findall("visual"), *parent.findall("mimic")]:
            parent.remove(child)
    for mesh in urdf.iter("mesh"):
        mesh.set("filename", str(resolve(mesh.attrib["filename"]).resolve()))
    options = {"fusestatic": "false", "strippath": "false", "discardvisual": "false"}
    ElementTree.SubElement(ElementTree.SubElement(urdf, "mujoco"), "compiler", options)
    return mujoco.MjSpec.from_string(ElementTree.tostring(urdf, encoding="unicode"))
