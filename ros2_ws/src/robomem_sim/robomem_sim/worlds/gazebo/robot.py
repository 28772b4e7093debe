"""Fits a URDF out for Gazebo: fixed to the world, with a wrist camera and a gripper of limited force."""

from copy import deepcopy
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from robomem.robot.description import resolve
from robomem.robot.transforms import transform
from robomem_sim.scene import WRIST_FOVY_DEG, WRIST_POSITION, wrist_rotation
from robomem_sim.world import RobotSpec
from robomem_sim.worlds.gazebo import sdf
from robomem_sim.worlds.gazebo.sdf import add

CAMERA_LINK = "robomem_wrist_camera"
CAMERA_TO_TOOL = transform(WRIST_POSITION, wrist_rotation() @ sdf.OPTICAL_TO_SENSOR.T)

_GRIP_FORCE_N = 30.0
_FOLLOWER_FORCE_N = 200.0  # the other finger stands firm against the driven one
_LINK_RGB, _FINGER_RGB = (0.88, 0.89, 0.91), (0.22, 0.23, 0.26)


def write_urdf(robot: RobotSpec, path: Path) -> None:
    urdf = ElementTree.fromstring(robot.urdf)
    for extension in urdf.findall("gazebo"):  # a vendor's controllers and sensors
        urdf.remove(extension)
    for mesh in urdf.findall("link/collision/geometry/mesh"):
        mesh.set("filename", str(resolve(mesh.attrib["filename"]).resolve()))
    fingers = _fit_fingers(urdf, robot)
    for link in urdf.findall("link"):
        _draw_collisions(link, _FINGER_RGB if link.get("name") in fingers else _LINK_RGB)
    children = {child.get("link") for child in urdf.findall("joint/child")}
    root = next(link.attrib["name"] for link in urdf.findall("link") if link.get("name") not in children)
    if root != "world":
        add(urdf, "link", name="world")
        _weld(urdf, "world", root)
    _add_camera(urdf, robot.tool_link)
    ElementTree.ElementTree(urdf).write(path)


def _fit_fingers(urdf: Element, robot: RobotSpec) -> set[str | None]:
    """Limit the fingers' force and remove their mimic tags. Return the fingers' links."""
    links = set()
    for joint in urdf.findall("joint"):
        if (name := joint.get("name")) in robot.fingers:
            links |= {child.get("link") for child in joint.findall("child")}
            for mimic in joint.findall("mimic"):
                joint.remove(mimic)
            for limit in joint.findall("limit"):
                force_n = _GRIP_FORCE_N if name == robot.gripper_joint else _FOLLOWER_FORCE_N
                # A servo that rests on its limit can stick there.
                lower, upper = float(limit.get("lower", 0)) - 0.002, float(limit.get("upper", 0)) + 0.002
                limit.attrib |= {"effort": str(force_n), "lower": str(lower), "upper": str(upper)}
    return links


def _draw_collisions(link: Element, rgb: tuple[float, float, float]) -> None:
    """Draw a link as its collision geometry, which is quick and is what perception masks the arm by."""
    for visual in link.findall("visual"):
        link.remove(visual)
    for collision in link.findall("collision"):
        visual = add(link, "visual")
        visual.extend(deepcopy(list(collision)))
        add(add(visual, "material", name=sdf.text(rgb)), "color", rgba=sdf.text(sdf.paint(rgb)["diffuse"]))


def _add_camera(urdf: Element, tool_link: str) -> None:
    """Add the wrist camera on its own link, as the tool's is merged into the hand and reports no pose."""
    inertial = add(add(urdf, "link", name=CAMERA_LINK), "inertial")
    add(inertial, "mass", value="0.01")
    add(inertial, "inertia", ixx="1e-5", iyy="1e-5", izz="1e-5", ixy="0", ixz="0", iyz="0")
    joint, pose = _weld(urdf, tool_link, CAMERA_LINK), sdf.pose(CAMERA_TO_TOOL)
    add(joint, "origin", xyz=sdf.text(pose[:3]), rpy=sdf.text(pose[3:]))
    add(urdf, "gazebo", {"preserveFixedJoint": "true"}, reference=joint.attrib["name"])
    sdf.add_camera(add(urdf, "gazebo", reference=CAMERA_LINK), "wrist", WRIST_FOVY_DEG)


def _weld(urdf: Element, parent: str, child: str) -> Element:
    joint = add(urdf, "joint", name=f"{child}_weld", type="fixed")
    add(joint, "parent", link=parent)
    add(joint, "child", link=child)
    return joint
