"""Splits plain-coloured things that stand flush, as in a tower or a row, where only colour differs."""

import itertools

import numpy as np

from robomem.geometry import area_of, hull_of, quantile
from robomem.perception.segmenting.patches import Patch

_PLAIN = 0.8  # the share of a plain thing that has its main colour
_NARROWEST_M = 0.018
_STOUT = (0.6, 1.6)  # one side over another; a band or a label is more slender


def bricks_of(patch: Patch) -> list[Patch]:
    """Divide a patch by colour if each colour makes a stout solid of its own; else return it alone."""
    colours: list[Patch] = []
    for part in sorted(patch.parts, key=len, reverse=True):
        alike = max(colours, key=lambda colour: part.colour_shared(colour, 0.2), default=None)
        if alike and (_is_same_colour(part, alike) or len(part) < 0.06 * len(patch)):
            colours[colours.index(alike)] = Patch(patch.surface, np.append(alike.members, part.members))
        else:
            colours.append(part)
    if (
        len(colours) > 1
        and all(map(_is_plain, colours))
        and (_is_tower(colours, patch) or _is_row(colours, patch))
    ):
        return colours
    return [patch]


def _is_same_colour(first: Patch, second: Patch) -> bool:
    """Return whether two patches have one colour. Brightness counts only between two level tops.

    The faces of one thing differ in brightness, but two tops at one height get the same light.
    """
    tops = [each.members[each.surface.z[each.members] > each.top_m - 0.003] for each in (first, second)]
    level = abs(first.top_m - second.top_m) < 0.003 and min(map(len, tops)) > 0.4 * min(
        len(first), len(second)
    )
    if level and np.ptp([np.median(first.surface.tones[top, 0]) for top in tops]) > 0.2:
        return False
    return first.colour_shared(second, 0.2) > 0.5


def _is_plain(patch: Patch) -> bool:
    return bool((np.linalg.norm(patch.tones - np.median(patch.tones, axis=0), axis=1) < 0.2).mean() > _PLAIN)


def _is_tower(bricks: list[Patch], whole: Patch) -> bool:
    bricks = sorted(bricks, key=lambda brick: brick.top_m)
    tops = [min(whole.bottom_m - 0.004, bricks[0].bottom_m), *(brick.top_m for brick in bricks)]
    apart = all(
        quantile(upper.points[2], 0.1) > lower.top_m - 0.005 for lower, upper in itertools.pairwise(bricks)
    )
    return apart and all(
        _is_stout(high - low, bricks[-1].sides_m[1]) for low, high in itertools.pairwise(tops)
    )


def _is_row(bricks: list[Patch], whole: Patch) -> bool:
    if any(a.share_within(b, -0.003) > 0.1 for a, b in itertools.permutations(bricks, 2)):
        return False
    height_m = whole.top_m - min(whole.bottom_m, whole.surface.view.table.z_m + 0.02)
    return all(
        _is_stout(*brick.sides_m)
        and _is_stout(height_m + 0.004, brick.sides_m[1])
        and area_of(hull_of(brick.points)) > 0.75 * brick.sides_m[0] * brick.sides_m[1]
        for brick in bricks
    )


def _is_stout(first_m: float, second_m: float) -> bool:
    return min(first_m, second_m) > _NARROWEST_M and _STOUT[0] < first_m / second_m < _STOUT[1]
