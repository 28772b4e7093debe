"""The segmenter for a camera without depth. It cuts at edges of colour, and needs no model."""

import itertools
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.perception.segmenting.segmenter import Instance
from robomem.perception.sensing.tones import likeness, may_be_skin
from robomem.perception.sensing.view import Mask, Pixels, View

_FEWEST_PX = 24
_EDGE = np.array([0.3, 0.2, 0.2], np.float32)  # the change of tone within three pixels
_AROUND = np.ones((3, 3), np.uint8)
_RIM_PX = 8  # that a region grows back into its edges
_FLUSH = 0.8  # the share of their convex hull that the parts of one thing fill
_MOST_PARTS = 30
_VIVID, _SAME_HUE_RAD = 0.4, 0.2
_SHADE = -0.3  # the least likeness of two shades


class ColorSegmenter:
    def segment(self, view: View, among: Mask) -> list[Instance]:
        mask = among.view(np.uint8).reshape(view.shape)
        solid = np.asarray(cv2.morphologyEx(mask, cv2.MORPH_OPEN, _AROUND), np.uint8)
        if cv2.countNonZero(solid) < _FEWEST_PX:
            return []
        things = _stripes_joined(view, solid, _shades_joined(view, _regions(view, solid)))
        things = _bands_bridged(view, things)
        return [Instance(view, pixels, view.depth[pixels]) for pixels in things if len(pixels) >= _FEWEST_PX]


def _regions(view: View, solid: NDArray[np.uint8]) -> NDArray[np.int32]:
    """Number the areas within which the colour changes only gradually."""
    left, top, width, height = cv2.boundingRect(solid)
    box = np.s_[top : top + height, left : left + width]
    tones, inside = view.tones.reshape(*view.shape, 3)[box], solid[box]
    change = cv2.morphologyEx(tones, cv2.MORPH_GRADIENT, _AROUND)
    is_calm = cv2.bitwise_and(cv2.inRange(change, np.zeros(3), _EDGE.astype(float)), inside)
    labels = np.asarray(cv2.connectedComponents(is_calm, connectivity=4)[1], np.int32)
    is_kept = np.bincount(labels.ravel()) >= 3
    is_kept[0] = False
    labels = (np.cumsum(is_kept) * is_kept).astype(np.int32).take(labels)
    numbers = np.zeros(view.shape, np.int32)
    numbers[box] = labels
    flat, steps = numbers.ravel(), np.array([[1], [-1], [view.shape[1]], [-view.shape[1]]])
    edges = np.flatnonzero(solid.ravel() > (flat > 0))
    for _ in range(_RIM_PX):  # each pixel of an edge joins the neighbour that is most like it
        around = (edges + steps).clip(0, len(flat) - 1)
        changes = view.tones.take(around, axis=0) - view.tones.take(edges, axis=0)
        costs = np.einsum("ijk,ijk->ij", changes, changes) + 99 * (flat[around] == 0)
        flat[edges] = flat[around[costs.argmin(axis=0), np.arange(len(edges))]]
        if not len(edges := edges[flat[edges] == 0]):
            break
    return numbers


def _shades_joined(view: View, numbers: NDArray[np.int32]) -> list[Pixels]:
    """Return the regions' pixels, with those of neighbours that are shades of one colour put together."""
    pixels = np.flatnonzero(numbers.ravel() > 0)
    own, count = numbers.ravel()[pixels], int(numbers.max()) + 1
    sizes = np.bincount(own, minlength=count)
    sums = [np.bincount(own, channel, count) for channel in view.tones.take(pixels, axis=0).T]
    tones = (np.array(sums) / sizes.clip(1)).T.astype(np.float32)
    hues = (tones + view.bare.tone)[:, 1:] @ np.array([1, 1j])
    links = np.eye(count, dtype=bool)
    for first, second in ((numbers[1:], numbers[:-1]), (numbers[:, 1:], numbers[:, :-1])):
        meet = (first != second) & (first > 0) & (second > 0)
        links[first[meet], second[meet]] = True
    wholes = np.arange(count)
    for part in np.argsort(-sizes)[: min(_MOST_PARTS, np.count_nonzero(sizes))]:
        while wholes[part] == part:  # it takes in the smaller ones that it meets, and those that they meet
            members = wholes == part
            met = (links[members].any(axis=0) | links[:, members].any(axis=1)) & (sizes <= sizes[part])
            met = np.flatnonzero(met & ~members & (wholes == np.arange(count)))
            has_hue = np.abs(np.angle(hues[met] * hues[part].conjugate())) < _SAME_HUE_RAD
            is_vivid = np.minimum(np.abs(hues[met]), abs(hues[part])) > max(_VIVID, 0.5 * abs(hues[part]))
            alike = met[
                (has_hue & is_vivid) | (likeness(tones[part, None], tones[met], view.bare.tone) > _SHADE)
            ]
            if not len(alike):
                break
            wholes[alike] = part
    own = wholes[own]
    return [pixels[own == whole] for whole in np.flatnonzero(np.bincount(own) >= _FEWEST_PX // 2)]


def _stripes_joined(view: View, solid: NDArray[np.uint8], parts: list[Pixels]) -> list[Pixels]:
    """Put together the parts that lie side by side across one convex outline. What lies within is on it."""
    areas, things = np.asarray(cv2.connectedComponents(solid, connectivity=4)[1]).ravel(), list[Pixels]()
    for _, group in itertools.groupby(sorted(parts, key=lambda p: areas[p[0]]), lambda p: areas[p[0]]):
        members = sorted(group, key=len, reverse=True)
        if len(members) > 1 and filled_share(view, whole := np.concatenate(members)) > _FLUSH:
            across_px, inner = (
                min(_sides(view, whole)),
                np.asarray(cv2.erode(view.mask_of(whole), _AROUND), np.uint8).ravel(),
            )
            stripes = [
                len(part) < _FEWEST_PX
                or (
                    max(_sides(view, part)) > 0.6 * across_px
                    and not (_is_within(part, inner) or _is_hand(view, part, whole))
                )
                for part in members
            ]
            if any(stripes):
                things.append(np.concatenate(list(itertools.compress(members, stripes))))
            members = [part for part, is_stripe in zip(members, stripes, strict=True) if not is_stripe]
        things += members
    return things


def _bands_bridged(view: View, parts: list[Pixels]) -> list[Pixels]:
    """Join flat parts of one colour and width, which only a band in the table's colour keeps apart."""
    if len(parts) > _MOST_PARTS:
        return parts
    boxes = [view.box_of(part) for part in parts]
    flat = [at for at, (left, top, right, bottom) in enumerate(boxes) if 2 < bottom - top < right - left]
    things: dict[int, Pixels] = dict(enumerate(parts))
    for upper, lower in itertools.permutations(flat, 2):
        (left, _, right, bottom), (next_left, next_top, next_right, _) = boxes[upper], boxes[lower]
        width = max(right - left, next_right - next_left)
        is_flush = max(abs(left - next_left), abs(right - next_right)) < 0.15 * width
        if is_flush and -0.1 < (next_top - bottom) / width < 0.3 and upper in things and lower in things:
            above, below = (np.median(view.tones[things[at]], axis=0)[None] for at in (upper, lower))
            if likeness(above, below, view.bare.tone)[0] > 0:
                whole = np.zeros(view.shape, np.uint8)
                hull = _hull(view, np.append(things.pop(upper), things[lower]))
                things[lower] = np.flatnonzero(cv2.fillConvexPoly(whole, hull[..., ::-1].copy(), (1,)))
                things = {at: p for at, p in things.items() if at == lower or whole.ravel()[p].mean() < 0.5}
    return list(things.values())


def _is_within(part: Pixels, inner: NDArray[np.uint8]) -> bool:
    return bool(inner[part].all()) and len(part) < 0.3 * np.count_nonzero(inner)


def _is_hand(view: View, part: Pixels, whole: Pixels) -> bool:
    is_skin = (may_be_skin(view.rgb.reshape(-1, 3)[pixels]).mean() > 0.5 for pixels in (part, whole))
    return next(is_skin) and not next(is_skin)


def _hull(view: View, pixels: Pixels) -> cv2.typing.MatLike:
    return cv2.convexHull(np.column_stack(np.divmod(pixels, view.shape[1])).astype(np.int32))


def filled_share(view: View, pixels: Pixels) -> float:
    """Return the share of their convex hull that the pixels fill."""
    hull = _hull(view, pixels)
    return len(pixels) / (cv2.contourArea(hull) + cv2.arcLength(hull, True) / 2 + 1)


def _sides(view: View, pixels: Pixels) -> Sequence[float]:
    return cv2.minAreaRect(_hull(view, pixels))[1]
