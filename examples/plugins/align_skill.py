"""A new skill with its own predicate: "align the box" turns a thing to lie along the robot's x axis."""

import math

from robomem.records import Entity, Skill
from robomem.robot.transforms import from_pose, pointing_down, yaw_of
from robomem.skills.definition import GIVE_M, GraspScene, GroundingError, Script, SkillDefinition
from robomem.skills.kinds.pick import Pick

LIFT_M = 0.02
ALIGNED_RAD = math.radians(10)


class Align(SkillDefinition):
    kind = "align"
    past_tense = predicate = "aligned"
    description = "turns T until its long side lies along x."

    def holds(self, entity: Entity) -> bool | None:
        """The observer asks this after the skill, and for as long as the memory believes `aligned`."""
        turn = turn_for(entity)
        return None if turn is None else abs(turn) < ALIGNED_RAD

    def ground(self, scene: GraspScene, skill: Skill) -> Skill:
        """Grip it as `pick` would, and add the pose in which to let it go."""
        entity, gripping = scene.find(skill.target.entity_id), Pick().ground(scene, skill)
        if (turn := turn_for(entity)) is None:
            raise GroundingError(f"the {entity.label} has no long side")
        grasp = gripping.target.pose
        assert grasp
        turned = pointing_down(grasp.position, yaw_of(from_pose(grasp)) + turn)
        return gripping.but(waypoints=(*gripping.waypoints, turned))

    def script(self, arm: Script, skill: Skill) -> None:
        (hover, turned), grasp = skill.waypoints, skill.target.pose
        assert grasp
        x, y, z = grasp.position
        arm.reach([hover], [grasp], skill.width_m)
        arm.grip(0.0)
        lifted = [pose.but(position=(x, y, z + LIFT_M)) for pose in (grasp, turned)]
        arm.move([*lifted, turned], touching=True)
        arm.settle(turned, GIVE_M)
        arm.grip(skill.width_m)
        arm.shift_to(hover.position)


def turn_for(entity: Entity) -> float | None:
    """Return the smallest turn that aligns it, in radians; None if it is round or square."""
    along_m, across_m, _ = entity.size
    if entity.is_round or math.isclose(along_m, across_m, rel_tol=0.2):
        return None
    return -math.remainder(entity.yaw + (along_m < across_m) * math.pi / 2, math.pi)
