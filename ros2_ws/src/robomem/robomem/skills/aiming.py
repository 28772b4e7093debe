"""What the aimed skills share: finding the target, and the pose to hover at over it."""

import math

import numpy as np

from robomem.geometry import outside_by
from robomem.records import TABLE, Entity, Pose, Skill, Vector
from robomem.robot.transforms import from_pose, pointing_down, to_pose
from robomem.skills.grasp_scene import BLIND_HEIGHT_M, GraspScene, GroundingError, Reach, bearing
from robomem.skills.reachability import MAX_LEAN_RAD, can_point_down, leaning

_ROOMY_HOVER_M = 0.2  # over the table, and over all that stands on it by the next value at least
_HEADROOM_M = 0.08
_LEAST_HEADROOM_M = 0.025  # under the fingers and their load, for an arm that cannot go so high
_DIP_M = 0.02  # of that, what a load's edge may use up when the hand leans


def aim(scene: GraspScene, skill: Skill) -> tuple[Entity | None, Vector | None]:
    """Return a skill's target as an entity and a point.

    The table has no entity, and a point that the entity has moved away from is dropped.
    """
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
    width_m = scene.robot.gripper.open_width_m
    return scene.reach_around([*point[:2], point[2] + BLIND_HEIGHT_M], bearing(point), width_m)


def from_above(
    scene: GraspScene, skill: Skill, reach: Reach, entity: Entity | None, hanging_m: float = 0.0
) -> Skill:
    """Return the skill with the reach as its target's pose, and one waypoint to hover at.

    `hanging_m` is how far what is carried hangs below the tool.
    """
    load, label = scene.held or (entity if hanging_m else None), entity.label if entity else "target"
    if not (hover := _hover(scene, reach, load, hanging_m)):
        roomy_z, lowest_z = _hover_heights(scene, reach, hanging_m)
        if lowest_z > (ceiling_z := scene.robot.workspace.max[2]):
            raise GroundingError(f"there is no room over the {label} in the workspace")
        if can_point_down(scene.kinematics, reach.position, reach.yaw):
            raise GroundingError(
                f"over the {label}, the arm cannot rise the {lowest_z - scene.table_z_m:.2f} m "
                "that clear what is on the table"
            )
        # The back end refuses this, unless its motion planner finds a way.
        hover = pointing_down([*reach.position[:2], min(roomy_z, ceiling_z)], reach.yaw)
    return skill.but(
        target=skill.target.but(pose=pointing_down(reach.position, reach.yaw)),
        waypoints=(hover,),
        width_m=min(reach.opening_m, scene.robot.gripper.open_width_m),
    )


def is_in_reach(scene: GraspScene, reach: Reach, load: Entity, hanging_m: float) -> bool:
    """Whether the reach is in the workspace, and the arm can hover over it with the load and go down."""
    workspace, arm = scene.robot.workspace, scene.kinematics
    if not (
        all(workspace.min[axis] <= reach.position[axis] <= workspace.max[axis] for axis in (0, 1))
        and can_point_down(arm, reach.position, reach.yaw)
        and (hover := _hover(scene, reach, load, hanging_m))
    ):
        return False
    over = arm.solve(from_pose(hover), arm.home)
    return (
        over is not None and arm.line(over, from_pose(pointing_down(reach.position, reach.yaw))) is not None
    )


def _hover(scene: GraspScene, reach: Reach, load: Entity | None, hanging_m: float) -> Pose | None:
    """Return a pose well over the scene if the arm has one, or else one just over it, which may lean."""
    (x, y, _), ceiling_z, arm = reach.position, scene.robot.workspace.max[2], scene.kinematics
    roomy_z, lowest_z = _hover_heights(scene, reach, hanging_m)
    if roomy_z <= ceiling_z and can_point_down(arm, (x, y, roomy_z), reach.yaw):
        return pointing_down((x, y, roomy_z), reach.yaw)
    if lowest_z > ceiling_z:
        return None
    lean_rad = min(math.atan2(_DIP_M, 2 * load.radius_m), MAX_LEAN_RAD) if load else MAX_LEAN_RAD
    tool = leaning(arm, from_pose(pointing_down((x, y, lowest_z), reach.yaw)), arm.home, lean_rad)
    return None if tool is None else to_pose(tool)


def _hover_heights(scene: GraspScene, reach: Reach, hanging_m: float) -> tuple[float, float]:
    """Return a height of the tool with room to spare, and the lowest that clears the scene."""
    z, table_z = reach.position[2], scene.table_z_m
    tallest = max((other.top_m for other in scene.standing if other.entity_id), default=table_z)
    over_all = tallest + max(_HEADROOM_M, hanging_m + _HEADROOM_M / 2)
    roomy_z = max(table_z + _ROOMY_HOVER_M, over_all, z + _HEADROOM_M)
    highest = max((other.top_m for other in scene.standing), default=table_z)  # what has no id too
    below_m = max(hanging_m, scene.robot.gripper.fingertip_m)
    return roomy_z, max(highest + below_m + _LEAST_HEADROOM_M, z + _HEADROOM_M / 2)
