"""How the word policy finds things in RGB images. It knows the simulation's cameras, colours and sizes."""

import math
from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from robomem.robot.transforms import transform
from robomem_sim.scene import SceneConditions
from robomem_sim.schema import SceneSwitches
from robomem_sim.things import RGB, SHAPES, TABLE_RGB

WRIST_AHEAD_M = 0.06

_SIZE = (320, 240)
_NOMINAL = SceneConditions.draw(SceneSwitches(), Random(0))
_FRONT = (transform(_NOMINAL.camera_position, _NOMINAL.camera_rotation()), _NOMINAL.camera_fovy_deg(4 / 3))
_SIN, _COS = math.sin(math.radians(6)), math.cos(math.radians(6))
_WRIST_TO_TOOL = transform((WRIST_AHEAD_M, 0, -0.09), [[0, -_COS, -_SIN], [1, 0, 0], [0, -_SIN, _COS]])
_WRIST_FOVY_DEG = 72.0
_PALETTE = {**RGB, "table": TABLE_RGB}
_SILHOUETTES_M2 = {"block": 0.0016, "button": 0.0027, "cup": 0.0052, "bowl": 0.021, "tray": 0.042}


@dataclass(frozen=True, eq=False)
class Seen:
    color: str
    shape: str
    xy: np.ndarray

    @property
    def size(self):
        return SHAPES[self.shape]


def survey(front):
    """All that stands on the table."""
    things = []
    for color, outline in _outlines(front):
        area = cv2.contourArea(_on_plane(outline, *_FRONT, 0.015))
        shape = min(_SILHOUETTES_M2, key=lambda name: abs(math.log(area / _SILHOUETTES_M2[name])))
        moments = cv2.moments(_on_plane(outline, *_FRONT, SHAPES[shape].height / 2))
        xy = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
        if xy[0] > 0.24:  # nearer is the robot's own base
            things.append(Seen(color, shape, xy))
    return things


def block_below(wrist, tool_pose, block):
    """The block's middle and its yaw, from straight above."""
    camera = (tool_pose @ _WRIST_TO_TOOL, _WRIST_FOVY_DEG)
    tops = [
        cv2.minAreaRect(_on_plane(outline, *camera, block.size.height))
        for color, outline in _outlines(wrist)
        if color == block.color
    ]
    xy, _, degrees = min(tops, key=lambda top: math.dist(top[0], block.xy))
    return np.array(xy), math.radians(degrees)


def _outlines(image):
    rows = image.shape[1] * 3 // 4
    top = (len(image) - rows) // 2
    pixels = cv2.resize(image[top : top + rows], _SIZE).astype(np.float32).reshape(-1, 3) / 255
    colors = np.array(list(_PALETTE.values()), np.float32)
    along, lengths = pixels @ colors.T, (colors**2).sum(axis=1)
    shade = (along / lengths).clip([0.62] * len(RGB) + [0.9], 1.02)  # the table has no side in shade
    nearest = (shade**2 * lengths - 2 * shade * along).argmin(axis=1).reshape(_SIZE[::-1])
    for index, color in enumerate(RGB):
        mask = cv2.morphologyEx(
            (nearest == index).astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)
        )
        for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            if cv2.contourArea(contour) > 25:
                yield color, cv2.convexHull(contour)[:, 0]


def _on_plane(pixels, camera_to_base, fovy_deg, z):
    focal = _SIZE[1] / 2 / math.tan(math.radians(fovy_deg) / 2)
    centred = pixels - (np.array(_SIZE) - 1) / 2
    rays = np.column_stack([centred / focal, np.ones(len(pixels))]) @ camera_to_base[:3, :3].T
    origin = camera_to_base[:3, 3]
    return (origin + rays * (z - origin[2]) / rays[:, 2:])[:, :2].astype(np.float32)
