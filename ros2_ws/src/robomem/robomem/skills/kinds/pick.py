"""`pick`: lifts a thing, by a given grasp or by the one that leaves the fingers the most room."""

import math

import numpy as np

from robomem.config import Config
from robomem.geometry import WALL_M, outside_by
from robomem.records import Entity, Pose, Skill, Vector
from robomem.robot.transforms import from_pose, pointing_down, yaw_of
from robomem.skills.aiming import aim_empty_hand, blind_reach, from_above
from robomem.skills.definition import REACHED_M, Plan, Script, SkillDefinition
from robomem.skills.grasp_scene import ROOMY_M, TIGHTEST_M, GraspScene, GroundingError, Reach, bearing, yaws
from robomem.skills.grasps import grasp_at, grasps_of
from robomem.skills.parameters import Targeted, Yaw

# Fingers that open wider forgive an error of measurement; narrower ones find room. Each has its cost.
_OPENINGS_M = ((0.012, 0.0), (0.0, 0.003), (-0.007, 0.009))


class PickParameters(Targeted):
    yaw_deg: Yaw | None = None


class Pick(SkillDefinition):
    kind = "pick"
    past_tense = "picked up"
    description = (
        'lifts it and keeps holding it, even after "done". The grasp is found for you; add "yaw_deg" to grip '
        "at T's very point with that yaw."
    )
    parameters = PickParameters

    def describe(self, config: Config) -> str:
        return "" if config.robot.fixed_tool else self.description

    def add_to(self, plan: Plan, given: PickParameters) -> None:
        thing = plan.thing(given.target)
        if given.yaw_deg is not None or not (plan.held and plan.held.entity_id == thing.entity_id):
            plan.require_empty_hand()
        skill = self.on(thing.entity_id)
        if given.yaw_deg is not None:
            grasp = pointing_down(plan.position(given.target), math.radians(given.yaw_deg))
            skill = skill.but(target=skill.target.but(pose=grasp))
        plan.add(f"Pick up the {thing.label}", skill)

    def on(self, entity_id: str) -> Skill:
        return Skill.pick(entity_id)

    def ground(self, scene: GraspScene, skill: Skill) -> Skill:
        entity, spot = aim_empty_hand(scene, skill)
        if not entity:
            return from_above(scene, skill, blind_reach(scene, spot), None)
        if entity.state != "visible":
            raise GroundingError(f"the {entity.label} is out of sight")
        asked = skill.target.pose
        yaw = _yaw_asked(asked) if asked and asked.position == spot else None  # unless the thing has left it
        reach = best_grasp(scene, entity) if yaw is None else given_grasp(scene, entity, spot, yaw)
        return from_above(scene, skill, reach, entity, reach.position[2] - entity.position[2])

    def script(self, arm: Script, skill: Skill) -> None:
        assert skill.target.pose
        arm.reach(skill.waypoints, [skill.target.pose], skill.width_m)
        arm.settle(skill.target.pose, REACHED_M)
        arm.grip(0.0)
        arm.shift_to(skill.waypoints[-1].position)


def given_grasp(scene: GraspScene, entity: Entity, point: Vector, yaw: float) -> Reach:
    gripper = scene.robot.gripper
    grasp = grasp_at(entity, scene.points[entity.entity_id], gripper, np.array(point[:2]), yaw)
    if not grasp:
        raise GroundingError(f"the fingers cannot close on the {entity.label} at that point and yaw")
    x, y, z = grasp.position
    others, within = _neighbours(scene, entity)
    for wider_m, _ in _OPENINGS_M:
        opening_m = min(grasp.opening_m + wider_m, gripper.open_width_m)
        if scene.hand_clearance(np.array([[x, y]]), yaw, z, opening_m, others, within)[0] >= TIGHTEST_M:
            return Reach([x, y, z], yaw, opening_m)
    raise GroundingError(f"there is no room for the fingers at that point and yaw of the {entity.label}")


def best_grasp(scene: GraspScene, entity: Entity) -> Reach:
    grasps = grasps_of(entity, scene.points[entity.entity_id], scene.robot.gripper)
    if not grasps:
        raise GroundingError(f"the {entity.label} is too wide for the gripper")
    centre = np.array(entity.position[:2])
    others, within = _neighbours(scene, entity)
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


def _neighbours(scene: GraspScene, entity: Entity) -> tuple[list[Entity], Entity | None]:
    """Return what stands near the entity, and the container that it is in."""
    centre = np.array(entity.position[:2])
    others = [o for o in scene.standing if o is not entity and outside_by(o, centre) < entity.radius_m + 0.15]
    around = (other for other in others if other.is_container and outside_by(other, centre) < 0)
    within = min((o for o in around if o.radius_m > entity.radius_m), key=lambda o: o.radius_m, default=None)
    return others, within


def _yaw_asked(pose: Pose) -> float | None:
    """Return the yaw of a pose that points down. One with no orientation of its own only names a point."""
    return yaw_of(tool) if (tool := from_pose(pose))[2, 2] < 0 else None
