"""Lets a model that outlines what a click marks, such as SAM 2.1, split and join another segmenter's things.

A click often gets only a part, such as a lid or a label, or a container with its contents. So a split also
needs an edge in depth, and a join needs each piece's outline to take in the other.
"""

import operator
from functools import reduce
from typing import NamedTuple

import cv2
import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from robomem.geometry import thinned
from robomem.models.outliner import Outliner
from robomem.perception.segmenting.color import ColorSegmenter, filled_share
from robomem.perception.segmenting.patches import Patch, Patches
from robomem.perception.segmenting.pictures import innermost
from robomem.perception.segmenting.segmenter import Instance, Segmenter
from robomem.perception.segmenting.surface import DepthSurface
from robomem.perception.sensing.view import Mask, View

_COVERED = 0.7  # the share of a piece that an outline must hold to take it in
_SMALLER_SHARE = 0.15  # of the instance that is split
_FEWEST_PX = 100
_UNLIKE = 0.6  # the share of their colours that the sides of a split have in common, at most
_NOTCHED = 0.93
_APART_M = 0.1  # between two pieces of one thing, at most


class _Piece(NamedTuple):
    """An instance, with the outline that the model gave for a click on it."""

    instance: Instance
    outline: Mask  # of the view; what a click on the instance gave

    def share_of(self, other: Instance) -> float:
        return float(self.outline[other.pixels].mean())


class LearnedSegmenter:
    """Splits and joins another segmenter's instances by a model's outlines. It adds and drops no pixel.

    For a view without depth, it starts from the colour segmenter's instances.
    """

    def __init__(self, segmenter: Segmenter, outliner: Outliner) -> None:
        self._segmenter, self._outliner = segmenter, outliner

    def segment(self, view: View, among: Mask) -> list[Instance]:
        instances = (self._segmenter if view.frame.has_depth else ColorSegmenter()).segment(view, among)
        return _joined([piece for instance in instances for piece in self._split(self._clicked(instance))])

    def _clicked(self, instance: Instance) -> _Piece:
        view = instance.view
        column, row = innermost(view.mask_of(instance.pixels) > 0)
        (outline,) = self._outliner.outline(view.frame.rgb, [(column * view.stride, row * view.stride)])
        logits = cv2.resize(outline, view.frame.depth_m.shape[::-1])
        return _Piece(instance, np.asarray(logits[:: view.stride, :: view.stride] > 0).ravel())

    def _split(self, piece: _Piece) -> list[_Piece]:
        whole = piece.instance
        inside = piece.outline[whole.pixels]
        if min(inside.sum(), (~inside).sum()) < max(_SMALLER_SHARE * len(whole), _FEWEST_PX):
            return [piece]
        first, rest = whole.part(inside), whole.part(~inside)
        if not _are_two_solids(first, rest):
            return [piece]
        second = self._clicked(rest)
        is_table = whole.view.matter[second.outline].sum() < 0.6 * second.outline.sum()
        if is_table or second.share_of(first) > _COVERED or second.share_of(rest) < 0.3:
            return [piece]
        return [_Piece(first, piece.outline), *self._split(second)]


def _are_two_solids(first: Instance, second: Instance) -> bool:
    """Whether an edge in depth parts them, their colours differ, and neither is a mere wall of the other."""
    view = first.view
    if not view.frame.has_depth:  # two things that meet in the picture leave notches in their outline
        return filled_share(view, np.append(first.pixels, second.pixels)) < _NOTCHED
    sides = view.mask_of(first.pixels).ravel() + 2 * view.mask_of(second.pixels).ravel()
    surface = DepthSurface(view, sides > 0)
    patches = Patches(surface, sides[surface.pixels].astype(np.int32)).all
    if len(patches) != 2 or not all(map(_is_solid, patches)):
        return False
    one, other = patches
    border = one.borders.get(other)
    if border and border.flush > 0.4 * border.length:
        return False
    return one.colour_shared(other) + other.colour_shared(one) < 2 * _UNLIKE


def _is_solid(patch: Patch) -> bool:
    return not (patch.is_flat or patch.is_concave or (patch.has_table_colour and patch.is_sheet))


def _joined(pieces: list[_Piece]) -> list[Instance]:
    if not pieces:
        return []
    links = np.array([[_are_one(first, second) for second in pieces] for first in pieces])
    count, groups = connected_components(links, directed=False)
    return [
        reduce(operator.add, (pieces[index].instance for index in np.flatnonzero(groups == group)))
        for group in range(count)
    ]


def _are_one(first: _Piece, second: _Piece) -> bool:
    if min(first.share_of(second.instance), second.share_of(first.instance)) < _COVERED:
        return False
    ours, theirs = (thinned(piece.instance.points, 200).T for piece in (first, second))
    return bool(cdist(ours, theirs).min() < _APART_M)
