"""Small pieces of SDF, Gazebo's XML."""

import math
from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement

import numpy as np
from scipy.spatial.transform import Rotation

from robomem.robot.transforms import Array
from robomem_sim.scene import FAR_M, NEAR_M

IMAGE_SIZE = (320, 240)
FRAME_S = 0.1
OPTICAL_TO_SENSOR = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])  # a sensor looks along x, with z up


def add(parent: Element, tag: str, content: Any = None, /, **attributes: str) -> Element:
    """Add a child element and return it. A dict as its content becomes elements, and numbers become text."""
    element = SubElement(parent, tag, attributes)
    if isinstance(content, dict):
        for name, inner in content.items():
            add(element, name, inner)
    elif content is not None:
        element.text = text(content)
    return element


def text(values: Any) -> str:
    return " ".join(map(str, np.ravel(values)))


def pose(matrix: Array) -> tuple[float, ...]:
    """Return a transform as SDF's position, roll, pitch and yaw."""
    return (*matrix[:3, 3], *Rotation.from_matrix(matrix[:3, :3]).as_euler("xyz"))


def paint(rgb: Sequence[float]) -> dict[str, Any]:
    """Return a material of this colour. It is squared, as Gazebo takes the root of the lit result."""
    linear = (*np.square(rgb), 1)
    return {"ambient": linear, "diffuse": linear, "specular": (0, 0, 0, 1)}


def focal_px(fovy_deg: float) -> float:
    return IMAGE_SIZE[1] / 2 / math.tan(math.radians(fovy_deg) / 2)


def add_camera(parent: Element, name: str, fovy_deg: float) -> None:
    width, height = IMAGE_SIZE
    lens = {
        "horizontal_fov": 2 * math.atan(width / 2 / focal_px(fovy_deg)),
        "image": {"width": width, "height": height},
        "clip": {"near": NEAR_M, "far": FAR_M},
    }
    sensor = {"topic": name, "update_rate": 1 / FRAME_S, "always_on": "true", "camera": lens}
    add(parent, "sensor", sensor, name=name, type="rgbd_camera")
