"""Reads a URDF's joints and shapes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray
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

    def position_in(self, positions: Mapping[str, float]) -> float:
        """Return this joint's position: as given, or following the joint that it mimics, or zero."""
        leader, multiplier, offset = self.mimics or (self.name, 1.0, 0.0)
        return positions.get(self.name, positions.get(leader, 0.0) * multiplier + offset)


@dataclass(frozen=True, eq=False)
class LinkShape:
    link: str
    shape_to_link: Array
    vertices: Array  # n, 3; in the shape's frame
    faces: NDArray[np.int64]  # m, 3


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
        self.links = [self.root_link, *(joint.child for joint in self.joints)]

    def shapes(self, kind: Literal["collision", "visual"] = "collision") -> list[LinkShape]:
        """Return the links' shapes of that kind, and the attachments' boxes, as triangle meshes."""
        import trimesh  # slow to import, and most nodes do without it

        shapes = [
            LinkShape(link.attrib["name"], _origin(element), *_mesh(geometry, kind))
            for link in self._robot.findall("link")
            for element in link.findall(kind)
            for geometry in element.findall("geometry/*")
        ]
        for part in self._attachments:
            if part.link not in self.links:
                raise RobomemError(f"robot.attachments names the link '{part.link}', which the URDF lacks")
            box = trimesh.creation.box(bounds=[part.box.min, part.box.max])
            shapes.append(LinkShape(part.link, np.eye(4), np.array(box.vertices), np.array(box.faces)))
        return shapes


def _mesh(geometry: ElementTree.Element, kind: str) -> tuple[Array, NDArray[np.int64]]:
    import trimesh

    path = resolve(geometry.get("filename", ""))
    try:
        radius, scale = float(geometry.get("radius", 0)), _numbers(geometry, "scale", "1 1 1")
        if geometry.tag == "mesh":
            scene = trimesh.load_scene(path, process=False)  # COLLADA names its unit
            mesh = (scene.convert_units("meters") if scene.units else scene).to_mesh()
        elif geometry.tag == "box":
            mesh = trimesh.creation.box(_numbers(geometry, "size", ""))
        elif geometry.tag == "sphere":
            mesh, scale = trimesh.creation.icosphere(subdivisions=2), scale * radius
        else:
            mesh = trimesh.creation.cylinder(radius, float(geometry.get("length", 2 * radius)))
        if mesh.is_empty:
            raise ValueError("no triangles")
        return np.asarray_chkfinite(np.array(mesh.vertices) * scale), np.array(mesh.faces)
    except Exception as error:  # each format's parser has errors of its own
        if geometry.tag == "mesh":
            raise RobomemError(f"cannot read the {kind} mesh {path}; give an STL, OBJ or DAE file") from error
        raise RobomemError(f"the URDF has a malformed {kind} {geometry.tag}; try check_urdf") from error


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
