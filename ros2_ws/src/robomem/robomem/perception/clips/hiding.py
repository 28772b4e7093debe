"""Which cup hides the object: the thing that lay in sight, was covered by a cup, and stayed out of sight."""

from dataclasses import dataclass

import numpy as np

from robomem.perception.clips.clip import (
    CHANGED,
    CannotTellError,
    Clip,
    Floats,
    Patch,
    Picture,
    differences,
    edges,
    grown,
    outline,
    patches,
)
from robomem.perception.clips.cups import Row, covered, find_row
from robomem.perception.clips.shuffle import Places, follow, locate
from robomem.perception.clips.things import Thing, things_of

_SIZES = (0.015, 0.9)  # of a cup's area
_SHOWN_S = 0.15
_COVERED_WITHIN_S = 1.5
_RIVAL = 0.6  # of the likeliest thing's weight


@dataclass(frozen=True)
class _Covering:
    picture: int
    cup: int
    weight: float


def hiding_cup(clip: Clip, color: str = "") -> tuple[int, int]:
    """The cup's place from the left, from 0, and how many there are. `color` is the object's, if known."""
    row, last = find_row(clip), clip.pictures[-1]
    background = clip.behind(last, grown(covered(last, row.look.silhouette, row.centers), 3))
    places = locate(clip, row, background)
    things = things_of(
        clip, [_loose(*each, row, background) for each in zip(clip.pictures, places.centers, strict=True)]
    )
    shown = [thing for thing in things if thing.still_s >= _SHOWN_S and thing.may_be(color)]
    coverings = [found for thing in shown if (found := _covering(thing, things, clip, row, places))]
    if not coverings:
        raise CannotTellError(f"no {color} object is seen to go under a cup".replace("  ", " "))
    enough = _RIVAL * max(covering.weight for covering in coverings)
    width = row.look.silhouette.shape[1]
    ends = {
        follow(clip, places, width, each.picture, each.cup) for each in coverings if each.weight >= enough
    }
    if len(ends) > 1:
        raise CannotTellError("things go under several cups; name the object's colour in the question")
    return ends.pop(), len(row.centers)


def _loose(picture: Picture, centers: Floats, row: Row, background: Picture) -> list[Patch]:
    """Small things that are neither cup nor background."""
    least, most = np.multiply(_SIZES, row.look.silhouette.sum())
    loose = differences(picture, background, CHANGED + 6) & ~covered(picture, row.look.silhouette, centers)
    return [patch for patch in patches(loose, least) if patch.is_compact and patch.area < most]


def _covering(thing: Thing, things: list[Thing], clip: Clip, row: Row, places: Places) -> _Covering | None:
    def shows(picture: Picture) -> bool:
        return bool((np.abs(thing.patch.of(picture) - thing.color).max(axis=1) < 1.5 * CHANGED).mean() > 0.3)

    gone = next((i for i in range(thing.last + 1, len(clip.pictures)) if not shows(clip.pictures[i])), None)
    if gone is None:
        return None
    later = [other for other in things if other.first > gone and other.resembles(thing)]
    if sum(other.end_s - other.start_s for other in later) > max(
        0.5, 0.15 * (clip.times_s[-1] - thing.end_s)
    ):
        return None  # a hand, or the object before it was shown again
    shown = clip.pictures[thing.clearest]
    sharpness = float(np.median(edges(shown)[outline(thing.patch.mask(shown.shape))]))
    unlike = min(float(np.median(row.look.unlikeness(thing.patch.of(shown)))) / CHANGED + 0.2, 1)
    for index in range(gone, len(clip.pictures)):
        if clip.times_s[index] > clip.times_s[gone] + _COVERED_WITHIN_S:
            break
        shares = [
            thing.patch.of(covered(shown, row.look.silhouette, center[None])).mean()
            for center in places.centers[index]
        ]
        if max(shares) > 0.6 and places.seen[index, cup := int(np.argmax(shares))]:
            return _Covering(index, cup, sharpness * unlike * thing.patch.area**0.5 * min(thing.still_s, 0.5))
    return None
