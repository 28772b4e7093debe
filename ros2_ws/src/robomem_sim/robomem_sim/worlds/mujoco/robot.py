"""Turns a URDF into a MuJoCo robot with position servos, and drives it."""

import math
from collections.abc import Mapping
from xml.etree import ElementTree

import mujoco
import numpy as np
import trimesh

from robomem.errors import RobomemError
from robomem.files import suggest
from robomem.robot.description import resolve
from robomem.robot.transforms import Array
from robomem_sim.meshes.parts import slabs
from robomem_sim.meshes.skin import coarsened
from robomem_sim.things import Point
from robomem_sim.world import RobotSpec
from robomem_sim.worlds.mujoco.contacts import TIMESTEP_S, UNDRAWN_GROUP, Layer, solid

_STIFFNESS_PER_NM = 50.0  # a joint's gain follows its effort limit
_MIN_STIFFNESS = 1000.0
_DAMPING_S = 0.06  # velocity gain over position gain
_MAX_FEEDFORWARD_RAD_S = 3.0
# The fingers' force saturates within 2 mm, so a thin rim is held as firmly as a block.
_GRIP_STIFFNESS = 15_000.0
_GRIP_FORCE_N = 30.0
_GRIP_SPEED_M_S = 0.15
_FINGER_MASS_KG = 0.3  # with its drive
_MOST_FACES = 4000  # a mesh with more is from CAD, and too slow to draw as it is
_CELL_M = 0.006
_CONCAVE = 0.8  # a mesh that fills less of its hull
_SLAB_M = 0.008
_LINK_RGBA = (0.88, 0.89, 0.91, 1.0)
_FINGER_RGBA = (0.22, 0.23, 0.26, 1.0)


class Robot:
    """The robot's model and servos.

    Add the rest of the world to `spec`, compile it, then `bind` the result.
    """

    def __init__(self, robot: RobotSpec) -> None:
        self._robot = robot
        urdf = _read_urdf(robot)
        self._fingers = robot.fingers
        self._names = [*robot.arm_joints, *self._fingers]
        self._arm_targets = np.array(robot.home, dtype=float)
        self._gripper_target = robot.gripper_open
        self.spec = _import_urdf(urdf)
        self._fit_meshes()
        self._add_servos()

    def bind(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        self._data = data
        self._addresses = [model.joint(name).qposadr[0] for name in self._names]
        self._tool = model.body(self._robot.tool_link).id
        self._geom_bodies = model.geom_bodyid.copy()
        self._geom_fingers = np.zeros(model.ngeom, dtype=int)  # 0 for no finger
        for number, name in enumerate(self._fingers, start=1):
            self._geom_fingers[model.body_weldid[model.geom_bodyid] == model.joint(name).bodyid[0]] = number
        if len(self._fingers) == 1:  # the other is part of the hand
            self._geom_fingers[model.body_weldid[model.geom_bodyid] == model.body_weldid[self._tool]] = 2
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

    def _finger_geoms(self) -> list[mujoco.MjsGeom]:
        bodies = [self.spec.joint(name).parent for name in self._fingers]
        if len(bodies) == 1:
            bodies.append(bodies[0].parent)
        return [geom for body in bodies for geom in body.geoms]

    def _fit_meshes(self) -> None:
        """Slice concave fingers, as a mesh collides as its hull, and thin out what is slow to draw."""
        on_fingers = self._finger_geoms()
        for asset in list(self.spec.meshes):
            mesh = trimesh.load_mesh(asset.file, process=False)
            for geom in (geom for geom in on_fingers if geom.meshname == asset.name):
                if mesh.volume < _CONCAVE * mesh.convex_hull.volume:
                    self._collide_as(geom, slabs(mesh.vertices * asset.scale, mesh.faces, _SLAB_M))
            if len(mesh.faces) > _MOST_FACES:
                vertices, faces = coarsened(mesh.vertices * asset.scale, mesh.faces, _CELL_M)
                asset.file, asset.scale = "", (1, 1, 1)
                asset.uservert, asset.userface = vertices.ravel(), faces.ravel()

    def _collide_as(self, geom: mujoco.MjsGeom, parts: list[Array]) -> None:
        """Make the convex parts collide in place of the geom, which is then only drawn."""
        for part in parts:
            name = self.spec.add_mesh(name=f"finger part {len(self.spec.meshes)}", uservert=part.ravel()).name
            geom.parent.add_geom(
                type=geom.type, meshname=name, pos=geom.pos, quat=geom.quat, group=UNDRAWN_GROUP
            )
        geom.contype = geom.conaffinity = 0

    def _add_servos(self) -> None:
        for body in self.spec.bodies[1:]:
            body.gravcomp = 1.0
        for geom in self.spec.geoms:
            geom.rgba = _LINK_RGBA
            for key, value in solid(Layer.ROBOT).items() if geom.contype else ():
                setattr(geom, key, value)
        for geom in self._finger_geoms():
            geom.rgba = _FINGER_RGBA
            geom.condim = 4  # pads resist twisting too
        for name in self._robot.arm_joints:
            joint = self.spec.joint(name)
            joint.armature = 0.1
            stiffness = max(_MIN_STIFFNESS, _STIFFNESS_PER_NM * joint.actfrcrange[1])
            self._add_servo(name).set_to_position(kp=stiffness, kv=stiffness * _DAMPING_S)
        for name, (scale, offset) in self._fingers.items():
            joint = self.spec.joint(name)
            lever_m = self._lever_m(name) if joint.type == mujoco.mjtJoint.mjJNT_HINGE else 1.0
            joint.armature = _FINGER_MASS_KG * lever_m**2
            joint.damping[0] = _GRIP_FORCE_N / _GRIP_SPEED_M_S * lever_m**2
            joint.solref_limit = (2 * TIMESTEP_S, 1.0)
            servo = self._add_servo(name)
            servo.set_to_position(kp=_GRIP_STIFFNESS * lever_m**2)
            servo.forcerange = (-_GRIP_FORCE_N * lever_m, _GRIP_FORCE_N * lever_m)
            if name != self._robot.gripper_joint:
                coupling = self.spec.add_equality(
                    type=mujoco.mjtEq.mjEQ_JOINT, name1=name, name2=self._robot.gripper_joint
                )
                coupling.data[:5] = (offset, scale, 0, 0, 0)
                coupling.solref = (2 * TIMESTEP_S, 1.0)

    def _lever_m(self, hinge: str) -> float:
        """Return how far a finger's hinge is from the tool."""
        model = self.spec.compile()
        data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, data)
        return math.dist(data.joint(hinge).xanchor, data.body(self._robot.tool_link).xpos)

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
    """Load a URDF into MuJoCo, drawn as its collision geometry, by which perception masks the arm."""
    for parent in [*urdf.findall("link"), *urdf.findall("joint")]:
        for child in [*parent.findall("visual"), *parent.findall("mimic")]:
            parent.remove(child)
    for mesh in urdf.iter("mesh"):
        mesh.set("filename", str(resolve(mesh.attrib["filename"]).resolve()))
    options = {"fusestatic": "false", "strippath": "false", "discardvisual": "false"}
    ElementTree.SubElement(ElementTree.SubElement(urdf, "mujoco"), "compiler", options)
    return mujoco.MjSpec.from_string(ElementTree.tostring(urdf, encoding="unicode"))
