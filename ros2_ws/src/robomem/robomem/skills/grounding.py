"""Turns a skill's entity or point into poses for the tool."""

import numpy as np

from robomem.geometry import outside_by
from robomem.records import TABLE, Entity, Pose, Skill, Vector
from robomem.robot.transforms import pointing_down
from robomem.skills.grasp_scene import BLIND_HEIGHT_M, GraspScene, GroundingError, Reach, bearing
from robomem.skills.grasps import SHUT_M
from robomem.skills.picks import pick
from robomem.skills.placements import place
from robomem.skills.pushes import push

AIMED = ("pick", "place", "press", "push")
_HOVER_M = 0.2  # over the table, and over all that stands on it by the next value at least
_HEADROOM_M = 0.08
_PRESS_M = 0.008
_SPARE_M = 0.004  # fingers that are this near to fully open hold nothing


def ground(scene: GraspScene, skill: Skill) -> Skill:
    """The target's pose becomes the tool's. Waypoints: one to hover at, then the end of a push."""
    if skill.kind not in AIMED:
        raise GroundingError(f"'{skill.kind}' is not one of {', '.join(AIMED)}")
    entity, point = _aim(scene, skill)
    ends: tuple[Pose, ...] = ()
    if skill.kind == "place":
        reach = _place(scene, skill, entity, point)
        skill = skill.but(carried_id=scene.held.entity_id if scene.held else "")
    elif scene.held:
        raise GroundingError(f"the hand holds the {scene.held.label}")
    elif (spot := point or ((*entity.position[:2], entity.top_m) if entity else None)) is None:
        raise GroundingError("the table stays put")
    elif skill.kind == "press":
        reach = Reach([*spot[:2], _press_z(scene, spot[2])], bearing(spot), 0.0)
    elif skill.kind == "push":
        if not skill.waypoints:
            raise GroundingError("a push needs a waypoint where it is to end")
        reach, end = push(scene, entity, spot, skill.waypoints[-1].position)
        ends = (pointing_down(end, reach.yaw),)
    else:
        reach = pick(scene, entity) if entity else _blind(scene, spot)
    hover = [*reach.position[:2], _hover_z(scene, reach, _hanging_m(scene, reach, skill, entity))]
    if hover[2] > scene.robot.workspace.max[2]:
        raise GroundingError(
            f"there is no room over the {entity.label if entity else 'target'} in the workspace"
        )
    return skill.but(
        target=skill.target.but(pose=pointing_down(reach.position, reach.yaw)),
        waypoints=(pointing_down(hover, reach.yaw), *ends),
        width_m=min(reach.opening_m, scene.robot.gripper.open_width_m),
    )


def _aim(scene: GraspScene, skill: Skill) -> tuple[Entity | None, Vector | None]:
    """The target's entity, unless it is the table, and its point, unless the entity has since left that."""
    entity_id, point = skill.target.entity_id, skill.target.pose.position if skill.target.pose else None
    if not (entity_id or point):
        raise GroundingError(f"a {skill.kind} needs a target")
    entity = scene.find(entity_id) if entity_id not in ("", TABLE) else None
    if entity and point and outside_by(entity, np.array(point[:2])) > 0.01:
        return entity, None
    return entity, point


def _place(scene: GraspScene, skill: Skill, target: Entity | None, point: Vector | None) -> Reach:
    if scene.held and skill.carried_id in ("", scene.held.entity_id):
        covers = any(outcome.predicate == "covered_by" for outcome in skill.postconditions)
        return place(scene, scene.held, target, np.array(point[:2]) if point else None, covers=covers)
    grips = SHUT_M < scene.posture.gripper_width_m < scene.robot.gripper.open_width_m - _SPARE_M
    if point and grips and not skill.carried_id:
        return _blind(scene, point)
    raise GroundingError(f"the hand does not hold {skill.carried_id or 'anything'}")


def _blind(scene: GraspScene, point: Vector) -> Reach:
    """For a thing that no camera has measured."""
    return Reach([*point[:2], point[2] + BLIND_HEIGHT_M], bearing(point), scene.robot.gripper.open_width_m)


def _press_z(scene: GraspScene, surface_z_m: float) -> float:
    return max(surface_z_m - _PRESS_M, scene.table_z_m + 0.001) + scene.robot.gripper.fingertip_m


def _hanging_m(scene: GraspScene, reach: Reach, skill: Skill, entity: Entity | None) -> float:
    """Return how far what is carried, or is about to be, hangs below the tool."""
    if scene.held:
        return float(scene.posture.tool_to_base[2, 3]) - scene.held.position[2]
    return reach.position[2] - entity.position[2] if entity and skill.kind == "pick" else 0.0


def _hover_z(scene: GraspScene, reach: Reach, hanging_m: float) -> float:
    tallest = max((entity.top_m for entity in scene.standing if entity.entity_id), default=scene.table_z_m)
    over_all = tallest + max(_HEADROOM_M, hanging_m + _HEADROOM_M / 2)
    return max(scene.table_z_m + _HOVER_M, over_all, reach.position[2] + _HEADROOM_M)
