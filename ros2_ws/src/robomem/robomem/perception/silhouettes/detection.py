"""What is estimated of one instance in a colour picture: the solid that has its outline."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from robomem.geometry import outside_by
from robomem.perception.describing import described
from robomem.perception.segmenting.segmenter import Instance
from robomem.perception.sensing.color_view import ColorView
from robomem.perception.sensing.tones import may_be_skin
from robomem.perception.sensing.view import Mask
from robomem.perception.silhouettes.solids import Outline, Solid, fit_pose, fit_solid
from robomem.perception.tracking.appearance import Appearance, appearance_of, difference
from robomem.perception.tracking.detection import Detection
from robomem.records import Entity
from robomem.robot.transforms import Array
from robomem.volumes import Footprint, is_hollow, surface_z

WHOLE = 0.85  # the share of an outline that must be seen to end
_NARROWEST_HOLLOW_M, _LOWEST_HOLLOW_M = 0.07, 0.024
_SHOWN = (0.5, 1.35)  # the area of a thing over that of its solid's silhouette
_SHADED = 0.02  # the least difference in tone between an inner wall and the floor


class Surroundings(NamedTuple):
    """What is known around new matter."""

    behind: Mask  # the pixels of what cannot hide it
    standing: Sequence[Entity] = ()  # it may be on these
    missing: Sequence[tuple[Appearance, Solid]] = ()  # and it may be one of these


class SolidDetection(Detection):
    view: ColorView

    def __init__(self, instance: Instance, around: Surroundings, solid: Solid | None = None) -> None:
        """With a `solid`, none is fitted."""
        super().__init__(instance, is_cropped=solid is not None)
        self._around, self._given = around, solid

    def of(self, instance: Instance) -> "SolidDetection":
        return SolidDetection(instance, self._around)

    @cached_property
    def outline(self) -> Outline:
        return Outline.of(self.view, self.instance.pixels, self._around.behind)

    @cached_property
    def solid(self) -> Solid:
        if self._given:
            return self._given
        table_z_m = self.view.table.z_m
        solid = self._fitted_at(table_z_m)
        level_m = level_under(solid, self._around.standing, table_z_m)
        return solid if level_m == table_z_m else self._fitted_at(level_m)

    def _fitted_at(self, z: float) -> Solid:
        """One view leaves much open, so the solid of a missing thing goes first, if it suits the outline."""
        view, middle = self.view, self.outline.points.mean(axis=0)
        for appearance, known in self._around.missing:
            solid = known.at(view.point_at(middle, z + known.height_m / 2))
            shown = len(self.instance) / max(solid.silhouette(view).area_px, 1)
            least = _SHOWN[0] * self.outline.free_share
            if least < shown < _SHOWN[1] and difference(appearance, self.appearance) < 1:
                return fit_pose(solid, [self.outline])
        return fit_solid([self.outline], z)

    @cached_property
    def points(self) -> Array:
        return self.solid.surface(hollow=self.floor_z is not None)

    @cached_property
    def all_round(self) -> Array:
        return self.points

    @cached_property
    def top_m(self) -> float:
        return self.solid.z + self.solid.height_m

    @cached_property
    def low_m(self) -> float:
        return self.solid.z

    @cached_property
    def footprint(self) -> Footprint:
        solid = self.solid
        return Footprint(np.array(solid[:2]), solid.length_m, solid.width_m, solid.yaw, solid.circular)

    @cached_property
    def floor_z(self) -> float | None:
        return -math.inf if shows_inner_wall(self.solid, self.view) else None

    @cached_property
    def is_partial(self) -> bool:
        return self.outline.free_share < WHOLE

    @property
    def shows_size(self) -> bool:
        return not self.is_partial

    @property
    def taper(self) -> float:
        return self.solid.taper

    @cached_property
    def rgb(self) -> Array:
        """Its median colour."""
        pixels = self.instance.pixels
        return np.asarray(np.median(self.view.rgb.reshape(-1, 3)[pixels[:: len(pixels) // 60 + 1]], axis=0))

    @property
    def may_be_skin(self) -> bool:
        return bool(self._is_skin.mean() > 0.5)

    @cached_property
    def may_be_shadow(self) -> bool:
        """Whether it has nearly the table's hue, and is neither far darker nor far brighter."""
        brightness, *hue = np.median(self.instance.tones, axis=0)
        return bool(math.hypot(*hue) < 0.15 and -0.25 < brightness < 0.06)

    @cached_property
    def appearance(self) -> Appearance:
        """Its tones, without those of its outline, and of fingers that hold it."""
        inner = cv2.erode(self.view.mask_of(self.instance.pixels), np.ones((3, 3), np.uint8)).ravel()
        own = (inner[self.instance.pixels] > 0) & (~self._is_skin | (self._is_skin.mean() > 0.25))
        return appearance_of(self.instance.tones[own] if own.any() else self.instance.tones)

    @cached_property
    def _is_skin(self) -> Mask:
        return may_be_skin(self.view.rgb.reshape(-1, 3)[self.instance.pixels])

    def describe(self, entity: Entity) -> Entity:
        pixels = np.sort(self.instance.pixels)  # what is highest in the picture faces up
        is_ball = entity.circular and entity.size[2] < 1.2 * entity.size[0] < 0.055
        return described(entity, self.view.rgb.reshape(-1, 3)[pixels], flat_top=not is_ball)


def level_under(solid: Solid, others: Sequence[Entity], table_z_m: float) -> float:
    """Return the height of what bears it: a wide thing that is low or hollow, or what it is level with."""
    beneath = [other for other in others if outside_by(other, np.array(solid[:2])) < 0]
    wide = (o for o in beneath if o.size[1] > 1.15 * solid.width_m and may_bear(o))
    stacked = (o for o in beneath if o.size[1] > 0.8 * solid.width_m and abs(o.top_m - solid.z) < 0.01)
    return max(map(surface_z, (*wide, *stacked)), default=table_z_m)


def may_bear(entity: Entity) -> bool:
    """Whether what overlaps it in a picture is more likely in or on it than in front of it."""
    return is_hollow(entity) or entity.size[2] < 0.3 * entity.size[1]


def shows_inner_wall(solid: Solid, view: ColorView) -> bool:
    """Whether its top is shaded as a cavity is: otherwise just within the far rim than in the middle."""
    if solid.width_m < _NARROWEST_HOLLOW_M or solid.height_m < _LOWEST_HOLLOW_M or solid.taper < 0.87:
        return False
    _, rim = solid.rims()
    middle = rim.mean(axis=0)
    ahead = (rim - middle)[:, :2] @ (middle - view.frame.camera_to_base[:3, 3])[:2]
    far = rim[ahead > 0.3 * ahead.max()]
    wall = middle + 0.96 * (far - middle) - (0, 0, min(solid.height_m / 2, 0.02))
    pixels = [view.pixels_at(points.T) for points in (wall, middle + 0.25 * (rim - middle))]
    steps = np.add.outer(view.shape[1] * np.arange(-1, 2), np.arange(-1, 2)).reshape(-1, 1)
    walls, floor = (view.tones.take(each + steps, axis=0, mode="clip").mean(axis=0) for each in pixels)
    change = walls - np.median(floor, axis=0)
    is_shade = (np.abs(change[:, 0]) > _SHADED) & (np.hypot(*change.T[1:]) < 0.05 + 2 * np.abs(change[:, 0]))
    return bool(is_shade.mean() > 0.35)
