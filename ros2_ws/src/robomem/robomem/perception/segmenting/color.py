"""The segmenter for a camera without depth. It cuts at edges of colour, and needs no model."""

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.perception.segmenting.segmenter import Instance
from robomem.perception.sensing.tones import Tones, likeness
from robomem.perception.sensing.view import Mask, Pixels, View

_FEWEST_PX = 24
_EDGE = np.array([0.3, 0.2, 0.2], np.float32)  # the change of tone within three pixels
_AROUND = np.ones((3, 3), np.uint8)
_RIM_PX = 3  # that a region grows back into its edges
_FLUSH = 0.88  # the share of their convex hull that two parts of one thing fill
_MOST_PARTS = 60


class ColorSegmenter:
    def segment(self, view: View, among: Mask) -> list[Instance]:
        solid = cv2.morphologyEx(among.view(np.uint8).reshape(view.shape), cv2.MORPH_OPEN, _AROUND)
        if cv2.countNonZero(solid) < _FEWEST_PX:
            return []
        things = _joined(view, _regions(view, np.asarray(solid, np.uint8)))
        return [Instance(view, pixels, view.depth[pixels]) for pixels in things if len(pixels) >= _FEWEST_PX]


def _regions(view: View, solid: NDArray[np.uint8]) -> NDArray[np.int32]:
    """Number the areas within which the colour changes only gradually."""
    left, top, width, height = cv2.boundingRect(solid)
    box = np.s_[top : top + height, left : left + width]
    tones, inside = view.tones.reshape(*view.shape, 3)[box], solid[box]
    change = cv2.morphologyEx(tones, cv2.MORPH_GRADIENT, _AROUND)
    is_calm = cv2.inRange(change, np.zeros(3), _EDGE.astype(float)) & inside
    labels = np.asarray(cv2.connectedComponents(is_calm, connectivity=4)[1], np.int32)
    labels *= (np.bincount(labels.ravel()) >= 3)[labels]
    numbers = np.zeros(view.shape, np.int32)
    numbers[box] = labels
    flat, steps = numbers.ravel(), np.array([[1], [-1], [view.shape[1]], [-view.shape[1]]])
    edges = np.flatnonzero(solid.ravel() > (flat > 0))
    for _ in range(_RIM_PX):  # each pixel of an edge joins the neighbour that is most like it
        around = (edges + steps).clip(0, len(flat) - 1)
        costs = np.abs(view.tones[around] - view.tones[edges]).sum(axis=2) + 9 * (flat[around] == 0)
        flat[edges] = flat[around[costs.argmin(axis=0), np.arange(len(edges))]]
        edges = edges[flat[edges] == 0]
    return numbers


class _Part:
    def __init__(self, view: View, pixels: Pixels) -> None:
        self.pixels = pixels
        self.tone: Tones = np.median(view.tones[pixels[:: len(pixels) // 40 + 1]], axis=0)
        self.hull = cv2.convexHull(np.column_stack(np.divmod(pixels, view.shape[1])).astype(np.int32))
        self.whole = self

    @property
    def root(self) -> "_Part":
        return self if self.whole is self else self.whole.root

    def take(self, other: "_Part") -> None:
        self.pixels, other.whole = np.append(self.pixels, other.pixels), self
        self.hull = cv2.convexHull(np.vstack([self.hull, other.hull]))


def _joined(view: View, numbers: NDArray[np.int32]) -> list[Pixels]:
    """Join neighbours that are shades of one colour, and then the stripes of one outline."""
    pixels = np.flatnonzero(numbers)
    order = np.argsort(numbers.ravel()[pixels], kind="stable")
    found, starts = np.unique(numbers.ravel()[pixels[order]], return_index=True)
    groups = sorted(zip(found.tolist(), np.split(pixels[order], starts[1:])), key=lambda each: -len(each[1]))  # noqa: B905
    parts = {number: _Part(view, group) for number, group in groups[:_MOST_PARTS]}
    pairs = [(parts[a], parts[b]) for a, b in _neighbours(numbers) if a in parts and b in parts]
    for are_one in (_are_shades, *[_are_stripes] * 3):
        for one, other in pairs:
            first, second = sorted((one.root, other.root), key=lambda part: -len(part.pixels))
            if first is not second and are_one(view, first, second):
                first.take(second)
        pairs = [*dict.fromkeys((one.root, other.root) for one, other in pairs if one.root is not other.root)]
    return [part.pixels for part in parts.values() if part.whole is part]


def _neighbours(numbers: NDArray[np.int32]) -> list[tuple[int, int]]:
    codes, count = [], int(numbers.max()) + 1
    for first, second in ((numbers[1:], numbers[:-1]), (numbers[:, 1:], numbers[:, :-1])):
        meet = (first != second) & (first > 0) & (second > 0)
        codes.append(np.minimum(first[meet], second[meet]) * count + np.maximum(first[meet], second[meet]))
    unique, lengths = np.unique(np.concatenate(codes), return_counts=True)
    return [divmod(code, count) for code in unique[lengths > 2].tolist()]


def _are_shades(view: View, first: _Part, second: _Part) -> bool:
    return bool(likeness(first.tone[None], second.tone[None], view.bare.tone)[0] > -0.3)


def _are_stripes(view: View, first: _Part, second: _Part) -> bool:
    """Whether they lie side by side and share one convex outline. What lies within another is on it."""
    hull = cv2.convexHull(np.vstack([first.hull, second.hull]))
    area = cv2.contourArea(hull) + cv2.arcLength(hull, True) / 2
    added = cv2.contourArea(hull) - cv2.contourArea(first.hull)
    is_beside = added > 0.3 * len(second.pixels) or len(second.pixels) < _FEWEST_PX
    return is_beside and len(first.pixels) + len(second.pixels) > _FLUSH * area
