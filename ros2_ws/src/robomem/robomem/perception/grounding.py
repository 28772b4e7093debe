"""Turns a skill's entity or point into poses for the tool."""

import numpy as np

from robomem.perception.geometry import outside_by
from robomem.perception.grasps import grasp_of
from robomem.perception.hand import SHUT_M
from robomem.perception.picking import pick
from robomem.perception.placing import place
from robomem.perception.pushing import push
from robomem.perception.stage import BLIND_HEIGHT_M, GroundingError, Reach, Stage, bearing
from robomem.records import TABLE, Entity, Pose, Skill, Vector
from robomem.robot.transforms import pointing_down

AIMED = ("pick", "place", "press", "push")
_HOVER_M = 0.2  # over the table, and over all that stands on it by the next value at least
_HEADROOM_M = 0.08
_PRESS_M = 0.008
_SPARE_M = 0.004  # fingers that are this near to fully open hold nothing


def ground(stage: Stage, skill: Skill) -> Skill:
    """The target's pose becomes the tool's. Waypoints: one to hover at, then the end of a push."""
    if skill.kind not in AIMED:
        raise GroundingError(f"'{skill.kind}' is not one of {', '.join(AIMED)}")
    entity, point = _aim(stage, skill)
    ends: tuple[Pose, ...] = ()
    if skill.kind == "place":
        reach = _place(stage, skill, entity, point)
        skill = skill.but(carried_id=stage.held.entity_id if stage.held else "")
    elif stage.held:
        raise GroundingError(f"the hand holds the {stage.held.label}")
    elif (spot := point or ((*entity.position[:2], entity.top_m) if entity else None)) is None:
        raise GroundingError("the table stays put")
    elif skill.kind == "press":
        reach = Reach([*spot[:2], _press_z(stage, spot[2])], bearing(spot), 0.0)
    elif skill.kind == "push":
        if not skill.waypoints:
            raise GroundingError("a push needs a waypoint where it is to end")
        reach, end = push(stage, entity, spot, skill.waypoints[-1].position)
        ends = (pointing_down(end, reach.yaw),)
    else:
        reach = pick(stage, entity) if entity else _blind(stage, spot)
    hover = [*reach.position[:2], _hover_z(stage, reach, entity if skill.kind == "pick" else stage.held)]
    return skill.but(
        target=skill.target.but(pose=pointing_down(reach.position, reach.yaw)),
        waypoints=(pointing_down(hover, reach.yaw), *ends),
        width_m=min(reach.opening_m, stage.robot.gripper.open_width_m),
    )


def _aim(stage: Stage, skill: Skill) -> tuple[Entity | None, Vector | None]:
    """The target's entity, unless it is the table, and its point, unless the entity has since left that."""
    entity_id, point = skill.target.entity_id, skill.target.pose.position if skill.target.pose else None
    if not (entity_id or point):
        raise GroundingError(f"a {skill.kind} needs a target")
    entity = stage.find(entity_id) if entity_id not in ("", TABLE) else None
    if entity and point and outside_by(entity, np.array(point[:2])) > 0.01:
        return entity, None
    return entity, point


def _place(stage: Stage, skill: Skill, target: Entity | None, point: Vector | None) -> Reach:
    if stage.held and skill.carried_id in ("", stage.held.entity_id):
        covers = any(outcome.predicate == "covered_by" for outcome in skill.postconditions)
        return place(stage, stage.held, target, np.array(point[:2]) if point else None, covers=covers)
    grips = SHUT_M < stage.posture.gripper_width_m < stage.robot.gripper.open_width_m - _SPARE_M
    if point and grips and not skill.carried_id:
        return _blind(stage, point)
    raise GroundingError(f"the hand does not hold {skill.carried_id or 'anything'}")


def _blind(stage: Stage, point: Vector) -> Reach:
    """For a thing that no camera has measured."""
    return Reach([*point[:2], point[2] + BLIND_HEIGHT_M], bearing(point), stage.robot.gripper.open_width_m)


def _press_z(stage: Stage, surface_z_m: float) -> float:
    return max(surface_z_m - _PRESS_M, stage.table_z_m + 0.001) + stage.robot.gripper.fingertip_m


def _hover_z(stage: Stage, reach: Reach, carried: Entity | None) -> float:
    grasp = grasp_of(carried) if carried and carried.pointed else None
    tallest = max((entity.top_m for entity in stage.standing), default=stage.table_z_m)
    over_all = tallest + max(_HEADROOM_M, grasp.height_m + _HEADROOM_M / 2 if grasp else 0.0)
    return max(stage.table_z_m + _HOVER_M, over_all, reach.position[2] + _HEADROOM_M)
