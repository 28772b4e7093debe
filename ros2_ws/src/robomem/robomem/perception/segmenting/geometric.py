"""The default segmenter. It knows no class of thing and needs no model."""

import cv2
import numpy as np

from robomem.perception.segmenting.bricks import bricks_of
from robomem.perception.segmenting.cuts import cut
from robomem.perception.segmenting.joining import join_patches
from robomem.perception.segmenting.patches import Patch, Patches
from robomem.perception.segmenting.segmenter import Instance
from robomem.perception.segmenting.stacks import unstacked
from robomem.perception.segmenting.surface import DepthSurface
from robomem.perception.sensing.view import Mask, View

_FEWEST_PX = 12
_SMALLEST_M2 = 0.014**2
_SLIVER_M = (0.025, 0.008)
_CORNER_M = 0.3
_PEN_M = (0.08, 0.004)  # the least length and height of a flat thing that is narrower
_FLAT_M = (0.03, 0.3)  # the sides of a thing that only its colour shows


class GeometricSegmenter:
    """Cuts the matter into patches at its edges, joins those of one thing, and splits stacks."""

    def segment(self, view: View, among: Mask) -> list[Instance]:
        if not among.any():
            return []
        surface = DepthSurface(view, among)
        patches = Patches(surface, cut(surface))
        join_patches(patches)
        solids = [brick for patch in patches.all if _is_thing(patch) for brick in bricks_of(patch)]
        things = [thing.members for solid in solids for thing in unstacked(solid)]
        return [Instance(view, surface.pixels[members], surface.smooth[members]) for members in things]


def _is_thing(patch: Patch) -> bool:
    """Return whether a patch is large and solid enough to be a thing, and is on the table."""
    view = patch.surface.view
    if len(patch) < max(_FEWEST_PX, _SMALLEST_M2 / view.pitch_m**2):
        return False
    surface = patch.surface
    steady = np.zeros(surface.shape, np.uint8)
    steady.ravel()[patch.members] = surface.is_steady[patch.members]
    solid = cv2.erode(steady, np.ones((3, 3), np.uint8))
    if cv2.countNonZero(solid) < (0.3 if patch.has_table_colour else 0.05) * len(patch):
        return False
    outside_m = view.table.beyond(patch.points)
    # A thing on a corner hides that corner, so it may seem to be mostly beyond the edge. It begins within.
    may_hide_corner = outside_m.min() < 0 and patch.sides_m[0] < _CORNER_M
    if (outside_m > 0.03).mean() > (0.7 if may_hide_corner else 0.5):
        return False
    if patch.is_flat:
        return _is_flat_thing(patch) and outside_m.max() < -0.01
    return len(patch) * view.pitch_m**2 > _SLIVER_M[0] ** 2 or patch.thickness_m > _SLIVER_M[1]


def _is_flat_thing(patch: Patch) -> bool:
    """Return whether a flat patch is a thing, and not a shadow, a reflection, grain or glare.

    Shadows and reflections adjoin what casts them. Grain and glare have no clean outline.
    """
    long_m, short_m = patch.sides_m
    is_pen = long_m > _PEN_M[0] and patch.top_m - patch.surface.view.table.z_m > _PEN_M[1] and short_m > 0.01
    if (short_m < _FLAT_M[0] and not is_pen) or long_m > _FLAT_M[1]:
        return False
    rows, columns = np.divmod(patch.members, patch.surface.shape[1])
    outline = cv2.convexHull(np.column_stack([columns, rows]).astype(np.int32))
    beside = sum(border.length for other, border in patch.borders.items() if not other.is_flat)
    return len(patch) > 0.9 * cv2.contourArea(outline) and beside < 0.2 * cv2.arcLength(outline, True)
