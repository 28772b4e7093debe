"""Turns a point in space into an entity: a known one, or a new one for the lump that stands there."""

import math
from collections.abc import Sequence

import numpy as np

from robomem.errors import RobomemError
from robomem.perception.geometry import MARGIN_M, on_material, outside_by
from robomem.perception.grounding import AIMED
from robomem.perception.lumps import LARGEST_M, Lump, lumps_of
from robomem.perception.pointed import fit
from robomem.perception.recent import Look
from robomem.perception.tracker import Tracker
from robomem.records import MIN_CONFIDENCE, Entity, Skill, Vector

_LONGEST_NAME = 60


class BareTableError(RobomemError):
    """Nothing stands there, or nothing that the depth image shows."""


def with_entity(skill: Skill, tracker: Tracker, looks: Sequence[Look]) -> Skill:
    """If the target is only a point, adds the entity that is there."""
    target = skill.target
    if target.entity_id or not target.pose or skill.kind not in AIMED:
        return skill
    try:
        entity = point(target.pose.position, "", tracker, looks)
    except BareTableError:
        if skill.kind == "pick" and looks[-1].frames.frames[0].has_depth:
            raise
        return skill
    return skill.but(target=target.but(entity_id=entity.entity_id))


def point(position: Vector, label: str, tracker: Tracker, looks: Sequence[Look]) -> Entity:
    name, pointed, now = " ".join(label.split())[:_LONGEST_NAME], tracker.pointed, looks[-1]
    found = _find(position, pointed.standing(), now)
    if isinstance(found, Entity):
        track = tracker.tracks[found.entity_id]
        if found.pointed and not found.name:
            track.entity = found.but(name=name)
        return track.entity
    holders = [pointed.admit(found.holder)] if found.holder else []
    track = pointed.admit(found, name)
    # Without ids of their own, its look-alikes would be taken for it whenever it is out of sight.
    lumps = lumps_of(now.views[0], pointed.standing(), now.table.z_m)
    twins = [pointed.admit(lump, name) for lump in lumps if fit(found.entity, lump.entity) >= MIN_CONFIDENCE]
    for look in looks:  # the frames of the last moments are evidence of where it rests
        stamp_ns = look.frames.stamp_ns
        seen = [new for new in (*holders, track, *twins) if pointed.find_in_place(new, look.views, stamp_ns)]
        tracker.read_placements(seen, look.frames, look.table.z_m)
    return track.entity


def _find(position: Vector, standing: Sequence[Entity], look: Look) -> Entity | Lump:
    if not all(map(math.isfinite, position)):
        raise RobomemError(f"{position} is not a point; give three finite numbers, in metres")
    where = "({:.2f}, {:.2f}, {:.2f})".format(*position)
    if known := [entity for entity in standing if _is_on(entity, position)]:
        return min(known, key=lambda entity: entity.radius_m)
    if look.posture.contains(np.array(position, np.float32)[:, None])[0]:
        raise RobomemError(f"{where} is on the robot; point at an object")
    lumps = [lump for view in look.views for lump in lumps_of(view, standing, look.table.z_m)]
    for reaches in (_is_on, _is_in):
        there = [lump for lump in lumps if reaches(lump.entity, position)]
        if whole := [lump for lump in there if lump.whole and max(lump.entity.size) < LARGEST_M]:
            return min(whole, key=lambda lump: (look.views.index(lump.view), lump.entity.radius_m))
        if there:
            raise RobomemError(
                f"the thing at {where} is partly out of view, or over {LARGEST_M} m across; "
                "move the arm away, or point at something else"
            )
    if around := [entity for entity in standing if _is_in(entity, position)]:
        return min(around, key=lambda entity: entity.radius_m)
    if position[2] > look.table.z_m + 2 * MARGIN_M:
        raise RobomemError(f"{where} is empty space; point at the middle of an object")
    if not look.frames.frames[0].has_depth:
        raise BareTableError("without depth no object can be tracked")
    raise BareTableError(f"{where} is bare table; point at the middle of an object")


def _is_on(entity: Entity, position: Vector) -> bool:
    return bool(on_material(entity, np.array(position)[:, None])[0])


def _is_in(entity: Entity, position: Vector) -> bool:
    level = entity.position[2] - MARGIN_M < position[2] < entity.top_m + MARGIN_M
    return level and bool(outside_by(entity, np.array(position[:2])) < 0)
