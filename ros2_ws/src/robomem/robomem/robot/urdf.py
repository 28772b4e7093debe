"""Reads a URDF's joints and collision shapes."""

from dataclasses import dataclass
from xml.etree import ElementTree

import numpy as np
from scipy.spatial.transform import Rotation

from robomem.config import RobotConfig
from robomem.errors import RobomemError
from robomem.robot.description import describe, resolve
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
    def __init__(self, robot: RobotConfig) -> None:
        self._robot, self._attachments = describe(robot), robot.attachments
        try:
            joints = [_joint(element) for element in self._robot.findall("joint")]
        except (KeyError, IndexError, ValueError) as error:
            raise RobomemError(f"{robot.urdf} has a malformed joint ({error}); try check_urdf") from error
        children = {joint.child for joint in joints}
        roots = {joint.parent for joint in joints} - children
        if len(roots) != 1 or len(children) < len(joints):
            raise RobomemError(f"the links of {robot.urdf} are not one tree; try check_urdf")
        self.root_link = roots.pop()
        self.joints = [joint for joint in joints if joint.parent == self.root_link]  # parents come first
        for parent in self.joints:
            self.joints.extend(joint for joint in joints if joint.parent == parent.child)

    def collision_boxes(self) -> list[CollisionBox]:
        """A box around each collision shape, and the attachments' boxes."""
        boxes = []
        for link in self._robot.findall("link"):
            for collision in link.findall("collision"):
                low, high = self._bounds(collision.findall("geometry/*")[0])
                box_to_link = _origin(collision) @ transform((low + high) / 2, np.eye(3))
                boxes.append(CollisionBox(link.attrib["name"], box_to_link, (high - low) / 2))
        for part in self._attachments:
            if part.link not in (self.root_link, *(joint.child for joint in self.joints)):
                raise RobomemError(f"robot.attachments names the link '{part.link}', which the URDF lacks")
            low, high = np.array(part.box.min), np.array(part.box.max)
            boxes.append(CollisionBox(part.link, transform((low + high) / 2, np.eye(3)), (high - low) / 2))
        return boxes

    def _bounds(self, shape: ElementTree.Element) -> Array:
        if shape.tag == "mesh":
            import trimesh  # slow to import, and only the observer needs it

            path = resolve(shape.attrib["filename"])
            try:
                mesh = trimesh.load_mesh(path, process=False)
            except (OSError, ValueError, ImportError, NotImplementedError) as error:
                raise RobomemError(
                    f"cannot read the collision mesh {path}; give an STL or OBJ file"
                ) from error
            return np.sort(mesh.bounds * _numbers(shape, "scale", "1 1 1"), axis=0)
        radius = float(shape.get("radius", 0))
        half = np.array([radius, radius, float(shape.get("length", 2 * radius)) / 2])
        if shape.tag == "box":
            half = _numbers(shape, "size", "") / 2
        return np.array([-half, half])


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
        max_speed=_numbers(limit, "velocity", "1").item() or 1.0,
        mimics=None
        if mimic is None
        else (mimic.attrib["joint"], float(mimic.get("multiplier", 1)), float(mimic.get("offset", 0))),
    )
