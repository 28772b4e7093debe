"""Measures a drawer from depth: its cabinet, its handle, how far it is out, and its tray.

A drawer is a box with a level top, from one side of which a handle sticks out over empty space.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from robomem.drawers import FRONT_M, drawer_of, to_base, to_own
from robomem.geometry import WALL_M, area_of, hull_of, quantile
from robomem.perception.sensing.view import Mask, View
from robomem.perception.tracking.detection import Detection
from robomem.records import Entity
from robomem.records.entities import Drawer
from robomem.robot.transforms import Array, vector

SMALLEST_M = (0.1, 0.05)  # a cabinet's sides, and its height
_LEVEL_M = 0.005
_OBLONG = 0.92  # the share of its rectangle that a top fills
_SPECK = np.ones((3, 3), np.uint8)
_PAST_M = 0.01  # a reading that is this much lower than a probe has gone past it
_STANDOFF_M = (0.018, 0.08)  # of a handle from the front
_THICK_M = (0.008, 0.03)
_FEWEST_PX = 10
_STEP_M = 0.002
_ACROSS = np.linspace(-0.5, 0.5, 11)
_TRAY_SHOWS_M = 0.05


class ProbeResult(NamedTuple):
    """For each probe, whether a camera sees a surface there, and whether one sees past it."""

    met: Mask
    passed: Mask


def fit_drawer(detection: Detection) -> Entity | None:
    """Return the drawer, with no id, whose cabinet has the detection's top. None if there is none."""
    view = detection.view
    if detection.top_m < view.table.z_m + SMALLEST_M[1] or not (cabinet := _cabinet(detection)):
        return None
    points = view.points(np.flatnonzero(view.raised))
    for turn in range(4):
        size = (*cabinet.size[:2][:: (-1) ** turn], cabinet.size[2])
        facing = cabinet.but(yaw=math.remainder(cabinet.yaw + turn * math.pi / 2, math.tau), size=size)
        own = to_own(facing, points)
        out_m = _front(facing, own, view)
        if not (drawer := _handle(facing, own, out_m, view)) or _overhangs(facing, view):
            continue
        entity = facing.but(drawer=drawer, floor_m=WALL_M)
        if (read_m := extension(entity, [view])) is not None and abs(read_m - out_m) < _PAST_M:
            # From now on the handle tells how far it is out, so the two are made to agree.
            handle = (drawer.handle[0] + read_m - out_m, *drawer.handle[1:])
            return with_tray(entity.but(drawer=drawer.but(handle=handle)), view)
    return None


def extension(entity: Entity, views: Sequence[View]) -> float | None:
    """Return how far a drawer is out, or None unless the cameras show that and rule out anything farther."""
    outs_m = np.arange(-FRONT_M, entity.size[0], _STEP_M)
    front, handle = _probe_front(entity, outs_m, views)
    shown = handle.met.mean(axis=1) * (front.met.mean(axis=1) > 0.25) * (front.passed.mean(axis=1) < 0.5)
    if shown.max() < 0.4:
        return None
    drawer = drawer_of(entity)
    near = np.abs(outs_m - outs_m[shown >= 0.4].max()) < drawer.handle_thickness_m + _PAST_M
    out_m = float(np.average(outs_m[near], weights=handle.met[near].mean(axis=1) ** 2))
    farther = outs_m > out_m + FRONT_M + _PAST_M
    return max(out_m, 0.0) if (front.passed[farther].mean(axis=1) > 0.25).all() else None


def has_slid(entity: Entity, views: Sequence[View]) -> bool:
    """Whether a camera sees past the place of its handle or of its front."""
    results = _probe_front(entity, np.array([drawer_of(entity).out_m]), views)
    return any(each.passed.mean() > 0.5 for each in results)


def probe_top(entity: Entity, views: Sequence[View]) -> ProbeResult:
    ahead = (0.85 * _ACROSS[::2, None] - 0.5) * entity.size[0]
    return _probe(to_base(entity, ahead, 0.85 * _ACROSS[::2] * entity.size[1], entity.size[2]), views)


def with_tray(entity: Entity, view: View) -> Entity:
    """Return the drawer with its tray's floor, width and rim measured, if enough of those shows."""
    drawer, half_m = drawer_of(entity), entity.size[1] / 2
    if drawer.out_m < _TRAY_SHOWS_M:
        return entity
    ahead, left, up = to_own(entity, view.points(np.flatnonzero(view.matter)))
    exposed = (ahead > _PAST_M) & (ahead < drawer.out_m - FRONT_M - _PAST_M) & (up < entity.size[2])
    floor = up[exposed & (np.abs(left) < 0.6 * half_m)]
    sides = [exposed & (np.abs(side * left - 0.9 * half_m) < 0.15 * half_m) for side in (-1, 1)]
    if min(len(floor), *map(np.count_nonzero, sides)) < 3 * _FEWEST_PX:
        return entity
    lowest_m = quantile(floor, 0.1)
    floor_m = max(float(np.median(floor[floor < lowest_m + _LEVEL_M])), WALL_M)
    rim_m = min(quantile(up[side], 0.93) for side in sides)  # contents may stand higher at one side
    rims = [np.abs(left[side & (np.abs(up - rim_m) < _LEVEL_M)]) for side in sides]
    width_m = 2 * float(np.median(np.concatenate(rims))) + WALL_M
    measured = entity.but(floor_m=floor_m, drawer=drawer.but(tray_width_m=width_m, rim_m=rim_m))
    return measured if rim_m > floor_m + 2 * _PAST_M else entity


def _cabinet(detection: Detection) -> Entity | None:
    """Return the box under the detection's top, if that is a rectangle of which every edge shows."""
    view, top_m = detection.view, detection.top_m
    level = (view.matter & (np.abs(view.z - top_m) < _LEVEL_M)).view(np.uint8).reshape(view.shape)
    labels = np.asarray(cv2.connectedComponents(cv2.morphologyEx(level, cv2.MORPH_OPEN, _SPECK))[1]).ravel()
    counts = np.bincount(labels[detection.instance.pixels])[1:]
    if counts.max(initial=0) * detection.pitch_m**2 < 0.4 * SMALLEST_M[0] ** 2:
        return None
    camera, points = (
        view.frame.camera_to_base[:3, 3:],
        view.points(np.flatnonzero(labels == counts.argmax() + 1)),
    )
    # Where a pixel's ray meets the top is free of the depth's noise.
    hull = hull_of(camera + (points - camera) * (top_m - camera[2]) / (points[2] - camera[2]))
    middle_mm, sides_mm, degrees = cv2.minAreaRect((hull * 1000).astype(np.float32))
    sides_m, table_z_m = np.array(sides_mm) / 1000, view.table.z_m
    if sides_m.min() < SMALLEST_M[0] or area_of(hull) < _OBLONG * sides_m.prod():
        return None
    cabinet = detection.entity(table_z_m).but(
        position=vector([*np.array(middle_mm) / 1000, table_z_m]),
        size=vector([*sides_m, top_m - table_z_m]),
        yaw=math.radians(degrees),
        circular=False,
    )
    (depth_m, width_m, height_m), off_m = cabinet.size, 1.2 * _PAST_M
    edges = [
        *(to_base(cabinet, at, _ACROSS * width_m, height_m) for at in (off_m, -depth_m - off_m)),
        *(
            to_base(cabinet, (_ACROSS - 0.5) * depth_m, side * (width_m / 2 + off_m), height_m)
            for side in (-1, 1)
        ),
    ]
    is_whole = all((view.gaps(edge) > _LEVEL_M).mean() > 0.35 for edge in edges)
    return cabinet if is_whole and probe_top(cabinet, [view]).passed.mean() < 0.1 else None


def _overhangs(cabinet: Entity, view: View) -> bool:
    """Whether the camera sees under its back, as under the top box of a stack. Its front may be open."""
    depth_m, width_m, height_m = cabinet.size
    backs = [
        to_base(cabinet, -0.9 * depth_m, 0.8 * _ACROSS * width_m, share * height_m) for share in (0.2, 0.5)
    ]
    return bool(_probe(np.hstack(backs), [view]).passed.mean() > 0.1)


def _front(cabinet: Entity, own: Array, view: View) -> float:
    """Return how far ahead a wall stands that is as high and wide as the cabinet, and joined to it; or 0."""
    (depth_m, width_m, height_m), (ahead, left, up) = cabinet.size, own
    upper = (np.abs(up - height_m + _PAST_M) < FRONT_M) & (np.abs(left) < 0.45 * width_m) & (ahead > _LEVEL_M)
    ahead, columns = ahead[upper], (left[upper] / width_m * len(_ACROSS)).round()
    for out_m in np.arange(depth_m, _LEVEL_M, -2 * _STEP_M):
        row = (ahead < out_m) & (ahead > out_m - FRONT_M)
        if len(taken := np.unique(columns[row])) > 0.7 * len(_ACROSS):
            row = np.abs(ahead - out_m) < FRONT_M
            face_m = float(np.median([ahead[row & (columns == column)].max() for column in taken]))
            between = to_base(cabinet, (_ACROSS[:, None] + 0.5) * face_m, 0.6 * _ACROSS * width_m, 0.0)
            return face_m if view.matter[view.pixels_at(between)].mean() > 0.8 else 0.0
    return 0.0


def _handle(cabinet: Entity, own: Array, out_m: float, view: View) -> Drawer | None:
    """Return what hangs before the middle of the front, with nothing under it and nothing beyond."""
    (_, width_m, height_m), (ahead, left, up) = cabinet.size, own - np.array([[out_m], [0.0], [0.0]])
    before = (ahead > _STANDOFF_M[0]) & (ahead < _STANDOFF_M[1]) & (np.abs(left) < 0.4 * width_m)
    before &= (up > 0.25 * height_m) & (up < height_m - _PAST_M)
    if np.count_nonzero(before) < _FEWEST_PX:
        return None
    top_m = quantile(up[before], 0.8)
    bar = before & (np.abs(up - top_m) < _PAST_M)
    low_m, high_m = quantile(left[bar], 0.03), quantile(left[bar], 0.97)
    left_m, length_m = (low_m + high_m) / 2, high_m - low_m
    middle = bar & (np.abs(left - left_m) < 0.3 * length_m)  # between its posts
    if np.count_nonzero(middle) < _FEWEST_PX or abs(left_m) > 0.1 * width_m:
        return None
    ahead_m = float(np.median(ahead[middle]))
    thickness_m = max(2 * quantile(np.abs(ahead[middle] - ahead_m), 0.8) + view.pitch_m, _THICK_M[0])
    lefts, at_m = left_m + _ACROSS * length_m, out_m + ahead_m
    under = view.gaps(to_base(cabinet, at_m, lefts, 1.5 * _PAST_M)) > _LEVEL_M
    beyond = view.gaps(to_base(cabinet, at_m + thickness_m / 2 + _PAST_M, lefts, top_m)) > 2 * _PAST_M
    if thickness_m > _THICK_M[1] or under.mean() < 0.15 or beyond.mean() < 0.5:
        return None
    up_m = quantile(up[middle], 0.7) - thickness_m / 2
    return Drawer(
        out_m=out_m, handle=(ahead_m, left_m, up_m), handle_length_m=length_m, handle_thickness_m=thickness_m
    )


def _probe_front(entity: Entity, outs_m: Array, views: Sequence[View]) -> tuple[ProbeResult, ProbeResult]:
    """Probe along the tops of the front and the handle, with a row for each of the extensions."""
    drawer, (_, width_m, height_m) = drawer_of(entity), entity.size
    (ahead_m, left_m, up_m), outs_m = drawer.handle, outs_m[:, None]
    front = to_base(entity, outs_m - WALL_M, 0.8 * _ACROSS * width_m, height_m - FRONT_M - 0.003)
    lefts = left_m + 0.65 * _ACROSS * drawer.handle_length_m
    handle = to_base(entity, outs_m + ahead_m, lefts, up_m + drawer.handle_thickness_m / 2 - 0.002)
    rows = (len(outs_m), -1)
    (front_met, front_passed), (met, passed) = _probe(front, views, 1.5 * FRONT_M), _probe(handle, views)
    return (
        ProbeResult(front_met.reshape(rows), front_passed.reshape(rows)),
        ProbeResult(met.reshape(rows), passed.reshape(rows)),
    )


def _probe(points: Array, views: Sequence[View], under_m: float = _PAST_M) -> ProbeResult:
    """Return for each point (3, n) whether a camera sees a surface there, or sees past it.

    `under_m` is how far the points may lie under the surface that is sought.
    """
    gaps_m = np.array([np.where(v.robot[v.pixels_at(points)], np.nan, v.gaps(points)) for v in views])
    met = ((gaps_m > -under_m) & (gaps_m < _PAST_M)).any(axis=0)
    return ProbeResult(met, (gaps_m >= _PAST_M).any(axis=0) & ~met)
