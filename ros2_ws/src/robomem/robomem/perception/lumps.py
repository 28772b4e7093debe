"""Segments a view by depth alone, into lumps: things of any colours and proportions."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.perception.colors import hue_of
from robomem.perception.detection import hull_mm
from robomem.perception.geometry import (
    MARGIN_M,
    edge_points,
    on_material,
    outside_by,
    supports_under,
    surface_z,
)
from robomem.perception.palettes import palette_of
from robomem.perception.view import View
from robomem.records import CONTAINER, OBJECT, Entity

MIN_POINTS = 15
LARGEST_M = 0.5
_GROUNDED_M = 0.03
_CELL_M = 0.005  # seen from above, things with an empty cell between them are two
_STRAYS = 0.005  # share of the points, on each side, that the footprint may leave out
_CIRCULAR_BELOW = 0.85  # share of its bounding rectangle that an outline fills; a circle fills 0.785
_SMALLEST_CONTAINER_M = 0.06
_SHALLOWEST_M = 0.012
_RIM_M = 0.012
_SECTORS = 16

Members = NDArray[np.intp]  # indices of a view's points


@dataclass(frozen=True, eq=False)
class Lump:
    view: View
    members: Members
    entity: Entity  # as measured, with no id
    holder: "Lump | None" = None  # the unknown container that it is in

    @property
    def whole(self) -> bool:
        """Neither the robot nor the picture's edge cuts it off."""
        return int(self.view.borders_robot[self.members].sum()) < 3


def explained(view: View, entities: Sequence[Entity], among: Members) -> NDArray[np.bool_]:
    """Which of these points lie on one of the entities."""
    points, hues = view.points[:, among], view.hues[among]
    mask = np.zeros(len(among), bool)
    for entity in entities:
        any_hue = entity.pointed or entity.shape in ("bin", "target")
        mask |= on_material(entity, points) & (any_hue | (hues == hue_of(entity.color)))
    return mask


def lumps_of(view: View, standing: Sequence[Entity], table_z_m: float) -> list[Lump]:
    """All that is in view besides the standing entities."""
    rest = np.flatnonzero(~view.claimed)
    lumps = []
    for members in _pieces(view, rest[~explained(view, standing, rest)]):
        points = view.points[:, members]
        under = supports_under(points[:2].mean(axis=1), 0.0, standing)
        top_z = float(np.quantile(points[2], 0.9))
        bottom_z = next((z for z in map(surface_z, under) if z < top_z - MARGIN_M), table_z_m)
        solid = Lump(view, members, measure(view, members, bottom_z))
        lumps += _as_container(solid) or [solid]
    return lumps


def obstacles(view: View, standing: Sequence[Entity], table_z_m: float) -> list[Entity]:
    """The lumps that the hand must keep clear of. One in the air, such as a person's arm, is passing by."""
    return [
        lump.entity
        for lump in lumps_of(view, standing, table_z_m)
        if len(lump.members) >= 4 * MIN_POINTS
        and max(lump.entity.size) < LARGEST_M
        and view.points[2, lump.members].min() < lump.entity.position[2] + _GROUNDED_M
    ]


def measure(view: View, members: Members, bottom_z: float) -> Entity:
    """The upright box or cylinder around the points."""
    points = view.points[:, members]
    hull = hull_mm(points)
    _, (along, across), angle = cv2.minAreaRect(hull)
    yaw = math.radians(angle if along >= across else angle + 90)
    axes = np.array([[math.cos(yaw), math.sin(yaw)], [-math.sin(yaw), math.cos(yaw)]])
    low, high = np.quantile(axes @ points[:2], (_STRAYS, 1 - _STRAYS), axis=1)
    x, y = ((low + high) / 2 @ axes).tolist()
    length, width = (high - low).tolist()
    crown = points[2][points[2] > np.quantile(points[2], 0.95) - MARGIN_M]
    return Entity(
        entity_id="",
        shape=OBJECT,
        position=(x, y, bottom_z),
        size=(length, width, float(np.median(crown)) - bottom_z),
        yaw=yaw,
        circular=length < 1.15 * width and cv2.contourArea(hull) < _CIRCULAR_BELOW * along * across,
        palette=palette_of(view.rgb[members]),
    )


def _as_container(lump: Lump) -> list[Lump]:
    """The container and its contents, if the lump has a level rim that the camera sees down into."""
    view, outer = lump.view, lump.entity
    if outer.size[1] < _SMALLEST_CONTAINER_M:
        return []
    points, (x, y, bottom_z) = view.points[:, lump.members], outer.position
    on_wall = outside_by(outer, points[:2].T.astype(float)) > -_RIM_M
    wall = points[:, on_wall]
    sectors = (np.arctan2(wall[1] - y, wall[0] - x) * (_SECTORS / math.tau) // 1).astype(int) % _SECTORS
    tops = np.full(_SECTORS, bottom_z)
    np.maximum.at(tops, sectors, wall[2])
    rim_z = float(np.median(tops))
    mouth = np.hstack([edge_points(outer, share, rim_z) for share in (0.3, 0.5, 0.7)])
    if (np.abs(tops - rim_z) < MARGIN_M).mean() < 0.7 or view.share_seen_past(mouth, _SHALLOWEST_M) < 0.4:
        return []
    floor_z = float(np.clip(np.quantile(view.heights_at(mouth), 0.1), bottom_z, rim_z - _SHALLOWEST_M))
    walls = lump.members[on_wall & (points[2] > floor_z + MARGIN_M) & (points[2] < rim_z + MARGIN_M)]
    if len(walls) < MIN_POINTS:
        return []
    container = measure(view, walls, bottom_z).but(shape=CONTAINER, floor_m=floor_z - bottom_z)
    holder = Lump(view, walls, container)
    contents = _pieces(view, lump.members[~on_wall & (points[2] > floor_z + MARGIN_M)])
    return [holder, *(Lump(view, piece, measure(view, piece, floor_z), holder) for piece in contents)]


def _pieces(view: View, members: Members) -> Iterator[Members]:
    """Joined as seen from above, where holes in the depth and a thing's own shadow do not part them."""
    if len(members) < MIN_POINTS:
        return
    xy = view.points[:2, members]
    rows, columns = ((xy - xy.min(axis=1, keepdims=True)) / _CELL_M).astype(np.intp)
    plan = np.zeros((rows.max() + 1, columns.max() + 1), np.uint8)
    plan[rows, columns] = 1
    labels = np.asarray(cv2.connectedComponents(plan)[1], np.intp)[rows, columns]
    for label in np.flatnonzero(np.bincount(labels) >= MIN_POINTS):
        yield members[labels == label]
