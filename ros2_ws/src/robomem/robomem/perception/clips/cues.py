"""The colours that were shown one after another: things that came, stood still and were no scenery."""

from itertools import pairwise

import numpy as np

from robomem.perception.clips.clip import (
    CHANGED,
    CannotTellError,
    Clip,
    Mask,
    Patch,
    Picture,
    differences,
    distance,
    edges,
    grown,
    outline,
    patches,
)
from robomem.perception.clips.colors import NEUTRAL, UNNAMED, hues_of
from robomem.perception.clips.things import Thing, things_of

_MIN_AREA = 30
_SHOWN_S = 0.15
_LEAST = 0.3  # of the typical cue's area, and of its time
_TOGETHER_S = 0.1
_MAX_PATCHES = 24  # in one picture


def cue_order(clip: Clip) -> list[str]:
    first = clip.pictures[0]
    background = clip.behind(first, grown(_already_shown(clip), 2))
    found = [_colored(picture, background) for picture in clip.pictures]
    if clip.durations_s[[len(each) > _MAX_PATCHES for each in found]].sum() > _SHOWN_S:
        raise CannotTellError("too much changes at once; the camera must stand still")
    things = [thing for thing in things_of(clip, found) if thing.still_s >= _SHOWN_S]
    things = [thing for thing in things if _stands_out(thing, clip) and not _is_part(thing, things)]
    cues = _without_scenery(_alike(_rejoined(things, clip, background)), clip)
    if not cues:
        raise CannotTellError("no colour is seen to be shown")
    if any(later.start_s - cue.start_s < _TOGETHER_S for cue, later in pairwise(cues)):
        raise CannotTellError("two colours are shown at the same moment")
    if not all(cue.color_name for cue in cues):
        raise CannotTellError("one of the colours is too pale or too brown to name")
    return [cue.color_name for cue in cues]


def _already_shown(clip: Clip) -> Mask:
    """Things in the first picture that later go, or give way to another colour."""
    first = clip.pictures[0]
    own, shown = edges(first), np.zeros(first.shape[:2], bool)
    for sample in clip.samples:
        theirs = edges(sample)
        for patch in patches(distance(sample, first) > CHANGED, _MIN_AREA):
            rim = outline(mask := patch.mask(first.shape))
            was, became = hues_of(np.array([patch.color_in(each) for each in (first, sample)], np.uint8))
            recolored = was not in (UNNAMED, NEUTRAL, became) and (own[rim] > CHANGED).mean() > 0.9
            if rim.any() and (recolored or (own[rim] > theirs[rim] + CHANGED / 2).mean() > 0.75):
                shown |= mask
    return shown


def _colored(picture: Picture, background: Picture) -> list[Patch]:
    differs = differences(picture, background, CHANGED + 6)
    hues = np.full(differs.shape, -1)
    hues[differs] = hues_of(picture[differs])
    present = np.flatnonzero(np.bincount(hues[differs]) >= _MIN_AREA)
    return [patch for hue in present for patch in patches(hues == hue, _MIN_AREA)]


def _stands_out(thing: Thing, clip: Clip) -> bool:
    """It has an outline of its own. Skin or cloth that reaches in from the side is somebody's arm."""
    picture = clip.pictures[thing.clearest]
    mask = thing.patch.mask(picture.shape)
    if mask.mean() > 0.9:  # the whole picture
        return True
    reaches_in = mask[[0, -1]].any() or mask[:, [0, -1]].any()
    if not thing.patch.is_compact or (reaches_in and thing.hue in (UNNAMED, NEUTRAL)):
        return False
    return bool((edges(picture)[outline(mask)] > CHANGED).mean() > 0.6)


def _is_part(thing: Thing, things: list[Thing]) -> bool:
    """Such as a highlight, or a side whose shade has another name."""
    return any(
        other.patch.area > thing.patch.area
        and other.start_s - _TOGETHER_S <= thing.start_s
        and thing.end_s <= other.end_s + _TOGETHER_S
        and thing.is_where(other)
        for other in things
    )


def _rejoined(things: list[Thing], clip: Clip, background: Picture) -> list[Thing]:
    """A cue that something passed in front of is one cue. It is new only if its place was seen bare."""
    joined = list[Thing]()
    for thing in things:
        if joined and (before := joined[-1]).hue == thing.hue and thing.is_where(before):
            between = clip.pictures[before.last + 1 : thing.first]
            if all(np.median(thing.patch.of(distance(each, background))) > 2 * CHANGED for each in between):
                before.last, before.end_s = thing.last, thing.end_s
                before.still_s += thing.still_s
                continue
        joined.append(thing)
    return joined


def _alike(things: list[Thing]) -> list[Thing]:
    """Those of about the size and duration of the vivid ones."""
    vivid = [thing for thing in things if thing.hue not in (UNNAMED, NEUTRAL)] or things
    if not vivid:
        return []
    area = np.percentile([thing.patch.area for thing in vivid], 60)
    still_s = min(float(np.percentile([thing.still_s for thing in vivid], 60)), 1.0)
    return [
        thing
        for thing in things
        if thing.still_s >= _LEAST * still_s
        and _LEAST * (1 if thing in vivid else 2)
        <= thing.patch.area / area
        <= (np.inf if thing in vivid else 2)
    ]


def _without_scenery(things: list[Thing], clip: Clip) -> list[Thing]:
    """Leaves out what stood there while others came and went, and what is set out together at either end."""
    end_s = clip.times_s[-1]
    opening = [thing for thing in things if thing.first == 0]
    staying = [thing for thing in things if thing.end_s == end_s]
    passing = [thing for thing in things if thing not in opening and thing not in staying]
    scenery = [thing for thing in opening if len(opening) > 1 or any(p.end_s <= thing.end_s for p in passing)]
    scenery += [thing for thing in staying if passing and len(staying) > 1]
    return [thing for thing in things if thing not in scenery]
