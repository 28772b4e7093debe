"""`press`: pushes a button down once. It is verified by how far a camera saw the button's top sink.

The fingers' depth alone proves little. It rests on the calibration, and a soft arm reaches it on a jammed
button.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from robomem.config import RobotConfig
from robomem.geometry import outside_by
from robomem.records import Entity, Measurement, Skill, Vector
from robomem.robot.body import Posture
from robomem.robot.pinhole import has_same_view
from robomem.robot.transforms import pointing_down, yaw_of
from robomem.skills.aiming import aim_empty_hand, from_above
from robomem.skills.definition import GIVE_M, Aftermath, Judgement, Monitor, Script, SkillDefinition, Verb
from robomem.skills.depth_view import DepthView
from robomem.skills.grasp_scene import GraspScene, Reach, bearing

_STROKE_M, _DWELL_S = 0.008, 0.2
_DEPTH_M = (0.004, 0.03)  # of the fingertips, under where the button's top was
_TRAVEL_M = (0.003, 0.05)  # by which that top sinks
_AT_BUTTON_M = (0.04, 0.008)  # beside and above the pose at which it is fully pressed
_RISEN_M = 0.002
_SHUT_M = 0.009  # between fingers that press
_CLEAR_M = 0.015  # fingertips that are this far over a button have not touched it
_TOP_M = 0.005  # what is this near to its highest point is its top
_FEWEST_PIXELS = 4
_POISED_M = (0.01, 0.06)  # a tool that waits this near, beside and above, goes straight down from there
_STRAIGHT_DOWN = -0.99  # the height of the tool's z axis


class Press(SkillDefinition):
    kind = "press"
    past_tense = predicate = "pressed"
    verb = Verb("pressing, push|pushing|pushed, hit, tap, click, press|push|tap|click down? on", "button")
    is_counted = True
    description = (
        "once. To time it, first shut the gripper, move to 0.02 over T, and wait; it lands 0.2 s after that."
    )

    def ground(self, scene: GraspScene, skill: Skill) -> Skill:
        entity, spot = aim_empty_hand(scene, skill)
        z = max(spot[2] - _STROKE_M, scene.table_z_m + 0.001) + scene.robot.gripper.fingertip_m
        tool = scene.posture.tool_to_base
        is_over = (
            math.dist(tool[:2, 3], spot[:2]) < _POISED_M[0] and _STROKE_M < tool[2, 3] - z < _POISED_M[1]
        )
        if not (is_over and tool[2, 2] < _STRAIGHT_DOWN and scene.posture.gripper_width_m < _SHUT_M):
            return from_above(scene, skill, Reach([*spot[:2], z], bearing(spot), 0.0), entity)
        poised, pressed = (pointing_down([*spot[:2], at], yaw_of(tool)) for at in (tool[2, 3], z))
        return skill.but(target=skill.target.but(pose=pressed), waypoints=(poised, pressed, poised))

    def script(self, arm: Script, skill: Skill) -> None:
        assert skill.target.pose
        if skill.target.pose in skill.waypoints:  # the tool is poised; a low hover may be just as near
            arm.move([skill.target.pose], touching=True)
        else:
            arm.reach(skill.waypoints, [skill.target.pose], skill.width_m)
        arm.settle(skill.target.pose, GIVE_M)
        arm.hold(_DWELL_S)
        arm.shift_to(skill.waypoints[-1].position)

    def policy_stop(self, skill: Skill) -> Callable[[Vector], bool] | None:
        """Stop a policy on its way back up. It lets go of nothing, and a second press cannot be undone."""
        if not skill.target.pose:
            return None
        pressed, lowest_z = skill.target.pose.position, math.inf

        def has_risen(tool: Vector) -> bool:
            nonlocal lowest_z
            if math.dist(tool[:2], pressed[:2]) < _AT_BUTTON_M[0] and tool[2] - pressed[2] < _AT_BUTTON_M[1]:
                lowest_z = min(lowest_z, tool[2])
            return tool[2] > lowest_z + _RISEN_M

        return has_risen

    def monitor(self, robot: RobotConfig) -> Monitor:
        return _ButtonMonitor(robot.gripper.fingertip_m)

    def judge(self, seen: Aftermath) -> Judgement:
        label = seen.entity.label
        if not seen.contact:
            if seen.watched_throughout:
                return Judgement("failure", f"the fingers never pushed the {label} down")
            return Judgement("ambiguous", "the cameras missed part of the press")
        _, *travel = seen.contact.measurements
        if travel and travel[0].passes:
            return Judgement("success", measurements=seen.contact.measurements)
        cause = "it was not seen to move" if travel else "the hand hid whether it moved"
        return Judgement("ambiguous", f"the fingers pushed on the {label}, but {cause}")


@dataclass
class _Approach:
    """A thing under the shut fingers, as it was before they touched it."""

    entity: Entity
    views: Sequence[DepthView]
    travel_m: float | None = None  # the most so far; None while the hand hides its top


class _ButtonMonitor:
    """Measures a press. It treats any thing that the shut fingers come down on as a button."""

    def __init__(self, fingertip_m: float) -> None:
        self._fingertip_m = fingertip_m
        self._approaches: dict[str, _Approach] = {}

    def update(
        self, entities: Sequence[Entity], posture: Posture, views: Sequence[DepthView]
    ) -> Mapping[str, tuple[Measurement, ...]]:
        """Return the fingers' depth and, if a camera could see it, the travel."""
        before, self._approaches, pressed = self._approaches, {}, {}
        tool = posture.tool_to_base[:3, 3]
        for entity in entities if posture.gripper_width_m < _SHUT_M else ():
            if entity.is_container or outside_by(entity, tool[:2]) >= 0:
                continue
            approach = before.get(entity.entity_id)
            depth_m = float((approach.entity if approach else entity).top_m - (tool[2] - self._fingertip_m))
            if not approach or depth_m < -_CLEAR_M:
                approach = _Approach(entity, views)
            self._approaches[entity.entity_id] = approach
            if depth_m >= _DEPTH_M[0]:
                travels_m = [approach.travel_m, *(_travel_m(approach, view) for view in views)]
                approach.travel_m = max((each for each in travels_m if each is not None), default=None)
                measured = (("press_depth_m", depth_m, _DEPTH_M), ("travel_m", approach.travel_m, _TRAVEL_M))
                pressed[entity.entity_id] = tuple(
                    Measurement(name=name, value=value, low=low, high=high)
                    for name, value, (low, high) in measured
                    if value is not None
                )
        return pressed


def _travel_m(approach: _Approach, view: DepthView) -> float | None:
    """Return how far the button's top has sunk in this view, or None if the view cannot tell."""
    entity, rest = (
        approach.entity,
        next((v for v in approach.views if has_same_view(v.frame, view.frame)), None),
    )
    if rest is None:
        return _lost_height_m(entity, view)
    if rest is view:
        return None
    pixels = np.flatnonzero(rest.matter & (np.abs(rest.z - np.float32(entity.top_m)) < _TOP_M))
    pixels = pixels[outside_by(entity, rest.points(pixels)[:2].T) < 0]
    drops_m = (rest.z - view.z)[pixels[~view.robot[pixels] & (view.depth[pixels] > 0)]]
    drops_m = drops_m[drops_m > -_TOP_M]  # the rest is hidden
    return float(np.median(drops_m)) if len(drops_m) >= _FEWEST_PIXELS else None


def _lost_height_m(entity: Entity, view: DepthView) -> float | None:
    """Return how much lower the button's top stands over the table than before, for a camera that moved."""
    shown = np.flatnonzero((view.depth > 0) & ~view.robot)
    outside_m = outside_by(entity, view.points(shown)[:2].T)
    top, around = (
        view.z[shown[outside_m < -_TOP_M]],
        view.z[shown[(outside_m > _CLEAR_M) & ~view.matter[shown]]],
    )
    if min(len(top), len(around)) < 10 * _FEWEST_PIXELS:
        return None
    return entity.top_m - view.table.z_m - float(np.quantile(top, 0.9) - np.median(around))
