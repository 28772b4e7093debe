"""Cuts a surface into patches: at steps in depth, at concave creases, and between plain colours."""

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.perception.segmenting.surface import DepthSurface
from robomem.perception.sensing.view import Mask

Labels = NDArray[np.int32]  # for each pixel of a surface; 0 is none

_COLOUR_EDGE = 0.22
_MOST_COLOURS = 4
_SPECK = np.ones((2, 2), np.uint8)
_SEED_PX = 6
_SPREAD_PX = 9


def cut(surface: DepthSurface) -> Labels:
    """Label the areas between edges, then share the edges' own pixels out among them."""
    cores = cv2.morphologyEx(surface.picture(surface.inside & ~surface.is_edge), cv2.MORPH_OPEN, _SPECK)
    labels = _cut_at_colours(surface, components(surface, cores.ravel().view(bool) & surface.inside))
    spread(surface, labels)
    thin = components(surface, surface.raised & (labels == 0))
    return np.where(thin > 0, thin + labels.max(), labels)


def _cut_at_colours(surface: DepthSurface, labels: Labels) -> Labels:
    """Cut the areas that are made of a few plain colours. A print has many, and is left whole."""
    members = surface.members[labels[surface.members] > 0]
    plain = np.zeros(len(labels), bool)
    plain[members] = True
    for step in (1, surface.shape[1]):
        differences = surface.tones.take(members + step, axis=0) - surface.tones.take(members - step, axis=0)
        plain[members[np.einsum("ij,ij->i", differences, differences) > _COLOUR_EDGE**2]] = False
    colours = components(surface, plain)[members]
    areas, count = labels[members], labels.max() + 1
    area_of = np.zeros(colours.max(initial=0) + 1, np.intp)
    area_of[colours] = areas
    pieces = np.bincount(area_of[1:][np.bincount(colours, minlength=1)[1:] > 0], minlength=count)
    plain_share = np.bincount(areas, colours > 0, count) / np.maximum(np.bincount(areas, minlength=count), 1)
    is_cut = ((pieces > 1) & (pieces <= _MOST_COLOURS) & (plain_share > 0.7))[areas]
    labels[members[is_cut]] = np.where(colours > 0, colours + count, 0)[is_cut]
    return labels


def components(surface: DepthSurface, mask: Mask) -> Labels:
    """Label the connected areas that are more than a speck."""
    labels = np.asarray(cv2.connectedComponents(surface.picture(mask), connectivity=4)[1], np.int32).ravel()
    marked = np.flatnonzero(mask)
    own = labels[marked]
    labels[marked[np.bincount(own)[own] < _SEED_PX]] = 0
    return labels


def spread(surface: DepthSurface, labels: Labels) -> None:
    """Give each unlabelled pixel the label that reaches it by the smoothest path in depth and colour."""
    todo = surface.members[labels[surface.members] == 0]
    around, depth = todo + surface.neighbours, surface.depth
    pitch_m = surface.pitch_m(depth[todo])
    steps = np.abs(depth[around] - depth[todo]) / pitch_m
    differences = surface.tones.take(around, axis=0) - surface.tones.take(todo, axis=0)
    costs = 0.3 + 0.25 * steps * steps + 60 * np.einsum("ijk,ijk->ij", differences, differences)
    costs += 2 * ~surface.raised[todo]
    totals = np.where(labels > 0, np.float32(0), np.float32(np.inf))
    for _ in range(_SPREAD_PX):
        offers = totals.take(around) + costs
        lowest = offers.min(axis=0)
        improved = np.flatnonzero(lowest < totals[todo])
        if not len(improved):
            break
        donors = around[offers.take(improved, axis=1).argmin(axis=0), improved]
        totals[todo[improved]], labels[todo[improved]] = lowest[improved], labels[donors]
    labels[todo[~(totals[todo] < 30)]] = 0
