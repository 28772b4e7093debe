"""`pick`: lifts a thing, by the grasp that leaves the fingers the most room."""

import math

import numpy as np

from robomem.geometry import WALL_M, outside_by
from robomem.records import Entity, Skill
from robomem.skills.aiming import aim_empty_hand, blind_reach, from_above
from robomem.skills.definition import REACHED_M, Script, SkillDefinition
from robomem.skills.grasp_scene import ROOMY_M, TIGHTEST_M, GraspScene, GroundingError, Reach, bearing, yaws
from robomem.skills.grasps import grasps_of

# Fingers that open wider forgive an error of measurement; narrower ones find room. Each has its cost.
_OPENINGS_M = ((0.012, 0.0), (0.0, 0.003), (-0.007, 0.009))


class Pick(SkillDefinition):
    kind = "pick"
    past_tense = "picked up"

    def on(self, entity_id: str) -> Skill:
        return Skill.pick(entity_id)

    def ground(self, scene: GraspScene, skill: Skill) -> Skill:
        entity, spot = aim_empty_hand(scene, skill)
        if not entity:
            return from_above(scene, skill, blind_reach(scene, spot), None)
        reach = best_grasp(scene, entity)
        return from_above(scene, skill, reach, entity, reach.position[2] - entity.position[2])

    def script(self, arm: Script, skill: Skill) -> None:
        assert skill.target.pose
        arm.reach(skill.waypoints, [skill.target.pose], skill.width_m)
        arm.settle(skill.target.pose, REACHED_M)
        arm.grip(0.0)
        arm.shift_to(skill.waypoints[-1].position)


def best_grasp(scene: GraspScene, entity: Entity) -> Reach:
    if entity.state != "visible":
        raise GroundingError(f"the {entity.label} is out of sight")
    grasps = grasps_of(entity, scene.points[entity.entity_id], scene.robot.gripper)
    if not grasps:
        raise GroundingError(f"the {entity.label} is too wide for the gripper")
    centre = np.array(entity.position[:2])
    others = [o for o in scene.standing if o is not entity and outside_by(o, centre) < entity.radius_m + 0.15]
    around = (other for other in others if other.is_container and outside_by(other, centre) < 0)
    within = min((o for o in around if o.radius_m > entity.radius_m), key=lambda o: o.radius_m, default=None)
    options = []
    for grasp in grasps:
        x, y, z = grasp.position
        (yaw,) = yaws(centre, grasp.yaw, 1)
        tool = np.array([[x, y]])
        for wider_m, cost_m in _OPENINGS_M:
            opening_m = min(
                grasp.opening_m + wider_m * (grasp.width_m > WALL_M), scene.robot.gripper.open_width_m
            )
            room_m = float(scene.hand_clearance(tool, yaw, z, opening_m, others, within)[0])
            # A rim is taken on its side, where the hand hides least from the front, and the near side first.
            awkward_m = 0.001 * abs(yaw - bearing(centre)) + 0.005 * math.hypot(x, y)
            score = min(room_m, ROOMY_M) - grasp.cost_m - cost_m - awkward_m
            options.append((room_m >= 2 * TIGHTEST_M, score, Reach([x, y, z], yaw, opening_m)))
            if room_m > ROOMY_M:
                break
    has_room, _, reach = max(options)
    if not has_room:
        raise GroundingError(f"there is no room for the fingers around the {entity.label}")
    return reach
