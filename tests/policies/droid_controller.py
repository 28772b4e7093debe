"""A Panda under DROID's impedance controller, with the gains of its config/panda/franka_hardware.yaml."""

from xml.etree import ElementTree

import mujoco
import numpy as np

from robomem.robot.description import resolve

_JOINT_STIFFNESS, _JOINT_DAMPING = np.diag([40, 30, 50, 25, 35, 25, 10]), np.diag([4, 6, 5, 5, 3, 2, 1])
_HAND_STIFFNESS, _HAND_DAMPING = np.diag([400] * 3 + [15] * 3), np.diag([37] * 3 + [2] * 3)
_LEAD_RAD = 0.2  # of the target over the measured position, for a "velocity" of 1
_RATE_HZ, _TICKS = 15, 60


def droid_travel(robot, velocities):
    """Return how far each joint has moved from home after these steps."""
    model = _weightless_arm(robot)
    data, jacobian = mujoco.MjData(model), np.zeros((6, 7))
    data.qpos[:] = robot.home
    mujoco.mj_forward(model, data)
    for velocity in velocities:
        target = data.qpos + _LEAD_RAD * velocity
        for _ in range(_TICKS):
            mujoco.mj_jacBody(model, data, jacobian[:3], jacobian[3:], model.body("panda_link8").id)
            stiffness = _JOINT_STIFFNESS + jacobian.T @ _HAND_STIFFNESS @ jacobian
            damping = _JOINT_DAMPING + jacobian.T @ _HAND_DAMPING @ jacobian
            data.qfrc_applied[:] = stiffness @ (target - data.qpos) - damping @ data.qvel + data.qfrc_bias
            mujoco.mj_step(model, data)
    return data.qpos - robot.home


def _weightless_arm(robot):
    urdf = ElementTree.parse(resolve(robot.urdf)).getroot()
    for part in urdf:
        for child in [child for child in part if child.tag in ("visual", "collision", "mimic", "dynamics")]:
            part.remove(child)
        if part.get("type") == "prismatic":
            part.set("type", "fixed")
    ElementTree.SubElement(ElementTree.SubElement(urdf, "mujoco"), "compiler", fusestatic="false")
    model = mujoco.MjModel.from_xml_string(ElementTree.tostring(urdf, "unicode"))
    model.opt.gravity, model.opt.timestep, model.dof_armature = 0, 1 / (_RATE_HZ * _TICKS), 0.1
    return model
