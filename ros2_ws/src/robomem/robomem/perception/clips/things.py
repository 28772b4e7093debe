"""Joins the patches of successive pictures into things, and names their colours."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from robomem.perception.clips.clip import CHANGED, Clip, Floats, Patch
from robomem.perception.clips.colors import NEUTRAL, UNNAMED, hue_of, hues_of, name_of

_REACH = 1.0  # sizes, from one picture to the next
_STILL = 1.5  # sizes a second
_BLINK_S = 0.09


@dataclass(eq=False)
class Thing:
    first: int  # pictures
    last: int
    clearest: int  # the picture of `patch` and `color`
    start_s: float
    end_s: float
    patch: Patch
    color: Floats
    still_s: float = 0.0

    @property
    def hue(self) -> int:
        return int(hues_of(self.color.astype(np.uint8)[None])[0])

    @property
    def color_name(self) -> str:
        """Empty for skin and wood."""
        return "" if self.hue == UNNAMED else name_of(self.hue, float(self.color.mean()))

    def may_be(self, color: str) -> bool:
        """People draw the lines between neighbouring hues differently."""
        if not color or self.hue == UNNAMED or NEUTRAL in (self.hue, hue_of(color)):
            return not color or self.hue in (UNNAMED, hue_of(color))
        return (self.hue - hue_of(color)) % 6 in (0, 1, 5)

    def resembles(self, other: "Thing") -> bool:
        alike = np.abs(self.color - other.color).max() < 1.5 * CHANGED
        return bool(alike and self.patch.area > 0.3 * other.patch.area)

    def is_where(self, other: "Thing") -> bool:
        size = max(self.patch.area, other.patch.area) ** 0.5
        return bool(np.linalg.norm(self.patch.center - other.patch.center) < 0.6 * size)


def things_of(clip: Clip, patches: Sequence[Sequence[Patch]]) -> list[Thing]:
    """In order of appearance. A thing keeps its hue, and moves little between pictures."""
    things, period_s = list[Thing](), float(clip.durations_s.min())
    latest: dict[Thing, tuple[Floats, float]] = {}  # its centre, and how clear its clearest sight was
    for index, found in enumerate(patches):
        start_s, end_s = clip.times_s[index : index + 2].tolist()
        latest = {thing: kept for thing, kept in latest.items() if thing.end_s > start_s - _BLINK_S}
        for patch in sorted(found, key=lambda patch: -patch.area):
            new = Thing(index, index, index, start_s, end_s, patch, patch.color_in(clip.pictures[index]))
            moves = {
                thing: float(np.linalg.norm(patch.center - center)) / patch.area**0.5
                for thing, (center, _) in latest.items()
                if thing.last < index and (thing.hue == new.hue or thing.resembles(new))
            }
            thing = min(moves, key=moves.__getitem__, default=new)
            if moves.get(thing, np.inf) > _REACH:
                things.append(thing := new)
            is_still = moves.get(thing, 0) < _STILL * (end_s - start_s) + patch.area**-0.5
            still_s = end_s - start_s - (0 if is_still else period_s)  # a picture that lasts is a still one
            thing.still_s += still_s
            thing.last, thing.end_s = index, end_s
            clarity = patch.area * max(still_s, 0.1 * period_s)
            if clarity >= (best := latest.get(thing, (0, 0.0))[1]) * 0.98:
                thing.clearest, thing.patch, thing.color = index, patch, new.color
            latest[thing] = (patch.center, max(clarity, best))
    return things
