"""Finds the cups in the last picture, knowing only that they look alike and that some of them moved.

Where a picture differs from the last, the outline of the difference is an edge in whichever of the two holds
the thing. That gives silhouettes. The cup's is the one that, with its colours, recurs best in the last.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from scipy.ndimage import distance_transform_cdt

from robomem.perception.clips.clip import (
    CHANGED,
    CannotTellError,
    Clip,
    Floats,
    Mask,
    Patch,
    Picture,
    distance,
    edges,
    grown,
    is_shaded,
    outline,
    patches,
)

MAX_CUPS = 7
_MIN_AREA = 60
_CANDIDATES = 24
_LEVELS = 4  # to a bin of colour


@dataclass(frozen=True, eq=False)
class Look:
    """What every cup looks like."""

    silhouette: Mask
    colors: Picture  # (n, 3)
    contrast: float  # with what is behind it, in levels

    def unlikeness(self, picture: Picture) -> Picture:
        """Each pixel's distance from the nearest of the cup's colours, in levels."""
        bins = picture // _LEVELS
        return self._table[bins[..., 0], bins[..., 1], bins[..., 2]]

    @cached_property
    def _table(self) -> Picture:
        bins, counts = np.unique(self.colors // (2 * _LEVELS), axis=0, return_counts=True)
        order = np.argsort(-counts)
        common = order[: np.searchsorted(np.cumsum(counts[order]), 0.9 * counts.sum()) + 1]
        other = np.ones((128 // _LEVELS,) * 3, bool)
        other[tuple(bins[common].T)] = False
        steps = distance_transform_cdt(other.repeat(2, 0).repeat(2, 1).repeat(2, 2))
        return (np.asarray(steps) * _LEVELS).astype(np.uint8)


@dataclass(frozen=True, eq=False)
class Row:
    look: Look
    centers: Floats  # (cups, 2): column and row, from the left
    merit: float


def find_row(clip: Clip) -> Row:
    last = clip.pictures[-1]
    changed = np.any([distance(sample, last) > CHANGED for sample in clip.samples], axis=0)
    rows = [row for look in _looks(clip) if (row := _row_of(look, last, changed))]
    if not rows:
        raise CannotTellError("it does not end on a row of cups that look alike and have moved")
    return max(rows, key=lambda row: row.merit)


def covered(picture: Picture, silhouette: Mask, centers: Floats) -> Mask:
    """The part of a picture that the silhouette covers, put at each of the centres."""
    height, width = silhouette.shape
    canvas = np.zeros((picture.shape[0] + 2 * height, picture.shape[1] + 2 * width), bool)
    for column, row in np.rint(centers).astype(int).tolist():
        top, left = row + height - height // 2, column + width - width // 2
        canvas[top : top + height, left : left + width] |= silhouette
    return canvas[height:-height, width:-width]


def share_under(silhouette: Mask, values: Picture) -> Floats:
    """The mean of the values under the silhouette, for each place of its centre."""
    kernel = silhouette.astype(np.float32) / np.float32(silhouette.sum())
    return cv2.filter2D(values.astype(np.float32), -1, kernel, borderType=cv2.BORDER_CONSTANT)


def _looks(clip: Clip) -> Iterator[Look]:
    last, boxes = clip.pictures[-1], list[Floats]()
    for patch, sample in sorted(_vacated(clip), key=lambda found: -found[0].area):
        box = np.array([(side.start, side.stop) for side in patch.box])
        if all(np.abs(box - other).max() > 0.12 * max(patch.inside.shape) for other in boxes):
            boxes.append(box)
            core = grown(np.pad(patch.inside, 1), -1)[1:-1, 1:-1]
            contrast = np.median(patch.of(distance(last, sample)))
            yield Look(patch.inside, last[patch.box][core], float(contrast))
            if len(boxes) == _CANDIDATES:
                return


def _vacated(clip: Clip) -> Iterator[tuple[Patch, Picture]]:
    """Things of the last picture, each with a picture that lacks it."""
    last = clip.pictures[-1]
    own = edges(last)
    for sample in clip.samples:
        differs, lead = distance(sample, last) > CHANGED, own.astype(np.int16) - edges(sample)
        unshaded = differs.copy()
        unshaded[differs] = ~is_shaded(last[differs], sample[differs])
        # A hand may join a cup to its surroundings. The last picture's own edges part them again.
        for mask, rim in ((unshaded, 0), (differs, 0), (differs & (own < 1.5 * CHANGED), 2)):
            for patch in patches(mask, _MIN_AREA):
                whole = grown(patch.mask(last.shape), rim) if rim else patch.mask(last.shape)
                along = lead[outline(whole)]
                if patch.is_compact and along.sum() > 0.55 * np.abs(along).sum():
                    yield from ((found, sample) for found in (patches(whole, 0) if rim else [patch]))


def _row_of(look: Look, last: Picture, changed: Mask) -> Row | None:
    silhouette, (height, width) = look.silhouette, look.silhouette.shape
    alike = look.unlikeness(last) <= min(CHANGED, look.contrast / 2)
    margin = max(width // 6, 2) + 1
    padded = np.pad(silhouette, margin)
    inside = share_under(silhouette, alike)
    fit = (inside - share_under(grown(padded, margin) & ~grown(padded, 1), alike)) * (inside > 0.65)
    moved = share_under(silhouette, changed) > 0.5
    found, fits = list[tuple[Any, ...]](), list[float]()
    while fit.max() > 0.35 and len(found) <= 2 * MAX_CUPS:
        row, column = np.unravel_index(fit.argmax(), fit.shape)
        found.append((column, row, moved[row, column]))
        fits.append(fit.max())
        fit[covered(fit, np.ones((3 * height // 2, 3 * width // 2), bool), np.array([[column, row]]))] = 0
    columns, rows, movers = np.array(found, float).reshape(-1, 3).T
    if movers.sum() < 2 or np.ptp(columns[movers > 0]) < 1:
        return None
    line = np.polyfit(columns[movers > 0], rows[movers > 0], 1)
    cups = (movers > 0) | (np.abs(np.polyval(line, columns) - rows) < height / 2)  # some may never move
    if cups.sum() > MAX_CUPS or np.diff(np.sort(columns[cups])).min() < 0.4 * width:
        return None
    centers = np.column_stack([columns, rows])[cups]
    merit = np.array(fits)[movers > 0] ** 2 * silhouette.sum()
    return Row(look, centers[np.argsort(centers[:, 0])], float(merit.sum()))
