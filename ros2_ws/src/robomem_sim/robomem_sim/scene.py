"""The conditions that a scenario is seen under: light, table, camera pose and sensor faults."""

import math
from dataclasses import dataclass
from random import Random

import numpy as np
from numpy.typing import NDArray

from robomem_sim.area import USUAL_AREA, Area
from robomem_sim.schema import SceneSwitches
from robomem_sim.things import Point

NEAR_M, FAR_M = 0.02, 4.0  # what a camera can see
WRIST_POSITION = (0.06, 0.0, -0.09)  # of the wrist camera, in the tool's frame
WRIST_FOVY_DEG = 72.0

_WRIST_TILT = math.radians(6)  # towards the fingertips
_CAMERA_SHIFT_M = 0.05
_LIGHT_AZIMUTH, _LIGHT_ELEVATION = math.radians(35), math.radians(58)
_DEPTH_SIGMA_M = (0.001, 0.004)  # from a good structured-light camera to a cheap stereo one


def wrist_rotation() -> NDArray[np.float64]:
    """Return the rotation from the wrist camera's optical frame to the tool's."""
    right, forward = (0, 1, 0), (-math.sin(_WRIST_TILT), 0, math.cos(_WRIST_TILT))
    return np.column_stack([right, np.cross(forward, right), forward])


@dataclass(frozen=True)
class SceneConditions:
    switches: SceneSwitches
    seed: int  # for noise, wood grain and the occluder
    camera_position: Point
    light_direction: Point  # in which the light travels
    light_strength: float  # 1 is nominal
    depth_sigma_m: float  # of the depth noise, at 1 m
    area: Area

    @classmethod
    def draw(cls, switches: SceneSwitches, rng: Random, area: Area = USUAL_AREA) -> "SceneConditions":
        # All is drawn whatever is switched on, so that one switch changes one thing.
        seed = rng.getrandbits(32)
        x, y, z = (
            axis + rng.uniform(-1, 1) * _CAMERA_SHIFT_M * switches.camera_pose
            for axis in area.camera_position
        )
        azimuth = _LIGHT_AZIMUTH + rng.uniform(-1.5, 1.5) * switches.light
        elevation = _LIGHT_ELEVATION * (1 + rng.uniform(-0.3, 0.3) * switches.light)
        level = math.cos(elevation)
        direction = (-level * math.cos(azimuth), -level * math.sin(azimuth), -math.sin(elevation))
        strength = 1 + rng.uniform(-0.3, 0.3) * switches.light
        sigma_m = rng.uniform(*_DEPTH_SIGMA_M) * switches.depth_noise
        return cls(switches, seed, (x, y, z), direction, strength, sigma_m, area)

    def camera_rotation(self) -> NDArray[np.float64]:
        """Return the rotation from the front camera's optical frame to the base frame."""
        forward = np.subtract(self.area.middle, self.camera_position)
        right = np.cross(forward, (0, 0, 1))
        axes = np.column_stack([right, np.cross(forward, right), forward])
        return np.asarray(axes / np.linalg.norm(axes, axis=0))

    def camera_fovy_deg(self, aspect: float) -> float:
        """The tightest vertical field of view that shows the whole work area."""
        corners = np.array([(x, y, 0.0) for x in self.area.x for y in self.area.y])
        seen = (corners - self.camera_position) @ self.camera_rotation()
        across, up = np.abs(seen[:, :2] / seen[:, 2:]).max(axis=0)
        return 2 * math.degrees(math.atan(max(up, across / aspect)))
