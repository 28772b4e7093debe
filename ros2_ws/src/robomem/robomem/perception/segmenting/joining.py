"""Joins the patches that make up one thing.

Examples are a container's inside and outside, a handle and its mug, and the two ends of what lies behind
something else. Each rule says whether a smaller patch, `part`, belongs to its larger neighbour, `whole`.
"""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist

from robomem.geometry import area_of, beyond, edges_of, hull_of, quantile, thinned
from robomem.perception.segmenting.packaging import is_packaging
from robomem.perception.segmenting.patches import Patch, Patches
from robomem.robot.transforms import Array

_LEVEL_M = 0.009  # between the tops of two parts of a rim, or of a face
_CAVITY_M = 0.008
_SMALLEST_M = 0.017  # a patch with no two sides this long is no thing of its own
_SCRAP_M = 0.045
_SLIVER_M = 0.008
_APART_M = 0.03  # seen from above; patches that are farther apart only seem to touch
_HIDDEN_M = 0.2  # the longest part of a thing that is taken to be hidden
_SQUAT = 0.62  # height over width; a flatter piece on top of its own colour is a lid or a knob


def join_patches(patches: Patches) -> None:
    _join_neighbours(patches, _is_continuous)
    _join_neighbours(patches, _is_scrap)
    _join_neighbours(patches, _shares_rim)
    _join_neighbours(patches, _are_walls_and_floor)
    _join_neighbours(patches, _is_wall_around)
    _join_neighbours(patches, _is_rim_from_above)
    _join_neighbours(patches, _is_inside_of)
    _join_neighbours(patches, _is_far_wall)
    _join_neighbours(patches, _is_lining)
    _join_neighbours(patches, _is_attachment)
    _join_neighbours(patches, is_packaging)
    _join_neighbours(patches, _is_flange)
    _join_neighbours(patches, _is_side)
    _join_neighbours(patches, _shares_rim)
    _join_neighbours(patches, _is_lining)
    _join_across_occluders(patches)


def _join_neighbours(patches: Patches, belongs: Callable[[Patch, Patch], bool]) -> None:
    """Join each patch, the smallest first, to the larger neighbour that it belongs to."""
    waiting = sorted(patches.all, key=len, reverse=True)
    while waiting:
        part = waiting.pop()
        closest = sorted(part.borders.items(), key=lambda pair: -0.3 * pair[1].touching - pair[1].alike)
        larger = (other for other, _ in closest if len(other) >= len(part))
        whole = next(
            (other for other in larger if belongs(part, other) and not _stands_in(part, other)), None
        )
        if whole:
            waiting = [patch for patch in waiting if patch is not whole]
            waiting = sorted([*waiting, patches.join(whole, part)], key=len, reverse=True)


def _stands_in(part: Patch, whole: Patch) -> bool:
    """Whether the part is a container's contents, which hide some of the container."""
    border = part.borders[whole]
    if border.in_front < max(0.1 * border.length, 4) or part.thickness_m < _SMALLEST_M:
        return False
    has_walls = (
        whole.top_m - quantile(whole.points[2], 0.5) > _CAVITY_M or whole.top_m > part.bottom_m + _CAVITY_M
    )
    return has_walls and part.share_within(whole, -0.004) > 0.75 and whole.top_m > part.top_m - 2 * _CAVITY_M


def _is_continuous(part: Patch, whole: Patch) -> bool:
    """Whether the cut between the patches is mostly not an edge, as where it follows a neck or a hole."""
    border = part.borders[whole]
    if border.alike > 0.5 * border.length:
        return border.flush > max(0.45 * border.length, 3)
    return border.flush > max(0.6 * border.length, 3) and part.is_flat == whole.is_flat


def _is_scrap(part: Patch, whole: Patch) -> bool:
    """Whether the part is too small or thin to be a thing, as are a handle and the fringe along an edge."""
    border, pitch_m = part.borders[whole], part.surface.view.pitch_m
    if whole.is_flat or part.is_flat:
        return False
    if border.length < 2:
        return False
    if border.behind > 0.6 * border.length and part.share_within(whole, 0.008) < 0.5:
        return False
    area_m2 = len(part) * pitch_m**2
    if area_m2 < _SMALLEST_M**2:
        return True
    if part.gap_m(whole) > _APART_M:
        return False
    if area_m2 > _SCRAP_M**2 or len(part) > 0.25 * len(whole):
        return len(part) < 2.2 * border.length and border.alike > 0.4 * border.length
    if len(part) < 0.15 * len(whole) and part.thickness_m < _SLIVER_M and border.flush > 0.2 * border.length:
        return True
    chunky = min(part.sides_m[1], part.top_m - part.bottom_m + 0.006) > _SMALLEST_M
    return not chunky and (part.colour_shared(whole) > 0.35 or part.has_table_colour)


def _shares_rim(part: Patch, whole: Patch) -> bool:
    """Whether the patches' tops make one level ring around a hollow."""
    if abs(part.top_m - whole.top_m) > _LEVEL_M or part.is_flat or whole.is_flat:
        return False
    top_m = min(part.top_m, whole.top_m)
    rims = [patch.points[:, patch.points[2] > top_m - _CAVITY_M] for patch in (part, whole)]
    rim = np.hstack(rims)
    hull = hull_of(rim)
    if len(hull) < 3:
        return False
    edges, middle = edges_of(hull), hull.mean(axis=0)
    radius_m = -beyond(edges, middle[:, None])[0]
    if radius_m < 0.012 or any(
        (beyond(edges, each) > -max(0.2 * radius_m, 0.011)).mean() < 0.75 for each in rims
    ):
        return False
    if (beyond(edges, rim) < -max(0.6 * radius_m, 0.011)).mean() > 0.08:
        return False  # two small, solid tops
    ring = np.vstack([hull, (hull + np.roll(hull, 1, axis=0)) / 2])
    unbroken = cdist(ring, rim[:2].T).min(axis=1) < max(0.012, 0.3 * radius_m)
    return bool(unbroken.mean() > 0.8)


def _are_walls_and_floor(part: Patch, whole: Patch) -> bool:
    """Whether both patches are sheets of the same colours, which only together make a thing."""
    border = part.borders[whole]
    if border.length < 4 or not (part.is_sheet and whole.is_sheet) or part.gap_m(whole) > _APART_M:
        return False
    lower, upper = sorted((part, whole), key=lambda patch: patch.top_m)
    shared = sorted((part.colour_shared(whole), whole.colour_shared(part)))
    if shared[0] < 0.1 or shared[1] < 0.3:
        return False
    if upper.top_m - upper.bottom_m < _CAVITY_M and upper.top_m - lower.top_m > 2 * _CAVITY_M:
        return False  # the top of something that stands in it or before it
    return not upper.is_closed or lower.share_within(upper, 0.01) > 0.7


def _is_wall_around(part: Patch, whole: Patch) -> bool:
    """Whether the part is a thin wall that bends round the edge of a floor, whatever their colours."""
    if part.borders[whole].length < 10 or part.top_m < quantile(whole.points[2], 0.6) + 2 * _CAVITY_M:
        return False
    if part.sides_m[0] < 0.7 * whole.sides_m[1] or part.top_m < whole.top_m - _LEVEL_M:
        return False
    inwards_m = -beyond(edges_of(hull_of(np.hstack([part.points, whole.points]))), part.points)
    is_bent = part.sides_m[1] > 0.15 * part.sides_m[0]
    return is_bent and quantile(inwards_m, 0.85) < 1.5 * _CAVITY_M


def _is_rim_from_above(part: Patch, whole: Patch) -> bool:
    """Whether the part is a rim seen from above: a thin line high over a floor of its own colour."""
    border = part.borders[whole]
    if part.is_flat or not whole.is_sheet or len(part) > 3 * border.length:
        return False
    return border.in_front > 0.7 * border.length and part.colour_shared(whole) > 0.5


def _is_inside_of(part: Patch, whole: Patch) -> bool:
    """Whether one patch is the inside of a far wall, and the other the near wall that it curves round to."""
    border = part.borders[whole]
    inner, outer = (part, whole) if border.behind > border.in_front else (whole, part)
    if part.is_flat or whole.is_flat or abs(part.top_m - whole.top_m) > 2.5 * _LEVEL_M:
        return False
    if border.alike < 0.5 * border.length or not (inner.is_concave or outer.is_concave):
        return False
    return inner.gap_m(outer) < 0.3 * outer.sides_m[0]


def _is_far_wall(part: Patch, whole: Patch) -> bool:
    """Whether one patch shows over the other's rim, and is as wide and as high, whatever its colour."""
    border = part.borders[whole]
    inner, outer = (part, whole) if border.behind > border.in_front else (whole, part)
    if part.is_flat or whole.is_flat or abs(part.top_m - whole.top_m) > 1.5 * _LEVEL_M:
        return False
    if not inner.is_concave or inner.bottom_m < outer.bottom_m or border.length < 6:
        return False
    ahead = outer.points[:2].mean(axis=1) - outer.surface.view.frame.camera_to_base[:2, 3]
    ahead /= max(np.hypot(*ahead), 1e-6)
    spans = _spans((inner, outer), np.array([ahead[1], -ahead[0]]))
    width_m, depth_m = np.ptp(spans), np.ptp(_spans((inner, outer), ahead))
    shared_m = spans[:, 1].min() - spans[:, 0].max()
    return bool(shared_m > 0.55 * width_m and shared_m > 0.8 * np.ptp(spans[0]) and depth_m < 1.3 * width_m)


def _spans(patches: tuple[Patch, Patch], direction: Array) -> Array:
    """Return where each one's footprint begins and ends along a direction."""
    return np.array([np.sort(patch.hull @ direction)[[0, -1]] for patch in patches])


def _is_flange(part: Patch, whole: Patch) -> bool:
    """Whether the part is a thin, level piece of the whole's colour: a lug, a brim or a shallow floor."""
    border = part.borders[whole]
    if whole.is_flat or part.top_m - part.bottom_m > 2 * _CAVITY_M or len(part) > 0.4 * len(whole):
        return False
    if border.length < 4 or border.alike < 0.4 * border.length or part.share_within(whole, 0.03) < 0.5:
        return False
    if part.is_flat:
        return part.share_within(whole, 0.004) > 0.4 and part.colour_shared(whole) > 0.9
    is_ledge = part.top_m < whole.bottom_m + 1.5 * _CAVITY_M
    return is_ledge and max(part.colour_shared(whole), whole.colour_shared(part)) > 0.9


def _is_side(part: Patch, whole: Patch) -> bool:
    """Whether one patch is an upright face, too thin to stand alone, that meets the other along an edge."""
    border = part.borders[whole]
    side, body = sorted((part, whole), key=lambda patch: patch.thickness_m)
    if body.is_flat or side.thickness_m > 1.5 * _SLIVER_M or side.top_m - side.bottom_m < 3 * _CAVITY_M:
        return False
    if (
        border.touching < max(0.7 * border.length, 0.8 * len(side) ** 0.5)
        or side.top_m > body.top_m + _LEVEL_M
    ):
        return False
    if side.top_m < body.bottom_m + _LEVEL_M:
        return False  # the side of something that it stands on
    return side.share_within(body, 0.01) > 0.6 and (
        border.alike > 0.4 * border.length or len(side) < 0.1 * len(body)
    )


def _is_lining(part: Patch, whole: Patch) -> bool:
    """Whether one patch lies within the other's walls and hides none of them. Contents would hide some."""
    return _lines(part, whole) or _lines(whole, part)


def _lines(inner: Patch, outer: Patch) -> bool:
    border = inner.borders[outer]
    if outer.is_flat or inner.top_m > outer.top_m + _CAVITY_M / 2 or len(outer.hull) < 3:
        return False
    if inner.share_within(outer, 0.004) < 0.85:
        return False
    if border.in_front > 0.12 * border.length:
        return False
    if inner.is_flat or inner.colour_shared(outer) > 0.35:
        return True
    return inner.is_sheet and area_of(inner.hull) + _hidden_m2(inner, outer) > 0.4 * area_of(outer.hull)


def _hidden_m2(floor: Patch, walls: Patch) -> float:
    """Return the area of the strip of a floor that lies out of sight behind the near wall."""
    view = floor.surface.view
    *ahead, down_m = view.frame.camera_to_base[:3, 3] - floor.points.mean(axis=1)
    length_m = min(floor.borders[walls].behind * view.pitch_m, floor.sides_m[0])
    return float(length_m * (walls.top_m - floor.top_m) * np.hypot(*ahead) / max(down_m, _CAVITY_M))


def _is_attachment(part: Patch, whole: Patch) -> bool:
    """Whether the part is a handle, a knob or a lid: of the whole's colour, and unable to stand alone."""
    border = part.borders[whole]
    if part.is_flat or whole.is_flat or border.touching < 2 or part.colour_shared(whole) < 0.6:
        return False
    lower, upper = sorted((part, whole), key=lambda patch: patch.top_m)
    if upper.share_within(lower, 0.008) > 0.9:
        squat = upper.top_m - lower.top_m < _SQUAT * upper.sides_m[1]
        if squat and border.alike > 0.6 * border.length and lower.sides_m[0] < 2.2 * upper.sides_m[0]:
            return True
    is_cap = (
        part is upper
        and part.top_m - whole.top_m < 0.06
        and part.bottom_m > whole.top_m - 0.02
        and whole.top_m - whole.bottom_m > 0.04
    )
    is_handle = part.sides_m[1] < _SMALLEST_M or (
        part.is_sheet and border.alike > 0.8 * border.length and border.touching > 0.7 * border.length
    )
    return len(part) < 0.25 * len(whole) and (is_cap or is_handle)


def _join_across_occluders(patches: Patches) -> None:
    waiting = sorted((patch for patch in patches.all if not patch.is_flat), key=len)
    while waiting:
        whole = waiting.pop()
        part = next((other for other in reversed(waiting) if _is_one_solid(whole, other)), None)
        if part:
            waiting.remove(part)
            waiting.append(patches.join(whole, part))


def _is_one_solid(first: Patch, second: Patch) -> bool:
    """Whether two patches are of one height, one thickness and like colours, with nothing seen between."""
    hiders = _hiders(first) | _hiders(second)
    if not hiders or first in hiders or second in hiders:
        return False
    if abs(first.top_m - second.top_m) > _LEVEL_M or first.gap_m(second) > _HIDDEN_M:
        return False
    along = second.points[:2].mean(axis=1) - first.points[:2].mean(axis=1)
    spans = _spans((first, second), np.array([along[1], -along[0]]) / max(np.hypot(*along), 1e-6))
    in_line = np.abs(spans[0] - spans[1]).max() < 0.12 * np.ptp(spans) + 0.004
    shared = max(first.colour_shared(second), second.colour_shared(first))
    if shared < (0.15 if in_line else 0.5):
        return False
    ours, theirs, view = thinned(first.points, 20), thinned(second.points, 20), first.surface.view
    between = np.hstack(
        [
            (ours[:, :, None] * share + theirs[:, None] * (1 - share)).reshape(3, -1)
            for share in (0.2, 0.5, 0.8)
        ]
    )
    gaps_m = view.gaps(between)
    seen_through = (gaps_m > _CAVITY_M).mean()
    if _hiders(first) & _hiders(second):
        return bool(seen_through < (0.1 if in_line else 0.03))
    # A strip with no readings, the occluder's shadow, may part it from one of them.
    if not (in_line and seen_through < 0.01):
        return False
    hiding = first.surface.pixels[np.concatenate([hider.members for hider in hiders])]
    return bool(np.isin(view.pixels_at(between), hiding).mean() > 0.25)


def _hiders(patch: Patch) -> set[Patch]:
    return {other for other, border in patch.borders.items() if border.behind > 2}
