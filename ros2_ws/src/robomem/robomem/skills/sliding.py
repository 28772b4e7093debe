"""What `open` and `close` share: a tilted grasp on a drawer's handle, and a straight slide with it."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.spatial.transform import Rotation

from robomem.config import Config
from robomem.drawers import (
    drawer_of,
    is_closed,
    is_in,
    is_open,
    parts_of,
    room_before,
    slid,
    to_base,
    tray_of,
)
from robomem.records import Entity, Skill
from robomem.robot.transforms import Array, from_pose, pointing_down, to_pose, transform
from robomem.skills.aiming import aim_empty_hand, from_above
from robomem.skills.definition import REACHED_M, GraspScene, GroundingError, Script, SkillDefinition
from robomem.skills.grasp_scene import Reach, yaws
from robomem.volumes import distance_to

_TILTS_DEG = (30, 20, 45, 60, 75)  # from straight down, the best first
_SPARE_M = 0.02  # by which the fingers open wider than the handle
_FINGER_M = 0.016  # thick
_HAND_M = 0.1  # from the tool to the wrist
_RUN_UP_M = 0.06
_ROOM_M = 0.002
_SLIDE_S = 1.5  # slowly enough that nothing in the tray rolls


class Slide(SkillDefinition):
    """A skill that slides a drawer by its handle.

    Its waypoints are over the handle, in front of it, at the slide's end, and then the same way back.
    """

    is_observed = True

    def goal_m(self, entity: Entity, others: Sequence[Entity]) -> float:
        """Return how far the drawer is to be out, or raise `GroundingError` if something is in its way."""
        raise NotImplementedError

    def describe(self, config: Config) -> str:
        return "" if config.robot.fixed_tool or config.robot.gripper.fixed_finger else self.description

    def ground(self, scene: GraspScene, skill: Skill) -> Skill:
        entity, _ = aim_empty_hand(scene, skill)
        if not (entity and entity.drawer):
            raise GroundingError(f"the {entity.label if entity else 'target'} shows no drawer's handle")
        if scene.robot.gripper.fixed_finger:
            raise GroundingError("a gripper with a fixed finger cannot take a drawer's handle")
        if entity.state != "visible":
            raise GroundingError(f"the cameras cannot tell how far the {entity.label} is out")
        others = [other for other in scene.standing if other.entity_id != entity.entity_id and other.size[2]]
        moved = slid(entity, self.goal_m(entity, others))
        opening_m = min(entity.drawer.handle_thickness_m + _SPARE_M, scene.robot.gripper.open_width_m)
        others = [other for other in others if not is_in(entity, other)]  # those slide along
        for tilt in map(math.radians, _TILTS_DEG):
            start, end = _grasp(entity, tilt), _grasp(moved, tilt)
            if _has_room(scene, {entity: start, moved: end}, others, opening_m):
                break
        else:
            raise GroundingError(f"there is no room for the hand at the {entity.label}'s handle")
        before, after = (grasp @ transform((0, 0, -_RUN_UP_M), np.eye(3)) for grasp in (start, end))
        hover_z = (
            from_above(scene, skill, Reach(before[:3, 3].tolist(), 0.0, 0.0), entity).waypoints[0].position[2]
        )
        first, last = (transform((*pose[:2, 3], hover_z), pose[:3, :3]) for pose in (before, after))
        return skill.but(
            target=skill.target.but(pose=to_pose(start)),
            waypoints=tuple(map(to_pose, (first, before, end, after, last))),
            width_m=opening_m,
        )

    def has_poses(self, skill: Skill) -> bool:
        return len(skill.waypoints) == 5 and skill.target.pose is not None

    def script(self, arm: Script, skill: Skill) -> None:
        (first, before, end, after, last), grasp = skill.waypoints, skill.target.pose
        assert grasp
        arm.reach([first], [before, grasp], skill.width_m)
        arm.settle(grasp, REACHED_M)
        arm.grip(0.0)
        arm.move([end], touching=True, at_least_s=_SLIDE_S)
        arm.grip(skill.width_m)
        arm.move([after, last], touching=True)


def drawer_for(skill: Skill, entity: Entity) -> list[Entity]:
    """Return a drawer's parts for a skill's `GraspScene`. The first is the one that its id is to find.

    The room that it needs to open has no height, so it stops no hand, but nothing is put there unasked.
    """
    cabinet, _, front, handle = parts_of(entity)
    trays = [] if is_closed(entity) else [tray_of(entity, exposed=True)]
    rooms = [
        room.but(entity_id="", position=(*room.position[:2], entity.position[2]), size=(*room.size[:2], 0.0))
        for room in room_before(entity)
    ]
    if not any(
        goal.predicate == "inside" and goal.object == entity.entity_id for goal in skill.postconditions
    ):
        return [cabinet, *trays, front, handle, *rooms]
    if not is_open(entity):
        raise GroundingError(f"the {entity.label} is not open")
    return [*trays, cabinet, front, handle]


def _grasp(entity: Entity, tilt: float) -> Array:
    """Return the tool's pose with a finger on either side of the handle, and the wrist leaning outwards."""
    drawer = drawer_of(entity)
    position = to_base(entity, drawer.out_m + drawer.handle[0], *drawer.handle[1:])[:, 0]
    (yaw,) = yaws(position, entity.yaw + math.pi / 2, 1)
    lean = Rotation.from_rotvec(tilt * np.array([-math.sin(entity.yaw), math.cos(entity.yaw), 0.0]))
    return transform(position, lean.as_matrix() @ from_pose(pointing_down(position, yaw))[:3, :3])


def _has_room(
    scene: GraspScene, grasps: dict[Entity, Array], others: Sequence[Entity], opening_m: float
) -> bool:
    """Whether the hand clears the table, the cabinet, the front and all else, from one grasp to the other."""
    tip_m, finger_m = scene.robot.gripper.fingertip_m, opening_m / 2 + _FINGER_M
    palm = product(
        np.linspace(-1, 1, 3) * scene.robot.gripper.palm_m[0] / 2,
        np.linspace(-1, 1, 11) * scene.robot.gripper.palm_m[1] / 2,
        (tip_m - scene.robot.gripper.finger_length_m, -_HAND_M),
    )
    hand = np.array([*palm, (0.0, finger_m, tip_m), (0.0, -finger_m, tip_m)]).T
    ends = [grasp[:3, :3] @ hand + grasp[:3, 3:] for grasp in grasps.values()]
    path = np.hstack(list(np.linspace(ends[0], ends[-1], 12)))
    rooms_m = [
        path[2] - scene.table_z_m,
        *(distance_to(other, path) for other in others),
        *(
            distance_to(part, end)
            for entity, end in zip(grasps, ends, strict=True)
            for part in parts_of(entity)[:3:2]
        ),
    ]
    return bool(np.concatenate(rooms_m).min() > _ROOM_M)
