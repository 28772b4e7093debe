"""Finds the thing at a pixel or at a point in space."""

import math

import numpy as np

from robomem.errors import RobomemError
from robomem.geometry import MARGIN_M, outside_by
from robomem.perception.captures import Capture
from robomem.perception.tracking.track import Track
from robomem.perception.tracking.tracks import Tracks
from robomem.records import Entity, Skill, Vector
from robomem.robot.pinhole import is_inside, point_at
from robomem.volumes import distance_to

_NEAR_PX = 1.5  # of a view, by which a click may miss


class BareTableError(RobomemError):
    """Raised for a point at which the cameras see only the table."""


def with_entity(skill: Skill, tracks: Tracks, capture: Capture) -> Skill:
    """Return the skill with the id of the thing at its target, if the target was only a point."""
    target = skill.target
    if target.entity_id or not target.pose:
        return skill
    try:
        track = track_at(target.pose.position, tracks, capture)
    except BareTableError:
        if skill.kind == "pick" and capture.frames.frames[0].has_depth:
            raise
        return skill
    return skill.but(target=target.but(entity_id=track.id))


def track_at_pixel(pixel: tuple[float, float], camera: str, tracks: Tracks, capture: Capture) -> Track:
    """Return the thing that shows at a pixel (x, y) of a camera, by default of the lead camera."""
    frames = {frame.camera: frame for frame in capture.frames.frames}
    if (frame := frames.get(camera or next(iter(frames)))) is None:
        raise RobomemError(f"there is no camera '{camera}'; choose one of {', '.join(frames)}")
    where = "({:g}, {:g})".format(*pixel)
    if not is_inside(frame, pixel):
        height, width = frame.depth_m.shape
        raise RobomemError(f"pixel {where} is outside the {width}×{height} picture; give x, then y")
    if state := tracks.cameras.get(frame.camera):
        at = np.array(pixel[::-1])[:, None] / state.view.stride
        misses = {
            track: np.hypot(*(np.divmod(pixels, state.view.shape[1]) - at)).min(initial=np.inf)
            for track, pixels in state.kept.items()
        }
        if misses and misses[nearest := min(misses, key=misses.__getitem__)] < _NEAR_PX:
            return nearest
    if (position := point_at(frame, pixel)) is None:
        raise RobomemError(f"the camera has no depth at pixel {where}; click on the middle of a thing")
    return track_at(position, tracks, capture, f"pixel {where}")


def track_at(position: Vector, tracks: Tracks, capture: Capture, where: str = "") -> Track:
    """Return the thing that has this point on its surface. A candidate there is given an id."""
    if not all(map(math.isfinite, position)):
        raise RobomemError(f"{position} is not a point; give three finite numbers, in metres")
    where, point = where or "({:.2f}, {:.2f}, {:.2f})".format(*position), np.array(position)[:, None]
    standing = tracks.standing()
    if on := [tracks[e.entity_id] for e in standing if distance_to(e, point)[0] < MARGIN_M]:
        return min(
            on, key=lambda t: np.linalg.norm(t.points - point, axis=0).min() + 0.05 * t.entity.radius_m
        )
    if capture.posture and capture.posture.contains(point.astype(np.float32))[0]:
        raise RobomemError(f"{where} is on the robot; point at an object")
    for camera in tracks.cameras.values():
        for candidate in camera.candidates:
            if distance_to(entity := tracks.as_entity(candidate.detection), point)[0] < MARGIN_M:
                return tracks.admit(candidate, camera, entity)
    if around := [entity for entity in standing if _is_in(entity, position)]:
        return tracks[min(around, key=lambda entity: entity.radius_m).entity_id]
    if position[2] > capture.table.z_m + 2 * MARGIN_M:
        raise RobomemError(f"{where} is empty space; point at the middle of an object")
    raise BareTableError(f"{where} is bare table; point at the middle of an object")


def _is_in(entity: Entity, position: Vector) -> bool:
    level = entity.position[2] - MARGIN_M < position[2] < entity.top_m + MARGIN_M
    return level and bool(outside_by(entity, np.array(position[:2])) < 0)
