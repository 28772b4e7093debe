"""Grasps from above, from a thing's points: across its narrow side, or by its rim."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from robomem.config.robot import GripperConfig
from robomem.geometry import WALL_M, turned
from robomem.records import Entity, Vector
from robomem.robot.transforms import Array, vector
from robomem.volumes import Footprint, footprint_of

SHUT_M = 0.0015  # fingers that are nearer to each other hold nothing
FINGER_HALF_M = 0.01  # of a fingertip's width
_LOWEST_M = 0.012  # keeps the fingertips off what a flat thing lies on
_DEPTHS_M = (0.016, 0.012, 0.008, 0.024, 0.031)  # of the tool below the top, the best first
_RIM_DEPTH_M = 0.012
_TAPER_M = 0.005  # fingers slip off a thing that narrows upwards by more along their pads
_SPARE_M = 0.019  # by which the fingers open wider than the thing
_STOUT = 1.7  # length over width, at most
_YAWS = 18
_GAP_M = 0.015  # between two parts of a thing, such as a bowl's walls


class Grasp(NamedTuple):
    position: Vector  # of the middle between the fingers
    yaw: float  # of the tool; the fingers travel across it
    width_m: float  # of what they close on
    opening_m: float
    cost_m: float = 0.0  # how much more room it must leave than the best one, to be chosen instead


def grasps_of(entity: Entity, points: Array, gripper: GripperConfig) -> list[Grasp]:
    """Return the grasps that fit the gripper, the best first. `points` (3, n) are the thing's surface."""
    across = [grasp for grasp in _across(entity, points, gripper) if grasp.width_m < gripper.open_width_m]
    if not entity.is_container:
        return across
    roomy = [grasp for grasp in across if grasp.opening_m <= gripper.open_width_m]
    return [*roomy, *_by_rim(entity, points, gripper)]


def grasp_at(entity: Entity, points: Array, gripper: GripperConfig, spot: Array, yaw: float) -> Grasp | None:
    """Return the grasp with this yaw on the part that is at a spot (2), or None if that is too wide."""
    near = np.hypot(*(points[:2].T - spot).T) < _GAP_M
    if not near.any():
        return None
    z = max(float(points[2, near].max()) - _DEPTHS_M[0], entity.position[2] + _LOWEST_M)
    across = np.sort(across_fingers(points[:2, points[2] > z - gripper.fingertip_m].T, spot, yaw))
    if not len(across):
        return None
    parts = np.split(across, np.flatnonzero(np.diff(across) > _GAP_M) + 1)
    part = min(parts, key=lambda part: float(np.abs(part).min()))
    if (width_m := float(np.ptp(part)) + 0.002) >= gripper.open_width_m:
        return None
    tool = spot + turned(np.array([0.0, (part[0] + part[-1]) / 2]), yaw)
    return Grasp(vector([*tool, z]), yaw, width_m, width_m + _SPARE_M)


def to_middle(gripper: GripperConfig, width_m: float, yaw: float) -> Array:
    """Return the offset (x, y) from a tool that points down to the middle between its fingers."""
    return turned(np.array([0.0, -gripper.middle_at(width_m)]), yaw)


def section_of(points: Array, z: float) -> tuple[Footprint, Array]:
    """Return the footprint of what reaches above a height, and points (n, 2) that fill it out.

    A round section is completed on the side that no camera saw.
    """
    above = points[:, points[2] >= min(z, np.sort(points[2])[-min(12, points.shape[1])])]
    footprint = footprint_of(above)
    if not footprint.circular:
        local = turned(above[:2].T - footprint.centre, -footprint.yaw)
        half = np.array([footprint.length_m, footprint.width_m]) / 2
        return footprint, turned(local.clip(-half, half), footprint.yaw) + footprint.centre
    angles = np.linspace(0, math.tau, 96, endpoint=False)
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) * footprint.width_m / 2
    return footprint, ring + footprint.centre


def across_fingers(section: Array, tool: Array, yaw: float) -> Array:
    """Return where along the fingers' travel they would meet a section's points (n, 2)."""
    along, across = turned(section - tool, -yaw).T
    return np.asarray(across[np.abs(along) < 1.2 * FINGER_HALF_M])


def _across(entity: Entity, points: Array, gripper: GripperConfig) -> Iterator[Grasp]:
    lowest = entity.position[2] + max(_LOWEST_M, entity.size[2] / 2)
    levels = []
    for rank, z in enumerate(dict.fromkeys(max(entity.top_m - depth_m, lowest) for depth_m in _DEPTHS_M)):
        footprint, section = section_of(points, z - gripper.fingertip_m - 0.002)
        taper_m = footprint.width_m - section_of(points, z + 0.005)[0].width_m
        levels.append((0.001 * rank + max(taper_m - _TAPER_M, 0.0), z, footprint, section))
    for cost_m, z, footprint, section in sorted(levels, key=lambda level: level[0]):
        turns = np.arange(_YAWS) * math.pi / _YAWS if footprint.circular else (0.0, math.pi / 2)
        for yaw in (footprint.yaw + float(turn) for turn in turns):
            middle = footprint.centre if footprint.circular else _widest_place(footprint, section, yaw)
            if len(across := across_fingers(section, middle, yaw)):
                width_m = float(np.ptp(across)) + 0.002
                tool = middle + turned(np.array([0.0, (across.min() + across.max()) / 2]), yaw)
                wider_m = 0.3 * max(width_m - footprint.width_m - 0.008, 0.0)
                yield Grasp(vector([*tool, z]), yaw, width_m, width_m + _SPARE_M, cost_m + wider_m)


def _widest_place(footprint: Footprint, section: Array, yaw: float) -> Array:
    """Return where the fingers grip a stout thing's body and not its handle; a long thing's middle."""
    if footprint.length_m > _STOUT * footprint.width_m:
        return footprint.centre
    offsets = np.linspace(-0.2, 0.2, 7) * footprint.length_m
    places = footprint.centre + np.outer(offsets, (math.cos(yaw), math.sin(yaw)))
    widths = np.array(
        [np.ptp(across) if len(across := across_fingers(section, at, yaw)) else 0 for at in places]
    )
    return np.asarray(places[widths > widths.max() - 0.004].mean(axis=0))


def _by_rim(entity: Entity, points: Array, gripper: GripperConfig) -> Iterator[Grasp]:
    """Yield grasps with one finger on each side of a container's wall, wherever no handle is in the way."""
    z = max(entity.top_m - _RIM_DEPTH_M, entity.position[2] + _LOWEST_M)
    rim, _ = section_of(points, entity.top_m - 0.007)
    upper = points[:, points[2] > z - gripper.fingertip_m]
    turns = np.arange(2 * _YAWS) * math.pi / _YAWS if rim.circular else np.arange(4) * math.pi / 2
    flare_m = 0.0
    if rim.circular and (level := np.abs(upper[2] - z) < 0.005).any():
        radius_m = np.median(np.hypot(*(upper[:2, level] - rim.centre[:, None])))
        flare_m = float(np.clip(rim.width_m / 2 - WALL_M / 2 - radius_m, 0.0, 0.012))
    for number, yaw in enumerate(rim.yaw + float(turn) for turn in turns):
        edge_m = (rim.length_m if number % 2 else rim.width_m) / 2
        if np.count_nonzero(across_fingers(upper[:2].T, rim.centre, yaw) > edge_m + 0.008) < 2:
            tool = rim.centre + turned(np.array([0.0, edge_m - WALL_M / 2 - flare_m]), yaw)
            opening_m = WALL_M + _SPARE_M + 0.003 + 2 * flare_m
            yield Grasp(vector([*tool, z]), yaw, WALL_M, opening_m, 0.004 + 0.1 * edge_m)
