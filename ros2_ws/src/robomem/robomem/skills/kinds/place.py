"""`place`: puts down what the hand holds, in, on or over the target."""

import numpy as np

from robomem.records import Skill
from robomem.skills.aiming import aim, blind_reach, from_above
from robomem.skills.definition import GIVE_M, Script, SkillDefinition
from robomem.skills.grasp_scene import GraspScene, GroundingError
from robomem.skills.grasps import SHUT_M
from robomem.skills.placements import place

_SPARE_M = 0.004  # fingers that are this near to fully open hold nothing


class Place(SkillDefinition):
    kind = "place"
    past_tense = "put"

    def ground(self, scene: GraspScene, skill: Skill) -> Skill:
        (target, point), held = aim(scene, skill), scene.held
        if held and skill.carried_id in ("", held.entity_id):
            covers = any(outcome.predicate == "covered_by" for outcome in skill.postconditions)
            reach = place(scene, held, target, np.array(point[:2]) if point else None, covers=covers)
            hanging_m = float(scene.posture.tool_to_base[2, 3]) - held.position[2]
            return from_above(scene, skill.but(carried_id=held.entity_id), reach, target, hanging_m)
        grips = SHUT_M < scene.posture.gripper_width_m < scene.robot.gripper.open_width_m - _SPARE_M
        if point and grips and not skill.carried_id:
            return from_above(scene, skill, blind_reach(scene, point), target)
        raise GroundingError(f"the hand does not hold {skill.carried_id or 'anything'}")

    def script(self, arm: Script, skill: Skill) -> None:
        assert skill.target.pose
        arm.reach(skill.waypoints, [skill.target.pose])
        arm.settle(skill.target.pose, GIVE_M)
        arm.grip(skill.width_m)
        arm.shift_to(skill.waypoints[-1].position)
