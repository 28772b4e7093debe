"""Splits a thing from what it stands on, where the crease between them does not run all the way round."""

import numpy as np

from robomem.geometry import quantile
from robomem.perception.segmenting.patches import Patch

_LOWEST_M = 0.03  # of either thing
_LEDGE_M = 0.005  # above and below its middle
_LEDGE_M2 = 0.016**2
_SMALLER_SHARE = 0.2  # a cap on a bottle's shoulder is less of the whole
_UNLIKE = 0.6  # the share of their colours that two things have in common, at most


def unstacked(patch: Patch) -> list[Patch]:
    """Cut a patch above a level ledge if what stands there has other colours; else return it alone."""
    surface, pitch_m = patch.surface, patch.surface.view.pitch_m
    floor_m = max(patch.bottom_m - 0.01, surface.view.table.z_m)
    if patch.top_m - floor_m < 2 * _LOWEST_M:
        return [patch]
    z, members = surface.z, patch.members[surface.is_steady[patch.members]]
    members = members[(z[members] > floor_m + _LOWEST_M) & (z[members] < patch.top_m - _LOWEST_M)]
    slopes = np.hypot(*(z[members + step] - z[members - step] for step in (1, surface.shape[1])))
    levels = z[members[slopes < pitch_m]]  # over two pixels, so under 27 degrees
    if len(levels) * pitch_m**2 < _LEDGE_M2:
        return [patch]
    ledge_m = quantile(levels, 0.5)
    if (np.abs(levels - ledge_m) < _LEDGE_M).sum() * pitch_m**2 < _LEDGE_M2:
        return [patch]
    is_above = z[patch.members] > ledge_m + _LEDGE_M
    if not _SMALLER_SHARE < is_above.mean() < 1 - _SMALLER_SHARE:
        return [patch]
    upper, lower = Patch(surface, patch.members[is_above]), Patch(surface, patch.members[~is_above])
    if upper.is_concave or upper.share_within(lower, 0.02) < 0.8:
        return [patch]
    if upper.sides_m[0] > 1.2 * lower.sides_m[0]:
        return [patch]  # a tool on its foot
    is_unlike = upper.colour_shared(lower) + lower.colour_shared(upper) < 2 * _UNLIKE
    return [*unstacked(lower), *unstacked(upper)] if is_unlike else [patch]
