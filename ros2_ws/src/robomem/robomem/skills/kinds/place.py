"""`place`: puts down what the hand holds, in, on or over the target."""

from typing import Literal

import numpy as np

from robomem.config import Config
from robomem.records import TABLE, Proposition, Skill
from robomem.records.predicates import PREDICATES
from robomem.skills.aiming import aim, blind_reach, from_above
from robomem.skills.definition import GIVE_M, Plan, Script, SkillDefinition
from robomem.skills.grasp_scene import GraspScene, GroundingError
from robomem.skills.grasps import SHUT_M
from robomem.skills.parameters import Targeted
from robomem.skills.placements import place

_SPARE_M = 0.004  # fingers that are this near to fully open hold nothing


class PlaceParameters(Targeted):
    example = '"target": T, "expect": "inside"|"on"|"over", "counted": false'

    expect: Literal["inside", "on", "over"] = "on"
    counted: bool = False


class Place(SkillDefinition):
    kind = "place"
    past_tense = "put"
    description = (
        'puts down what is held, where there is room; "over" covers T with it. To put it there several '
        'times, mark each of those "counted", and place it on "table" in between.'
    )
    parameters = PlaceParameters

    def describe(self, config: Config) -> str:
        return "" if config.robot.fixed_tool else self.description

    def add_to(self, plan: Plan, given: PlaceParameters) -> None:
        if not (thing := plan.held):
            raise GroundingError("the hand holds nothing; pick first")
        base = plan.destination(given.target)
        if base.entity_id == thing.entity_id:
            raise GroundingError(f"the target is the {thing.label} itself")
        if given.expect == "over" and base.entity_id != TABLE:
            outcome = Proposition.of("covered_by", base.entity_id, thing.entity_id)
        else:  # words for it vary, as in "in the tray"; what the observer reports does not
            outcome = Proposition.of("inside" if base.is_container else "on", thing.entity_id, base.entity_id)
        skill = Skill.place(thing.entity_id, base.entity_id, outcome)
        text = f"Put the {thing.label} {PREDICATES[outcome.predicate].placing} the {base.label}"
        plan.add(text, skill.but(target=plan.target(base, given.target)), counted=given.counted)

    def ground(self, scene: GraspScene, skill: Skill) -> Skill:
        (target, point), held = aim(scene, skill), scene.held
        if held and skill.carried_id in ("", held.entity_id):
            covers = any(outcome.predicate == "covered_by" for outcome in skill.postconditions)
            reach = place(scene, held, target, np.array(point[:2]) if point else None, covers=covers)
            return from_above(
                scene, skill.but(carried_id=held.entity_id), reach, target, -float(scene.load[2])
            )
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
