"""Turns a skill's entities into poses for the tool, keeping the hand clear of everything else."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from robomem.config import RobotConfig
from robomem.errors import RobomemError
from robomem.perception.geometry import (
    WALL_M,
    clear_by,
    outline,
    outside_by,
    supports_under,
    surface_z,
    turned,
)
from robomem.perception.grasps import Grasp, grasp_of
from robomem.records import TABLE, Entity, Skill
from robomem.robot.transforms import Array, pointing_down, yaw_of

_HOVER_M = 0.2  # over the table, and over all that stands on it by the next value at least
_HEADROOM_M = 0.08
_DROP_M = 0.003
_PRESS_M = 0.008
_ROOMY_M, _ROOMY_ON_TABLE_M = 0.014, 0.05  # clearance beyond which more is no better
_TIGHTEST_M = -0.002  # fingers nudge a light thing aside by this much
_TABLE_EDGE_M = 0.15  # between the workspace's edge and what is put on the table
# A parallel gripper as the Panda's, about the tool: half extents in metres, and heights over the fingertips.
_FINGER_HALF_M, _FINGER_THICK_M = 0.01, 0.016
_KNUCKLE_THICK_M, _KNUCKLE_UP_M = 0.027, 0.03
_PALM_HALF_M, _PALM_UP_M = (0.033, 0.105), 0.045


class GroundingError(RobomemError):
    """The skill cannot be done in the scene as it is."""


@dataclass(frozen=True)
class Grounder:
    robot: RobotConfig
    standing: Sequence[Entity]  # all that is in the scene and not in the hand
    held: Entity | None
    tool_to_base: Array
    table_z_m: float

    def ground(self, skill: Skill) -> Skill:
        target = None if skill.target.entity_id == TABLE else self._find(skill.target.entity_id)
        if skill.kind == "place":
            position, yaw, opening_m = self._place(skill, target)
        elif target is None or self.held:
            raise GroundingError(
                f"the hand holds the {self.held.label}" if self.held else "the table stays put"
            )
        elif skill.kind == "press":
            z = target.top_m + self.robot.gripper.fingertip_m - _PRESS_M
            position, yaw, opening_m = [*target.position[:2], z], _bearing(target.position), 0.0
        else:
            position, yaw, opening_m = self._pick(target)
        tallest = max((entity.top_m for entity in self.standing), default=self.table_z_m)
        hover_z = max(self.table_z_m + _HOVER_M, tallest + _HEADROOM_M, position[2] + _HEADROOM_M)
        return skill.but(
            target=skill.target.but(pose=pointing_down(position, yaw)),
            waypoints=(pointing_down([*position[:2], hover_z], yaw),),
            width_m=opening_m,
        )

    def _find(self, entity_id: str) -> Entity:
        for entity in self.standing:
            if entity.entity_id == entity_id:
                return entity
        raise GroundingError(f"{entity_id} is not on the table")

    def _grasp(self, entity: Entity) -> Grasp:
        grasp = grasp_of(entity)
        if grasp is None or grasp.width_m > self.robot.gripper.open_width_m:
            raise GroundingError(f"the gripper cannot take the {entity.label}")
        return grasp

    def _pick(self, entity: Entity) -> tuple[list[float], float, float]:
        if entity.state != "visible":
            raise GroundingError(f"the {entity.label} is out of sight")
        grasp, centre = self._grasp(entity), np.array(entity.position[:2])
        z = entity.position[2] + grasp.height_m
        others = [other for other in self.standing if other is not entity]
        yaws = _yaws(centre, entity.yaw, 2) if entity.shape == "block" else _yaws(centre, 0.0, 18)
        options = []
        for yaw in yaws:
            tools = centre + turned(np.array([[0.0, grasp.offset_m], [0.0, -grasp.offset_m]]), yaw)
            clearance = self._hand_clearance(tools, yaw, z, grasp.opening_m, others)
            # A rim is taken on its side, where the hand hides least from the front, and the near side first.
            scores = (
                clearance.clip(None, _ROOMY_M)
                - 0.001 * abs(yaw - _bearing(centre))
                - 0.005 * np.hypot(*tools.T)
            )
            best = int(scores.argmax())
            options.append((scores[best], clearance[best], tools[best].tolist(), yaw))
        _, room_m, (x, y), yaw = max(options)
        if room_m < 2 * _TIGHTEST_M:
            raise GroundingError(f"there is no room for the fingers around the {entity.label}")
        return [x, y, z], yaw, grasp.opening_m

    def _place(self, skill: Skill, target: Entity | None) -> tuple[list[float], float, float]:
        held = self.held
        if held is None or held.entity_id != skill.carried_id:
            raise GroundingError(f"the hand does not hold {skill.carried_id}")
        grasp = self._grasp(held)
        covers = any(outcome.predicate == "covered_by" for outcome in skill.postconditions)
        floor_z = self.table_z_m if target is None else target.position[2] if covers else surface_z(target)
        z = floor_z + grasp.height_m + _DROP_M
        spots, preference = self._spots(held, target)
        others = [other for other in self.standing if not (covers and other is target)]
        others = [other for other in others if other.top_m > floor_z + 0.004 or target is None]
        if target:
            under = supports_under(np.array(target.position[:2]), target.radius_m, others)
            others = [other for other in others if other not in under or surface_z(other) > floor_z]
            others = [other for other in others if math.dist(other.position[:2], target.position[:2]) < 0.35]
        roomy_m = _ROOMY_M if target else _ROOMY_ON_TABLE_M
        aside = turned(np.array(held.position[:2]) - self.tool_to_base[:2, 3], -yaw_of(self.tool_to_base))
        aligned = target.yaw if target and target.shape in ("block", "tray") else 0.0
        options = []
        for yaw in _yaws(spots.mean(axis=0), aligned, 2 if target is None or target.shape == "block" else 6):
            tools = spots - turned(aside, yaw)
            edge = spots[:, None] + turned(outline(held), yaw)
            clearance = self._hand_clearance(tools, yaw, z, grasp.opening_m, others) + (
                0.008 if target else 0.02
            )
            for other in others:
                distance = outside_by(other, edge)
                if other is target:  # inside its wall, which needs half the room that a neighbour does
                    distance = -2 * (distance + WALL_M)
                engulfed = np.hypot(*(spots - other.position[:2]).T) < held.radius_m
                clearance = np.minimum(clearance, distance.min(axis=1) - (other is not target) * engulfed)
            scores = (
                clearance.clip(None, roomy_m) + preference - 0.0002 * abs(yaw - yaw_of(self.tool_to_base))
            )
            best = int(scores.argmax())
            options.append((scores[best], clearance[best], tools[best].tolist(), yaw))
        _, room_m, (x, y), yaw = max(options)
        if room_m < _TIGHTEST_M:
            raise GroundingError(
                f"there is no room for the {held.label} at the {target.label if target else TABLE}"
            )
        return [x, y, z], yaw, grasp.opening_m

    def _spots(self, held: Entity, target: Entity | None) -> tuple[Array, Array]:
        """Where the held entity's middle may go, and a small bonus for each."""
        if target is None:
            low, high = np.array(self.robot.workspace.min[:2]), np.array(self.robot.workspace.max[:2])
            margin = np.minimum(_TABLE_EDGE_M + held.radius_m, (high - low) / 2)
            spots = _grid(low + margin, high - margin, 0.02)
            return spots, -0.02 * np.hypot(*(spots - held.position[:2]).T)
        centre = np.array(target.position[:2])
        if target.shape not in ("bowl", "tray"):
            return centre[None], np.zeros(1)
        reach = max(target.radius_m - WALL_M - held.radius_m, 0.0)
        spots = centre + turned(_grid(np.full(2, -reach), np.full(2, reach), 0.006), target.yaw)
        spots = spots[
            outside_by(target, spots) <= max(-WALL_M - held.radius_m, -min(target.size[:2]) / 2 + 0.01)
        ]
        outwards = np.hypot(*(spots - centre).T)
        # Small things go to the edge, which leaves room for the next.
        return spots, outwards * (0.1 if held.radius_m < target.radius_m / 2 else -0.1)

    def _hand_clearance(
        self, tools: Array, yaw: float, z: float, opening_m: float, others: Sequence[Entity]
    ) -> Array:
        """For each place of the tool (n, 2), the least distance between the open hand and anything else."""
        inner = opening_m / 2
        parts = (
            (0.0, _mirrored(_FINGER_HALF_M, (inner, inner + _FINGER_THICK_M / 2, inner + _FINGER_THICK_M))),
            (_KNUCKLE_UP_M, _mirrored(_FINGER_HALF_M, (inner + _KNUCKLE_THICK_M,))),
            (_PALM_UP_M, _mirrored(_PALM_HALF_M[0], np.linspace(0, _PALM_HALF_M[1], 5).tolist())),
        )
        clearance = np.full(len(tools), np.inf)
        for up_m, part in parts:
            points = tools[:, None] + turned(part, yaw)
            for other in others:
                if other.top_m > z - self.robot.gripper.fingertip_m + up_m:
                    clearance = np.minimum(clearance, clear_by(other, points).min(axis=1))
        return clearance


def _bearing(position: Sequence[float] | Array) -> float:
    return math.atan2(position[1], position[0])


def _yaws(position: Array, aligned: float, count: int) -> list[float]:
    """Evenly spread over the half turn facing away from the base, to keep the wrist off its limits."""
    start = _bearing(position) - math.pi / 2
    return [start + (aligned + i * math.pi / count - start) % math.pi for i in range(count)]


def _grid(low: Array, high: Array, step_m: float) -> Array:
    axes = [np.linspace(a, b, 2 * round((b - a) / step_m / 2) + 1) for a, b in zip(low, high, strict=True)]
    return np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)


def _mirrored(half_width_m: float, along: Sequence[float]) -> Array:
    return np.array(
        [(x, side * y) for x in (-half_width_m, 0.0, half_width_m) for y in along for side in (-1, 1)]
    )
