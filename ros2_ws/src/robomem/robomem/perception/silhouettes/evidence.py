"""What a colour view says for and against a known thing's being at a place."""

import math
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.geometry import ScalarT, outside_by
from robomem.perception.sensing.color_view import ColorView, distinct_tones
from robomem.perception.sensing.silhouette import Silhouette
from robomem.perception.sensing.tones import distances
from robomem.perception.sensing.view import Mask, Pixels
from robomem.perception.silhouettes.solids import Solid
from robomem.perception.tracking.appearance import Appearance, difference
from robomem.perception.tracking.matching import look_alike
from robomem.perception.tracking.track import Track
from robomem.robot.pinhole import has_same_view
from robomem.volumes import is_hollow

_PULL = 0.12  # of a whole silhouette's evidence, for the first width from where a thing is expected
_SHOWS, _GLIMPSE_PX = 0.12, 8
_PAST = 0.35  # of a silhouette
_LEFT = 0.1  # of it shows the background once the thing has set out
_GOES_ON = 0.4  # of the ring around it has its colours, at most
_AS_LIKE = 0.25  # within this, a pixel is as like one thing as another
_AKIN = 0.4  # between two tones
_UNCHANGED, _UNCHANGED_PX = 0.03, 30  # of a silhouette


class Visibility(NamedTuple):
    """The shares of a silhouette that have the thing's colours, and that show what lies behind it."""

    own: float
    past: float
    area_px: float

    @property
    def shows_it(self) -> bool:
        return self.own > max(_SHOWS, _GLIMPSE_PX / self.area_px) and self.past < max(
            _PAST, self.own - _SHOWS
        )

    @property
    def is_empty(self) -> bool:
        return self.past > 0.5


class Evidence:
    """The part of a view around one thing."""

    def __init__(self, view: ColorView, track: Track, solids: Mapping[Track, Solid], reach: float) -> None:
        """`solids` has where all things are expected. `reach` is how far it looks, in the thing's widths."""
        self.view, self._track, self._expected = view, track, solids[track]
        left, top, right, bottom = self._expected.silhouette(view).box
        width, height = (min(side, max(view.shape)) for side in (right - left, bottom - top))
        self._width_px = max(min(width, height), 1)
        self._margin = margin = int(reach * min(self._width_px, 0.15 * max(view.shape))) + 3
        self._origin, self._shape = (left - margin, top - margin), (height + 2 * margin, width + 2 * margin)
        self._matter = self._cut(view.matter, 0)
        self._likeness = self._likeness_to(track, self._matter)
        self.own: Mask = self._likeness > 0
        self.past: Mask = self._cut(view.is_bare, 0)
        near = [other for other, solid in solids.items() if other is not track and self._is_near(solid)]
        looks = {other: (track.entity.appearance, other.entity.appearance) for other in near}
        self._alike = [other for other in near if not all(looks[other]) or difference(*looks[other]) < 1]
        self._akin = [other for other in near if other not in self._alike and _may_share(*looks[other])]
        self._sharers = [*self._alike, *self._akin]
        self.own &= self._likeness_of(self._akin, solids, 2) <= self._likeness + _AS_LIKE
        for other in near:
            self._count_as_past_if_it_bears(other, solids[other])

    def overlaps(self, other: Track, solids: Mapping[Track, Solid], before: Mapping[Track, Solid]) -> bool:
        """Whether another thing of its colours meets it in the picture, or did before it was moved."""
        left, top, right, bottom = solids[self._track].silhouette(self.view).box
        boxes = (each[other].silhouette(self.view).box for each in (solids, before))
        return other in self._sharers and any(
            a < right and b < bottom and c > left and d > top for a, b, c, d in boxes
        )

    def share_alone(self, solids: Mapping[Track, Solid]) -> float:
        """Return the share of its silhouette that has its colours, and that no other thing explains."""
        stencil = self.stencil(solids[self._track])
        alone = self.own & stencil & ~self._shared(solids)
        return np.count_nonzero(alone) / max(np.count_nonzero(stencil), 1)

    def bears_out(self, place: Solid, solids: Mapping[Track, Solid], *, is_moving: bool) -> bool:
        """Whether the thing has gone there, and something else in its colours is not taken for it."""
        is_near = math.dist(place[:2], self._expected[:2]) < place.width_m / 3
        if not (
            self.visibility(place).shows_it
            and (is_near or self.share_alone({**solids, self._track: place}) > _SHOWS)
        ):
            return False
        if any(look_alike(self._track.entity, other.entity) for other in self._sharers):
            return True  # what goes on beside it may be one that has yet to be found
        around = self.stencil(place, 3 + self._width_px // 5) & ~self.stencil(place, 2)
        goes_on = self.own & around & ~self._shared(solids, 2)
        if np.count_nonzero(goes_on) > _GOES_ON * np.count_nonzero(around):
            return False
        return is_moving or is_near or self.visibility(self._expected).past > _LEFT

    def stencil(self, solid: Solid, wider_px: int = 0) -> Mask:
        stencil = np.zeros(self._shape, np.uint8)
        solid.silhouette(self.view).draw(stencil, self._origin, wider_px)
        return stencil.view(bool)

    def visibility(self, solid: Solid) -> Visibility:
        stencil = self.stencil(solid)
        area_px = max(np.count_nonzero(stencil), 1)
        own, past = (np.count_nonzero(mask & stencil) / area_px for mask in (self.own, self.past))
        return Visibility(own, past, area_px)

    def best_place(self, solids: Mapping[Track, Solid], taken: Mask, least_gain: float) -> Solid:
        """Return the solid where it best explains what is not `taken` or another's, if that gains enough."""
        values = (self.own & ~self._cut(taken, 0)).astype(np.float32) - self.past
        # No silhouette fits exactly, and what it leaves over at its rim must attract no other.
        for wider_px, value in ((1 + self._width_px // 14, 0.2), (0, 0)):
            values[self._shared(solids, wider_px)] = value
        margin = self._margin
        kernel = self.stencil(self._expected)[margin:-margin, margin:-margin].astype(np.float32)
        gains = cv2.matchTemplate(values, kernel / max(kernel.sum(), 1), cv2.TM_CCORR)
        steps = np.arange(-margin, margin + 1, dtype=np.float32) / self._width_px
        steep = max(-self.view.frame.camera_to_base[2, 2], 0.4)  # the table is foreshortened by this
        far = np.sqrt(np.add.outer(steps * steps / np.float32(steep**2), steps * steps))
        gains = gains - _PULL * np.minimum(far, 0.7 + 0.3 * far)
        _, best, _, place = cv2.minMaxLoc(gains)
        if best - gains[margin, margin] < least_gain:
            return self._expected
        middle = self._expected.middle
        return self._expected.at(self.view.point_at(self.view.pixels_of(middle) + place - margin, middle[2]))

    def own_pixels(self, solids: Mapping[Track, Solid], slack: float) -> Pixels:
        """Return the areas in the thing's colours that its silhouette meets, up to `slack` widths beyond."""
        stencil = self.stencil(solids[self._track])
        own = self.own & self.stencil(solids[self._track], 2 + int(slack * self._width_px))
        own &= stencil | ~self._shared(solids, 2)
        count, labels = cv2.connectedComponents(own.view(np.uint8))
        met = np.bincount(labels[stencil], minlength=count) >= 3
        return self._pixels_of(own & met.take(np.asarray(labels, np.int32)))

    def behind(self) -> Mask:
        """Return the pixels of the whole view that show what cannot hide the thing."""
        behind = self.view.is_bare.copy()
        behind[self._pixels_of(self.past)] = True
        return behind

    def _shared(self, solids: Mapping[Track, Solid], wider_px: int = 0) -> Mask:
        """Return the pixels in its colours that another thing explains as well."""
        shared = self._likeness_of(self._akin, solids, wider_px) > self._likeness - _AS_LIKE
        for other in self._alike:
            solids[other].silhouette(self.view).draw(shared.view(np.uint8), self._origin, wider_px)
        return shared & self.own

    def _likeness_of(
        self, others: Iterable[Track], solids: Mapping[Track, Solid], wider_px: int
    ) -> NDArray[np.float32]:
        """Return how like each pixel is to the likeliest of the others whose silhouettes cover it."""
        most = np.full(self._shape, -np.inf, np.float32)
        for other in others:
            if not self._meets(silhouette := solids[other].silhouette(self.view), wider_px):
                continue
            left, top, values = self.view.likeness_within(silhouette, wider_px, other.entity.appearance)
            x, y = left - self._origin[0], top - self._origin[1]
            values = values[max(-y, 0) :, max(-x, 0) :]
            part = most[max(y, 0) :, max(x, 0) :][: len(values), : values.shape[1]]
            np.maximum(part, values[: len(part), : part.shape[1]], out=part)
        return most

    def _count_as_past_if_it_bears(self, other: Track, solid: Solid) -> None:
        """What the thing is on or in cannot hide it, so the colours of that count against it."""
        entity, expected = other.entity, self._expected
        is_lower = is_hollow(entity) or entity.top_m < expected.z + expected.height_m / 2
        if is_lower and solid.width_m > expected.width_m and outside_by(entity, np.array(expected[:2])) < 0:
            mouth = np.zeros(self._shape, np.uint8)
            solid.mouth(self.view).draw(mouth, self._origin)
            self.past |= self._likeness_to(other, mouth.view(bool) & self._matter & ~self.own) > 0

    def _likeness_to(self, track: Track, among: Mask) -> NDArray[np.float32]:
        values = np.full(self._shape, -1, np.float32)
        values[among] = self.view.likeness_to(track.entity.appearance, self._pixels_of(among))
        return values

    def _is_near(self, solid: Solid) -> bool:
        """Whether it shows in this part of the view, or could move into it."""
        return self._meets(solid.silhouette(self.view), self._margin)

    def _meets(self, silhouette: Silhouette, margin: int) -> bool:
        left, top, right, bottom = silhouette.box
        (x, y), (height, width) = self._origin, self._shape
        return (
            left - margin < x + width
            and right + margin > x
            and top - margin < y + height
            and bottom + margin > y
        )

    def _cut(self, picture: NDArray[ScalarT], outside: int) -> NDArray[ScalarT]:
        (x, y), (height, width) = self._origin, self._shape
        inner = picture.reshape(self.view.shape)[
            max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)
        ]
        part = np.full(self._shape, outside, picture.dtype)
        if inner.size:
            part[max(-y, 0) :, max(-x, 0) :][: inner.shape[0], : inner.shape[1]] = inner
        return part

    def _pixels_of(self, mask: Mask) -> Pixels:
        rows, columns = np.divmod(np.flatnonzero(mask), self._shape[1])
        return np.asarray((rows + self._origin[1]) * self.view.shape[1] + columns + self._origin[0])


@lru_cache(maxsize=4096)
def _may_share(first: Appearance, second: Appearance) -> bool:
    """Whether a pixel could be taken for either."""
    return bool(distances(distinct_tones(first), distinct_tones(second)).min() < _AKIN)


class Template:
    """How a thing at rest shows in a view. While later views match that, it needs no search."""

    def __init__(self, view: ColorView, track: Track, solids: Mapping[Track, Solid], slack: float) -> None:
        evidence = Evidence(view, track, solids, slack)
        self.pixels, self.shows_it = (
            evidence.own_pixels(solids, slack),
            evidence.visibility(solids[track]).shows_it,
        )
        self.share_alone, self._frame, self._entity = evidence.share_alone(solids), view.frame, track.entity
        stencil = np.zeros(view.shape, np.uint8)
        solids[track].silhouette(view).draw(stencil)
        self._around = np.flatnonzero(stencil.view(bool))
        self._own = view.likeness_to(track.entity.appearance, self._around) > 0

    def holds_in(self, view: ColorView, track: Track) -> bool:
        before, now = self._entity, track.entity
        if (before.position, before.size) != (now.position, now.size) or not has_same_view(
            view.frame, self._frame
        ):
            return False
        changed = np.count_nonzero((view.likeness_to(now.appearance, self._around) > 0) != self._own)
        return changed <= min(_UNCHANGED * len(self.pixels), _UNCHANGED_PX) + 2
