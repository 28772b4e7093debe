"""Reads a URDF's joints and collision shapes."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from scipy.spatial.transform import Rotation

from robomem.errors import RobomemError
from robomem.robot.transforms import Array, transform


@dataclass(frozen=True, eq=False)
class Joint:
    name: str
    kind: str
    parent: str
    child: str
    origin: Array
    axis: Array
    lower: float
    upper: float
    max_speed: float
    mimics: tuple[str, float, float] | None  # joint, multiplier, offset


@dataclass(frozen=True, eq=False)
class CollisionBox:
    link: str
    box_to_link: Array
    half_size: Array


class Urdf:
    def __init__(self, location: str) -> None:
        self.path = resolve(location)
        try:
            self._robot = ElementTree.parse(self.path).getroot()
        except (OSError, ElementTree.ParseError) as error:
            raise RobomemError(f"cannot read the URDF {self.path}: {error}") from error
        joints = [_joint(element) for element in self._robot.findall("joint")]
        roots = {joint.parent for joint in joints} - {joint.child for joint in joints}
        if len(roots) != 1:
            raise RobomemError(f"{self.path} is not a URDF with one root link; expand xacro files first")
        self.root_link = roots.pop()
        self.joints = [joint for joint in joints if joint.parent == self.root_link]  # parents come first
        for parent in self.joints:
            self.joints.extend(joint for joint in joints if joint.parent == parent.child)

    def collision_boxes(self) -> list[CollisionBox]:
        """A box around each collision shape."""
        boxes = []
        for link in self._robot.findall("link"):
            for collision in link.findall("collision"):
                low, high = self._bounds(collision.findall("geometry/*")[0])
                box_to_link = _origin(collision) @ transform((low + high) / 2, np.eye(3))
                boxes.append(CollisionBox(link.attrib["name"], box_to_link, (high - low) / 2))
        return boxes

    def _bounds(self, shape: ElementTree.Element) -> Array:
        if shape.tag == "mesh":
            import trimesh  # slow to import, and only the observer needs it

            mesh = trimesh.load_mesh(resolve(shape.attrib["filename"], self.path.parent), process=False)
            return np.sort(mesh.bounds * _numbers(shape, "scale", "1 1 1"), axis=0)
        radius = float(shape.get("radius", 0))
        half = np.array([radius, radius, float(shape.get("length", 2 * radius)) / 2])
        if shape.tag == "box":
            half = _numbers(shape, "size", "") / 2
        return np.array([-half, half])


def resolve(location: str, folder: Path = Path()) -> Path:
    """The file behind a path or a package:// name, from a ROS workspace or a pip-installed model."""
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


def _numbers(element: ElementTree.Element | None, attribute: str, default: str) -> Array:
    text = default if element is None else element.get(attribute, default)
    return np.array(text.split(), dtype=float)


def _origin(element: ElementTree.Element) -> Array:
    origin = element.find("origin")
    rotation = Rotation.from_euler("xyz", _numbers(origin, "rpy", "0 0 0"))
    return transform(_numbers(origin, "xyz", "0 0 0"), rotation.as_matrix())


def _joint(element: ElementTree.Element) -> Joint:
    limit, mimic = element.find("limit"), element.find("mimic")
    axis = _numbers(element.find("axis"), "xyz", "1 0 0")
    position_limit = None if element.get("type") == "continuous" else limit
    return Joint(
        name=element.attrib["name"],
        kind=element.attrib["type"],
        parent=element.findall("parent")[0].attrib["link"],
        child=element.findall("child")[0].attrib["link"],
        origin=_origin(element),
        axis=axis / (np.linalg.norm(axis) or 1.0),
        lower=_numbers(position_limit, "lower", "-inf").item(),
        upper=_numbers(position_limit, "upper", "inf").item(),
        max_speed=_numbers(limit, "velocity", "1").item(),
        mimics=None
        if mimic is None
        else (mimic.attrib["joint"], float(mimic.get("multiplier", 1)), float(mimic.get("offset", 0))),
    )
