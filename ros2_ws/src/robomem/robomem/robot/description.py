"""The robot's URDF as the config completes it: with its gripper, and with a link at the tool."""

import os
import sys
import warnings
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from scipy.spatial.transform import Rotation

from robomem.config import RobotConfig
from robomem.config.robot import GripperModel
from robomem.errors import RobomemError
from robomem.files import suggest
from robomem.records import Pose

_OFFSET_TOOL = "robomem_tool"


def tool_link_of(robot: RobotConfig) -> str:
    return _OFFSET_TOOL if robot.tool_offset else robot.tool_link


def describe(robot: RobotConfig) -> Element:
    """Return the robot's URDF, with the gripper and the tool link that the config adds."""
    if not robot.urdf:
        raise RobomemError(
            f"the URDF is still on {robot.urdf_topic}; start with `robomem up` or the launch file, "
            "and give other nodes the config.yaml that these write"
        )
    urdf = _read(robot.urdf)
    if robot.gripper.model:
        _mount(urdf, robot.gripper.model)
    _require_link(urdf, robot.tool_link)
    if robot.tool_offset:
        SubElement(urdf, "link", name=_OFFSET_TOOL)
        _weld(urdf, robot.tool_link, _OFFSET_TOOL, robot.tool_offset)
    return urdf


def resolve(location: str, folder: Path = Path()) -> Path:
    """The file behind a path or a package:// name, from a ROS workspace or a pip-installed model."""
    if location.startswith("$"):
        variable, _, rest = location.partition("/")
        raise RobomemError(
            f"set the environment variable {variable.strip('${}')} to the folder that has {rest}"
        )
    if not location.startswith("package://"):
        return folder / location.removeprefix("file://")
    prefixes = [
        Path(prefix) for prefix in os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep) if prefix
    ]
    prefixes += [Path(sys.prefix), *(Path(entry, "cmeel.prefix") for entry in sys.path)]
    for prefix in prefixes:
        if (path := prefix / "share" / location.removeprefix("package://")).exists():
            return path
    raise RobomemError(f"cannot find {location}; install that package or source its workspace")


def _read(location: str) -> Element:
    """Parse a URDF file, and make the relative paths of its meshes absolute."""
    path = resolve(location)
    try:
        urdf = ElementTree.parse(path).getroot()
    except (OSError, ElementTree.ParseError) as error:
        raise RobomemError(f"cannot read the URDF {path}: {error}") from error
    if not urdf.findall("link") or any("xacro" in element.tag for element in urdf.iter()):
        raise RobomemError(f"{path} is not a plain URDF; expand xacro files first")
    for mesh in urdf.iter("mesh"):
        if "://" not in mesh.get("filename", ""):
            mesh.set("filename", str(path.resolve().parent / mesh.get("filename", "")))
    return urdf


def _mount(urdf: Element, model: GripperModel) -> None:
    source = _read(model.urdf)
    _require_link(source, model.link)
    _require_link(urdf, model.mount_link)
    links = [model.link]
    for link in links:
        for joint in source.findall("joint"):
            if any(parent.get("link") == link for parent in joint.findall("parent")):
                urdf.append(joint)
                children = (child.get("link", "") for child in joint.findall("child"))
                links.extend(child for child in children if child not in links)
    if shared := {link.get("name") for link in urdf.findall("link")}.intersection(links):
        raise RobomemError(f"the arm's URDF has a link '{shared.pop()}' already; leave gripper.model out")
    urdf.extend(link for link in source.findall("link") if link.get("name") in links)
    _weld(urdf, model.mount_link, model.link, Pose(position=(0, 0, 0)))


def _weld(urdf: Element, parent: str, child: str, pose: Pose) -> None:
    joint = SubElement(urdf, "joint", name=f"{child}_mount", type="fixed")
    SubElement(joint, "parent", link=parent)
    SubElement(joint, "child", link=child)
    with warnings.catch_warnings(action="ignore"):  # at a gimbal lock, any of the right angles will do
        rpy = Rotation.from_quat(pose.orientation).as_euler("xyz").tolist()
    SubElement(joint, "origin", xyz=" ".join(map(str, pose.position)), rpy=" ".join(map(str, rpy)))


def _require_link(urdf: Element, name: str) -> None:
    links = [link.get("name", "") for link in urdf.findall("link")]
    if name not in links:
        raise RobomemError(f"the URDF has no link '{name}'; {suggest(name, links)}")
