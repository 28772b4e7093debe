"""`pick`: lifts a thing, by a given grasp or by the one that leaves the fingers the most room."""

import math
from collections.abc import Sequence

import numpy as np

from robomem.config import Config
from robomem.geometry import WALL_M, outside_by
from robomem.records import Entity, Pose, Skill, Vector
from robomem.robot.transforms import from_pose, pointing_down, yaw_of
from robomem.skills.aiming import aim_empty_hand, blind_reach, from_above, is_in_reach
from robomem.skills.definition import REACHED_M, Plan, Script, SkillDefinition
from robomem.skills.grasp_scene import ROOMY_M, TIGHTEST_M, GraspScene, GroundingError, Reach, bearing, yaws
from robomem.skills.grasps import Grasp, grasp_at, grasps_of
from robomem.skills.parameters import Targeted, Yaw

# Fingers that open wider forgive an error of measurement; narrower ones find room. Each has its cost.
_OPENINGS_M = ((0.012, 0.0), (0.0, 0.003), (-0.007, 0.009))
_TRIES = 40  # of the best grasps, for one that the arm can reach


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
    others, within = _neighbours(scene, entity)
    for wider_m, _ in _OPENINGS_M:
        reach = scene.reach_around(grasp.position, yaw, min(grasp.opening_m + wider_m, gripper.open_width_m))
        if _room_m(scene, reach, others, within) >= TIGHTEST_M:
            return reach
    raise GroundingError(f"there is no room for the fingers at that point and yaw of the {entity.label}")


def best_grasp(scene: GraspScene, entity: Entity) -> Reach:
    grasps = grasps_of(entity, scene.points[entity.entity_id], scene.robot.gripper)
    if not grasps:
        raise GroundingError(f"the {entity.label} is too wide for the gripper")
    if not (ranked := _ranked(scene, entity, grasps, 0.0)):
        raise GroundingError(f"there is no room for the fingers around the {entity.label}")

    def reachable(reaches: Sequence[Reach]) -> Reach | None:
        tried, bottom_z = reaches[:_TRIES], entity.position[2]
        return next((r for r in tried if is_in_reach(scene, r, entity, r.position[2] - bottom_z)), None)

    return reachable(ranked) or reachable(_ranked(scene, entity, grasps, math.pi)) or ranked[0]


def _ranked(scene: GraspScene, entity: Entity, grasps: Sequence[Grasp], turn: float) -> list[Reach]:
    """Return the best reach for each grasp that has room, the best first. `turn` is added to their yaws."""
    centre = np.array(entity.position[:2])
    others, within = _neighbours(scene, entity)
    best = []
    for grasp in grasps:
        (yaw,) = yaws(centre, grasp.yaw, 1)
        # A rim is taken on its side, where the hand hides least from the front, and the near side first.
        awkward_m = 0.001 * abs(yaw - bearing(centre)) + 0.005 * math.hypot(*grasp.position[:2])
        options = []
        for wider_m, cost_m in _OPENINGS_M:
            opening_m = min(
                grasp.opening_m + wider_m * (grasp.width_m > WALL_M), scene.robot.gripper.open_width_m
            )
            reach = scene.reach_around(grasp.position, yaw + turn, opening_m)
            if (room_m := _room_m(scene, reach, others, within)) >= 2 * TIGHTEST_M:
                options.append((min(room_m, ROOMY_M) - grasp.cost_m - cost_m - awkward_m, reach))
            if room_m > ROOMY_M:
                break
        best += [max(options)] if options else []
    return [reach for _, reach in sorted(best, reverse=True)]


def _room_m(scene: GraspScene, reach: Reach, others: Sequence[Entity], within: Entity | None) -> float:
    tool, z = np.array([reach.position[:2]]), reach.position[2]
    return float(scene.hand_clearance(tool, reach.yaw, z, reach.opening_m, others, within)[0])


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
