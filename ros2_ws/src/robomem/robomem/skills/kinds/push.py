"""`push`: slides a thing straight with the fingers shut, and opens them again afterwards.

Its last waypoint is where it is to end.
"""

import math

import numpy as np

from robomem.config import GripperConfig
from robomem.geometry import turned
from robomem.records import Entity, Measurement, Pose, Skill, Vector
from robomem.robot.transforms import Array, pointing_down
from robomem.skills.aiming import aim_empty_hand, from_above
from robomem.skills.definition import GIVE_M, Aftermath, Judgement, Plan, Script, SkillDefinition
from robomem.skills.grasp_scene import TIGHTEST_M, GraspScene, GroundingError, Reach, bearing, yaws
from robomem.skills.grasps import FINGER_HALF_M
from robomem.skills.parameters import Aim, Expectations, Targeted
from robomem.volumes import outline

_RUN_UP_M = 0.012
_SHORTEST_M = 0.005
_TIP_UP_M = 0.004  # a low push topples nothing
_BACK_OFF_M = 0.01  # so that the rising fingers do not tip the thing
_PUSHED_M = 0.035  # a pushed thing turns and drifts


class PushParameters(Targeted):
    example = '"target": T, "to": T, "expect": [E]'

    to: Aim
    expect: Expectations = ()

    @property
    def aims(self) -> tuple[Aim, ...]:
        return self.target, self.to


class Push(SkillDefinition):
    kind = "push"
    past_tense = "pushed"
    description = "slides a thing straight with the empty hand, until its middle is there."
    parameters = PushParameters

    def add_to(self, plan: Plan, given: PushParameters) -> None:
        plan.require_empty_hand()
        thing, end = plan.thing(given.target), plan.reachable(plan.position(given.to))
        skill = self.on(thing.entity_id).but(
            waypoints=(Pose(position=end),), postconditions=plan.expected(given.expect)
        )
        plan.add(f"Push the {thing.label}", skill)
        plan.moves(thing, end)

    def ground(self, scene: GraspScene, skill: Skill) -> Skill:
        entity, spot = aim_empty_hand(scene, skill)
        if not skill.waypoints:
            raise GroundingError("a push needs a waypoint where it is to end")
        reach, end = _stroke(scene, entity, spot, skill.waypoints[-1].position)
        grounded = from_above(scene, skill, reach, entity)
        waypoints = (*grounded.waypoints, pointing_down(end, reach.yaw))
        return grounded.but(waypoints=waypoints, width_m=scene.robot.gripper.open_width_m)

    def has_poses(self, skill: Skill) -> bool:
        return len(skill.waypoints) > 1 and skill.target.pose is not None

    def script(self, arm: Script, skill: Skill) -> None:
        assert skill.target.pose
        hover, *course = skill.waypoints
        line = [skill.target.pose, *course]
        arm.reach([hover], line, 0.0)
        arm.settle(line[-1], GIVE_M)
        end = np.array(line[-1].position)
        back = line[-2].position - end
        x, y, z = end + back * _BACK_OFF_M / max(float(np.linalg.norm(back)), _BACK_OFF_M)
        arm.shift_to((x, y, z))
        arm.shift_to((x, y, hover.position[2]))
        arm.grip(skill.width_m)

    def judge(self, seen: Aftermath) -> Judgement:
        """Say whether the thing has arrived where the stroke was to leave it. This shows no fact."""
        entity, start, end = seen.entity, seen.skill.target.pose, seen.skill.waypoints[-1]
        if not (start and seen.gripper) or entity.state != "visible":
            return Judgement("ambiguous", f"the {entity.label} cannot be seen clearly")
        stroke = np.subtract(end.position[:2], start.position[:2])
        length_m = math.hypot(*stroke)
        goal = end.position[:2] + stroke / length_m * _standoff_m(seen.gripper, entity, stroke / length_m)
        miss_m = math.dist(entity.position[:2], goal)
        miss = Measurement(name="miss_m", value=miss_m, low=0.0, high=min(_PUSHED_M, length_m / 2))
        if miss.passes:
            return Judgement("success", measurements=(miss,))
        return Judgement("failure", f"the {entity.label} is {miss_m * 1000:.0f} mm from its goal")


def _stroke(scene: GraspScene, entity: Entity | None, contact: Vector, goal: Vector) -> tuple[Reach, Vector]:
    """The tool's start and end, so that the point of contact, with its entity if any, arrives at the goal."""
    shift = np.subtract(goal[:2], contact[:2])
    if (length_m := math.hypot(*shift)) < _SHORTEST_M:
        raise GroundingError("the push would end where it begins")
    direction = shift / length_m
    middle = np.array((entity.position if entity else contact)[:2])
    touching = middle - direction * (
        _standoff_m(scene.robot.gripper, entity, direction) if entity else FINGER_HALF_M
    )
    start, end = touching - direction * _RUN_UP_M, touching + shift
    floor_z = entity.position[2] if entity else max(contact[2], scene.table_z_m)
    z = floor_z + scene.robot.gripper.fingertip_m + _TIP_UP_M
    (yaw,) = yaws(start, bearing(direction), 1)
    others = [other for other in scene.standing if other is not entity]
    if scene.hand_clearance(start[None], yaw, z, 0.0, others)[0] < TIGHTEST_M:
        raise GroundingError(
            f"there is no room for the fingers behind the {entity.label if entity else 'point'}"
        )
    return Reach([*start.tolist(), z], yaw, 0.0), (float(end[0]), float(end[1]), z)


def _standoff_m(gripper: GripperConfig, entity: Entity, direction: Array) -> float:
    """Return the distance from the tool to the middle of a thing that it pushes.

    The palm meets a tall one first.
    """
    behind_m = float((turned(outline(entity), entity.yaw) @ -direction).max())
    is_tall = entity.size[2] > gripper.finger_length_m + _TIP_UP_M
    return behind_m + (gripper.palm_m[0] / 2 if is_tall else FINGER_HALF_M)
