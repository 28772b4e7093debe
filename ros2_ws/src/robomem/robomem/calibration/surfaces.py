"""What a camera should see, as points with normals in the frame of the link that carries it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.calibration.keyframes import Keyframe
from robomem.calibration.meshes import ArmMesh
from robomem.calibration.rendering import Rendering, render
from robomem.robot.kinematics import Kinematics
from robomem.robot.pinhole import rays_of
from robomem.robot.transforms import Array

ARM, THING, TABLE = range(3)  # what a point lies on
_MOST_POINTS = 1200  # of the arm in one keyframe
_EDGE_SHARE = 0.025  # a step between neighbouring pixels of this share of their depth is an edge
_TICK_S = 0.001
_WIDE_PX, _WIDE_FOCAL_PX = 200, 60.0


@dataclass(frozen=True, eq=False)
class ExpectedSurface:
    """The points that a camera should see in each keyframe, with their normals and velocities."""

    points: Array  # n, 3
    normals: Array  # n, 3
    velocities: Array  # n, 3; relative to the camera
    kinds: NDArray[np.int64]  # ARM, THING or TABLE
    keyframes: NDArray[np.int64]  # in which of them it should show

    @classmethod
    def joined(cls, parts: Iterable["ExpectedSurface"]) -> "ExpectedSurface":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def where(self, chosen: NDArray[np.bool_]) -> "ExpectedSurface":
        return ExpectedSurface(*(values[chosen] for values in vars(self).values()))


class DepthSequence:
    """One camera's depth images over the keyframes, with the arm's poses relative to the camera's link."""

    def __init__(self, keyframes: Sequence[Keyframe], camera: str, link: str, kinematics: Kinematics) -> None:
        self.camera, self.link, self.kinematics = camera, link, kinematics
        self.frame = [keyframe.frames[camera] for keyframe in keyframes if camera in keyframe.frames][-1]
        self.keyframes = [
            keyframe
            for keyframe in keyframes
            if camera in keyframe.frames and keyframe.frames[camera].depth_m.shape == self.frame.depth_m.shape
        ]
        self.depths_m = np.array([keyframe.frames[camera].depth_m for keyframe in self.keyframes])

    def link_poses(self, index: int, delay_s: float) -> dict[str, Array]:
        """Return every link's pose in the frame of the camera's link."""
        poses = self.kinematics.link_poses(self.keyframes[index].joints_for(self.camera, delay_s))
        base_to_link = np.linalg.inv(poses[self.link])
        return {name: base_to_link @ pose for name, pose in poses.items()}

    def motions(self, index: int, delay_s: float, links: Sequence[str]) -> Array:
        """Return a matrix (3, 4) for each link that takes a point on it to the point's velocity."""
        now, later = self.link_poses(index, delay_s), self.link_poses(index, delay_s - _TICK_S)
        steps = np.array([later[link] for link in links]) @ np.linalg.inv([now[link] for link in links])
        return (steps - np.eye(4))[:, :3] / _TICK_S

    def points(self, depth_m: NDArray[np.float32], chosen: NDArray[np.bool_], most: int) -> Array:
        """Return at most `most` of the chosen pixels, as points (n, 3) in the optical frame."""
        pixels = some(np.flatnonzero(chosen & (depth_m > 0)), most)
        return (rays_of(self.frame, 1)[:, pixels] * depth_m.ravel()[pixels]).T.astype(float)

    def rendering(self, mesh: ArmMesh, index: int, pose: Array, delay_s: float) -> Rendering:
        return render(mesh, self._seen(index, pose, delay_s), self.frame.intrinsics, self.frame.depth_m.shape)

    def arm(self, mesh: ArmMesh, pose: Array, delay_s: float) -> ExpectedSurface:
        """Return what the camera sees of the arm from this pose, but for the edges, where depth is poor."""
        parts = []
        for index in range(len(self.keyframes)):
            drawn = self.rendering(mesh, index, pose, delay_s)
            chosen = some(np.flatnonzero(~on_edge(drawn.depth_m)[drawn.depth_m > 0]), _MOST_POINTS)
            parts.append(self._surface(mesh, drawn, chosen, index, pose, delay_s))
        return ExpectedSurface.joined(parts)

    def arm_all_round(self, mesh: ArmMesh, pose: Array) -> ExpectedSurface:
        """Return the side of the arm that faces the camera, coarsely, even outside the picture."""
        lens, parts = (_WIDE_FOCAL_PX, _WIDE_FOCAL_PX, _WIDE_PX / 2, _WIDE_PX / 2), []
        for index in range(len(self.keyframes)):
            drawn = render(mesh, self._seen(index, pose, 0.0), lens, (_WIDE_PX, _WIDE_PX))
            parts.append(self._surface(mesh, drawn, np.arange(len(drawn.shapes)), index, pose, 0.0))
        return ExpectedSurface.joined(parts)

    def _seen(self, index: int, pose: Array, delay_s: float) -> dict[str, Array]:
        link_to_camera = np.linalg.inv(pose)
        return {name: link_to_camera @ each for name, each in self.link_poses(index, delay_s).items()}

    def _surface(
        self,
        mesh: ArmMesh,
        drawn: Rendering,
        chosen: NDArray[np.int64],
        index: int,
        pose: Array,
        delay_s: float,
    ) -> ExpectedSurface:
        points = moved(pose, drawn.points[chosen])
        motions = self.motions(index, delay_s, mesh.links)[drawn.shapes[chosen]]
        velocities = np.einsum("nij,nj->ni", motions[..., :3], points) + motions[..., 3]
        normals = drawn.normals[chosen] @ pose[:3, :3].T
        return ExpectedSurface(
            points, normals, velocities, np.full(len(points), ARM), np.full(len(points), index)
        )


def moved(pose: Array, points: Array) -> Array:
    """Return points (n, 3) transformed by a pose."""
    return points @ pose[:3, :3].T + pose[:3, 3]


def on_edge(depth_m: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Return which pixels lie beside a step in depth or a hole."""
    spread_m = cv2.morphologyEx(depth_m, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return np.asarray(spread_m > _EDGE_SHARE * depth_m * np.maximum(depth_m, 1))


def some(indices: NDArray[np.int64], most: int) -> NDArray[np.int64]:
    """Return a random sample of at most `most` indices.

    A fixed stride could line up with a picture's rows.
    """
    return indices if len(indices) <= most else np.random.default_rng(0).choice(indices, most, replace=False)
