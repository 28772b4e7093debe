"""Learns the plain surfaces in a colour picture, such as the table and a wall, to tell things from them."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.geometry import quantile
from robomem.perception.sensing.tones import distances, tones_of
from robomem.robot.transforms import Array

Picture = NDArray[np.uint8]  # rows, columns, 3
Region = NDArray[np.bool_]  # rows, columns

_STEP_PX = 4  # between samples
_TRIES = 4
_LEAST_SHARE = 0.08  # of the picture
_PLAIN = 0.55  # of its extent, that a further surface fills
_SEED_TONE = np.array([0.09, 0.04, 0.04], np.float32)
_HUE_LEVELS = (8.0, 14.0)  # of 255, by which a pixel's hue may differ from its surface's: at least, at most
_BRIGHTER = (0.07, 0.3)  # and the share by which its brightness may
_DARK_LEVELS = 24  # summed over red, green and blue; it keeps the noise of a dark surface within that share
_SHADOW = 0.6  # of the brightness, at least
_FRINGE_PX, _FAINT_LEVELS = 3, 10
_SEEN_SHARE = 0.2  # of the samples, to measure the light by


@dataclass(frozen=True, eq=False)
class Surface:
    """One hue, whose brightness changes evenly across the picture."""

    rgb: Array
    axes: Array  # from a colour to its brightness, and to two measures of how far its hue is off
    hue_levels: float
    brighter: float
    brightness: NDArray[np.float32]  # of each pixel
    extent: Region
    takes_shadows: bool = False

    def compare(self, rgb: NDArray[np.float32]) -> tuple[Region, NDArray[np.uint8]]:
        """Return which pixels show the surface, and by how many levels each differs from it."""
        brightness, first, second = cv2.split(cv2.transform(rgb, self.axes))
        off_hue, darkest = cv2.magnitude(first, second), self.brightness * (1 - self.brighter)
        if self.takes_shadows:
            darkest = np.minimum(darkest, _SHADOW * self.brightness + (1 - _SHADOW) * _DARK_LEVELS)
        is_lit = (brightness > darkest) & (brightness < self.brightness * (1 + self.brighter))
        shown = is_lit & (off_hue < self.hue_levels) & self.extent
        levels = cv2.convertScaleAbs(cv2.max(cv2.absdiff(brightness, self.brightness) / 3, off_hue))
        return shown, np.asarray(levels, np.uint8) | ~self.extent * np.uint8(255)


@dataclass(frozen=True, eq=False)
class Background:
    """What one camera shows where there is no thing."""

    surfaces: tuple[Surface, ...]  # the table first
    samples: NDArray[np.intp] | None  # pixels that first showed a surface; None once the camera has moved
    sampled_rgb: Picture  # their colours then
    first_rgb: Array  # the table's
    extent: Region  # where a surface is, or is hidden by what stands before it
    seams: Region  # where two surfaces meet
    gains: Array  # that bring the present light back to the first

    @classmethod
    def of(cls, rgb: Picture, usable: Region) -> Self:
        """Learn it from a picture, in which the table may show at the `usable` pixels."""
        grid = np.zeros_like(usable)
        grid[::_STEP_PX, ::_STEP_PX] = True
        surfaces, plain = _surfaces_in(rgb, grid & usable if usable.mean() > _LEAST_SHARE else grid)
        extents, square = [each.extent.view(np.uint8) for each in surfaces], np.ones((9, 9), np.uint8)
        seams = np.asarray(np.sum([cv2.dilate(extent, square) for extent in extents], axis=0) > 1)
        extent = np.asarray(cv2.erode(np.max(extents, axis=0), square)) > 0
        samples = np.flatnonzero(plain if plain.any() else grid)
        samples = samples[:: len(samples) // 400 + 1]
        sampled_rgb = rgb.reshape(-1, 3)[samples]
        return cls(surfaces, samples, sampled_rgb, surfaces[0].rgb + 1, extent, seams, np.ones(3))

    def moved(self) -> Self:
        """Return what still holds from another pose of the camera: the table's colour."""
        if self.samples is None:
            return self
        table = self.surfaces[0]
        even = np.full_like(table.brightness, table.rgb.sum() + _DARK_LEVELS)
        brighter = max(table.brighter, float(table.brightness.max() / even.max()) - 1 + _BRIGHTER[0])
        anywhere = replace(
            table, takes_shadows=True, brighter=brighter, brightness=even, extent=np.ones_like(table.extent)
        )
        return replace(self, surfaces=(anywhere,), samples=None, extent=anywhere.extent)

    def relit(self, rgb: Picture) -> Self:
        """Return it with the gains for this picture's light, unless too little of the table shows."""
        if self.samples is None:
            ratios = self.first_rgb / (rgb[:: 2 * _STEP_PX, :: 2 * _STEP_PX].reshape(-1, 3) + 1.0)
            ratios = ratios[np.ptp(np.log(ratios / self.gains), axis=1) < 0.08]
            if len(ratios) < _SEEN_SHARE * rgb.size / 3 / (2 * _STEP_PX) ** 2:
                return self
        else:
            ratios = (self.sampled_rgb + 1.0) / (rgb.reshape(-1, 3)[self.samples] + 1.0)
        gains = np.median(ratios, axis=0)
        # What fills the view with quite another hue is no change of the light.
        return replace(self, gains=gains) if np.ptp(np.log(gains)) < 0.6 else self

    def compare(self, rgb: Picture) -> tuple[Region, NDArray[np.uint8]]:
        """Return which pixels show one of the surfaces, and how far each is from the nearest."""
        picture = rgb.astype(np.float32)
        relit = (replace(each, axes=each.axes * (*self.gains, 1)) for each in self.surfaces)
        masks, levels = zip(*(surface.compare(picture) for surface in relit), strict=True)
        shown, least = reduce(np.logical_or, masks), reduce(np.minimum, levels)
        shown |= _fringes(shown, least)
        if len(self.surfaces) > 1:  # where two of them meet, a line has the colour of neither
            thick = cv2.morphologyEx((~shown).view(np.uint8), cv2.MORPH_OPEN, np.ones((9, 3), np.uint8))
            shown |= self.seams & (thick == 0)
        return shown, least


def _surfaces_in(rgb: Picture, grid: Region) -> tuple[tuple[Surface, ...], Region]:
    """Return the surfaces, and the pixels of the grid that show them.

    The commonest colour is taken for the table. Another counts if it spans the picture, as a wall does.
    """
    picture, surfaces = rgb.astype(np.float32), list[Surface]()
    left, least, plain = grid.copy(), _LEAST_SHARE * grid.sum(), np.zeros_like(grid)
    for _ in range(_TRIES):
        surface = _commonest(rgb, np.flatnonzero(left))
        shown = surface.compare(picture)[0]
        extent = _extent_of(shown, must_span=bool(surfaces))
        if not surfaces or (shown & extent & left).sum() > max(least, _PLAIN * (extent & grid).sum()):
            surfaces.append(replace(surface, extent=extent))
            plain |= shown & left
        left &= ~shown
        if left.sum() <= least:
            break
    lowest = max(surfaces, key=lambda each: np.flatnonzero(each.extent.any(axis=1)).sum())
    return tuple(replace(each, takes_shadows=each is lowest) for each in surfaces), plain


def _fringes(shown: Region, levels: NDArray[np.uint8]) -> Region:
    """Return the pixels beside a surface with only a trace of another colour, as blur and video leave."""
    square = np.ones((2 * _FRINGE_PX + 1,) * 2, np.uint8)
    strongest, is_beside = cv2.dilate(levels * ~shown, square), cv2.dilate(shown.view(np.uint8), square) > 0
    return np.asarray(((levels < strongest // 3) | (levels < _FAINT_LEVELS)) & is_beside)


def _commonest(rgb: Picture, samples: NDArray[np.intp]) -> Surface:
    """Fit a surface to the colour that most of the samples have."""
    height, width = rgb.shape[:2]
    colours, (rows, columns) = rgb.reshape(-1, 3)[samples], np.divmod(samples, width)
    tones = tones_of(colours[None])[0] / _SEED_TONE
    near = distances(tones[:: len(tones) // 60 + 1], tones) < 1
    own, terms = near[near.sum(axis=1).argmax()], np.column_stack([columns, rows, np.ones(len(rows))])
    for _ in range(5):
        mean = colours[own].mean(axis=0) + 0.1
        off_hue = np.array([[0.7, -0.7, 0], [0.4, 0.4, -0.8]]) @ (np.eye(3) - (mean / mean.sum())[:, None])
        brightness, off = colours.sum(axis=1) + _DARK_LEVELS, np.hypot(*(off_hue @ colours.T))
        slope = np.linalg.lstsq(terms[own], brightness[own], rcond=None)[0]
        spread = np.abs(brightness / (terms @ slope).clip(_DARK_LEVELS) - 1)
        hue_levels = float(np.clip(2.4 * quantile(off[own], 0.8), *_HUE_LEVELS))
        brighter = float(np.clip(2.8 * quantile(spread[own], 0.8), *_BRIGHTER))
        own = (off < hue_levels) & (spread < brighter) | (own & (own.sum() < 10))
    field = np.add.outer(slope[1] * np.arange(height), slope[0] * np.arange(width)) + slope[2]
    field = field.clip(*np.quantile(terms[own] @ slope, [0, 1])).clip(_DARK_LEVELS)
    axes = np.column_stack([np.vstack([np.ones(3), off_hue]), (_DARK_LEVELS, 0, 0)])
    return Surface(mean, axes, hue_levels, brighter, field.astype(np.float32), np.ones((height, width), bool))


def _extent_of(shown: Region, *, must_span: bool) -> Region:
    """Return the convex hull of a surface's large areas. With `must_span`, it must reach opposite edges."""
    solid = cv2.morphologyEx(shown.view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(solid)
    areas = stats[:, cv2.CC_STAT_AREA] * (np.arange(len(stats)) > 0)
    large, extent = (areas > 0.2 * areas.max())[labels], np.zeros(shown.shape, np.uint8)
    spans = (large[:, 0].any() and large[:, -1].any()) or (large[0].any() and large[-1].any())
    if large.any() and (spans or not must_span):
        cv2.fillConvexPoly(extent, cv2.convexHull(cv2.findNonZero(large.view(np.uint8))), (1,))
    return np.asarray(cv2.dilate(extent, np.ones((5, 5), np.uint8))) > 0
