"""What the aimed skills share: finding the target, and the pose to hover at over it."""

import numpy as np

from robomem.geometry import outside_by
from robomem.records import TABLE, Entity, Skill, Vector
from robomem.robot.transforms import pointing_down
from robomem.skills.grasp_scene import BLIND_HEIGHT_M, GraspScene, GroundingError, Reach, bearing

_HOVER_M = 0.2  # over the table, and over all that stands on it by the next value at least
_HEADROOM_M = 0.08


def aim(scene: GraspScene, skill: Skill) -> tuple[Entity | None, Vector | None]:
    """Return the target's entity, unless it is the table, and its point, unless the entity has left that."""
    entity_id, point = skill.target.entity_id, skill.target.pose.position if skill.target.pose else None
    if not (entity_id or point):
        raise GroundingError(f"a {skill.kind} needs a target")
    entity = scene.find(entity_id) if entity_id not in ("", TABLE) else None
    if entity and point and outside_by(entity, np.array(point[:2])) > 0.01:
        return entity, None
    return entity, point


def aim_empty_hand(scene: GraspScene, skill: Skill) -> tuple[Entity | None, Vector]:
    """Return the target's entity, and the spot to touch: its point, or else the middle of its top."""
    entity, point = aim(scene, skill)
    if scene.held:
        raise GroundingError(f"the hand holds the {scene.held.label}")
    if (spot := point or ((*entity.position[:2], entity.top_m) if entity else None)) is None:
        raise GroundingError("the table stays put")
    return entity, spot


def blind_reach(scene: GraspScene, point: Vector) -> Reach:
    """Return a grasp for a thing that no camera has measured."""
    return Reach([*point[:2], point[2] + BLIND_HEIGHT_M], bearing(point), scene.robot.gripper.open_width_m)


def from_above(
    scene: GraspScene, skill: Skill, reach: Reach, entity: Entity | None, hanging_m: float = 0.0
) -> Skill:
    """Return the skill with the reach as its target's pose, and one waypoint to hover at.

    `hanging_m` is how far what is carried hangs below the tool.
    """
    tallest = max((other.top_m for other in scene.standing if other.entity_id), default=scene.table_z_m)
    over_all = tallest + max(_HEADROOM_M, hanging_m + _HEADROOM_M / 2)
    hover_z = max(scene.table_z_m + _HOVER_M, over_all, reach.position[2] + _HEADROOM_M)
    if hover_z > scene.robot.workspace.max[2]:
        raise GroundingError(
            f"there is no room over the {entity.label if entity else 'target'} in the workspace"
        )
    return skill.but(
        target=skill.target.but(pose=pointing_down(reach.position, reach.yaw)),
        waypoints=(pointing_down([*reach.position[:2], hover_z], reach.yaw),),
        width_m=min(reach.opening_m, scene.robot.gripper.open_width_m),
    )
