"""Finds where the arm would run into itself. FCL measures the gaps between its shapes' convex hulls."""

import itertools
import logging
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import fcl
import numpy as np
from scipy.spatial import ConvexHull

from robomem.config import RobotConfig
from robomem.errors import RobomemError
from robomem.files import suggest
from robomem.robot.kinematics import Kinematics
from robomem.robot.transforms import Array

_CLEARANCE_M = 0.005
_NOISE_M = 1e-4
_DEPTH_FACES = 200  # the largest of a hull, along whose normals an overlap is measured
_OPENINGS = 5  # at which the fingers' shapes are taken, from closed to open


class _LinkContact(NamedTuple):
    links: tuple[str, str]
    bodies: tuple[int, int]  # each link's `_Part.joints`
    step: int
    gap_m: float


class _Part:
    """The convex hull of one shape on a link. `joints` counts the arm's joints between it and the base."""

    def __init__(self, link: str, joints: int, points: Array) -> None:
        self.link, self.joints = link, joints
        hull = ConvexHull(np.vstack([points, points[0] + _NOISE_M * np.eye(3)]))  # a flat shape gets a volume
        self._vertices, (a, b, c) = hull.points[hull.vertices], hull.points[hull.simplices.T]
        areas = np.linalg.norm(np.cross(b - a, c - a), axis=1)
        self._normals = hull.equations[areas.argsort()[-_DEPTH_FACES:], :3]
        self.centre = (self._vertices.min(axis=0) + self._vertices.max(axis=0)) / 2
        self.radius = float(np.linalg.norm(self._vertices - self.centre, axis=1).max())
        corners = np.searchsorted(hull.vertices, hull.simplices)
        faces = np.column_stack([np.full(len(corners), 3), corners])
        self._solid = fcl.CollisionObject(fcl.Convex(self._vertices, len(faces), faces.ravel().tolist()))

    def moved_m(self, pose: Array, others: Array) -> Array:
        """Return a bound on how far any of its points moves from one pose to each of the others."""
        change = (others - pose)[:, :3]
        chords = np.linalg.norm(change[..., :3], axis=(1, 2)) / np.sqrt(2)  # of the turn, on a unit sphere
        return np.linalg.norm(change @ [*self.centre, 1], axis=1) + self.radius * chords

    def gap_to(self, other: "_Part", other_to_self: Array) -> float:
        """Return the distance between the two, or minus the depth by which they overlap."""
        rotation, shift = other_to_self[:3, :3], other_to_self[:3, 3]
        self._solid.setTransform(fcl.Transform())
        other._solid.setTransform(fcl.Transform(rotation, shift))
        if (gap_m := fcl.distance(self._solid, other._solid)) > 0:
            return float(gap_m)
        # FCL's signed distance may throw a C++ exception, so the depth is taken along the faces' normals.
        axes = np.vstack([self._normals, -other._normals @ rotation.T]).T
        theirs = other._vertices @ rotation.T + shift
        return float(((theirs @ axes).min(axis=0) - (self._vertices @ axes).max(axis=0)).max())


class SelfCollision:
    """Checks a path for links that come too close to each other.

    It skips the pairs that are meant to touch, which a URDF does not list: neighbours across one joint, the
    hand's own parts, shapes that touch at `home`, and `robot.allowed_collisions`. A finger counts as being at
    every opening at once, so gripping needs no check.
    """

    def __init__(self, robot: RobotConfig, kinematics: Kinematics) -> None:
        self._kinematics = kinematics
        urdf = kinematics.urdf
        for link in itertools.chain(*robot.allowed_collisions):
            if link not in urdf.links:
                raise RobomemError(
                    f"robot.allowed_collisions names the link '{link}', which the URDF lacks; "
                    f"{suggest(link, urdf.links)}"
                )
        self._frames = [urdf.root_link, *(joint.child for joint in urdf.joints if joint.name in robot.joints)]
        self._parts = sorted(self._parts_of(robot), key=lambda part: part.joints)
        allowed, home = (
            set(map(frozenset, robot.allowed_collisions)),
            self._frame_poses(kinematics.home[None]),
        )
        self._clearances_m: dict[tuple[int, int], float] = {}
        for (i, first), (j, second) in itertools.combinations(enumerate(self._parts), 2):
            if second.joints - first.joints > 1 and {first.link, second.link} not in allowed:
                gap_m = first.gap_to(second, _relative(home, first, second)[0])
                if gap_m > _NOISE_M:  # parts that are built close together keep half of that gap
                    self._clearances_m[i, j] = min(_CLEARANCE_M, gap_m / 2)

    def colliding_links(self, path: Array, starts: Array) -> tuple[str, str] | None:
        """Return two links that come too close at one of these postures, or None.

        Links that are too close at one of `starts` may stay so or part, but not close in or meet again.
        """
        at_starts: list[_LinkContact] | None = None
        leaving: defaultdict[tuple[int, int], dict[int, _LinkContact]] = defaultdict(dict)
        for contact in self._contacts(path):
            at_starts = list(self._contacts(starts)) if at_starts is None else at_starts
            least_m = min((old.gap_m for old in at_starts if old.bodies == contact.bodies), default=np.inf)
            if contact.gap_m < least_m - _NOISE_M:
                return contact.links
            leaving[contact.bodies][contact.step] = contact
        return next((steps[max(steps)].links for steps in leaving.values() if max(steps) >= len(steps)), None)

    def _contacts(self, path: Array) -> Iterator[_LinkContact]:
        if not self._clearances_m:
            return
        poses, parts = self._frame_poses(path), self._parts
        centres = np.stack([poses[:, part.joints, :3] @ [*part.centre, 1] for part in parts], axis=1)
        radii = np.array([part.radius for part in parts])
        firsts, seconds = np.array([*self._clearances_m]).T
        between = centres[:, firsts] - centres[:, seconds]
        reach_m = radii[firsts] + radii[seconds] + _CLEARANCE_M
        near = np.einsum("spx,spx->sp", between, between) < reach_m**2  # by their bounding spheres
        for pair in np.flatnonzero(near.any(axis=0)):
            i, j, steps = firsts[pair], seconds[pair], np.flatnonzero(near[:, pair])
            first, second, clearance_m = parts[i], parts[j], self._clearances_m[i, j]
            relative = _relative(poses[steps], first, second)
            while steps.size:
                if (gap_m := first.gap_to(second, relative[0])) < clearance_m:
                    yield _LinkContact(
                        (first.link, second.link), (first.joints, second.joints), steps[0], gap_m
                    )
                # Postures at which the part cannot have moved far enough to close the gap need no look.
                unsure = second.moved_m(relative[0], relative[1:]) > gap_m - clearance_m
                steps, relative = steps[1:][unsure], relative[1:][unsure]

    def _frame_poses(self, path: Array) -> Array:
        poses = self._kinematics.chain_poses(path)
        return np.stack([poses[link] for link in self._frames], axis=1)

    def _parts_of(self, robot: RobotConfig) -> list[_Part]:
        """Return each shape in the frame of the last arm joint that moves it."""
        urdf, gripper = self._kinematics.urdf, robot.gripper
        try:
            shapes, why_none = urdf.shapes(), "the URDF has no collision shapes"
        except RobomemError as error:
            shapes, why_none = [], str(error)
        if not shapes:
            logging.getLogger(__name__).warning("the guard cannot check self-collision: %s", why_none)
        joints = {urdf.root_link: 0}
        for joint in urdf.joints:
            joints[joint.child] = joints[joint.parent] + (joint.name in robot.joints)
        openings = np.linspace(gripper.closed_position, gripper.open_position, _OPENINGS)
        hands = [self._kinematics.link_poses({gripper.joint: opening}) for opening in openings]
        parts = []
        for shape in shapes:
            frame = self._frames[joints[shape.link]]
            places = [np.linalg.inv(hand[frame]) @ hand[shape.link] @ shape.shape_to_link for hand in hands]
            moved = [shape.vertices @ place[:3, :3].T + place[:3, 3] for place in np.unique(places, axis=0)]
            parts.append(_Part(shape.link, joints[shape.link], np.vstack(moved)))
        return parts


def _relative(poses: Array, first: _Part, second: _Part) -> Array:
    return np.linalg.inv(poses[:, first.joints]) @ poses[:, second.joints]
