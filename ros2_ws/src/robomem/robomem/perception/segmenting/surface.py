"""Prepares the depth for segmenting: crops it, bridges its holes, smooths it and finds its edges."""

from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.perception.sensing.view import Mask, Pixels, View

Floats = NDArray[np.float32]

MARGIN_PX = 5  # around the pixels, so that each has its neighbours
_BRIDGED_PX = 2
_STEP_PITCHES = 2.6  # between neighbours; a longer step in depth is an edge
_CREASE = 0.2  # the tangent of half the angle by which a surface bends towards the camera
_SAG_SIGMAS = 2.0
_EXACT_M = 0.0004  # depth with less noise than this needs no cleaning
_FRINGE_PX = 9  # a band of the table's colour that is narrower than this, along a thing, is the table
_LIKE_TABLE = 0.12


class DepthSurface:
    """The part of a view that is to be segmented, with its holes bridged and its noise smoothed.

    Its pictures are flat arrays over a padded crop. `inside` marks the pixels to segment.
    """

    def __init__(self, view: View, among: Mask) -> None:
        self.view = view
        left, top, width, height = cv2.boundingRect(among.view(np.uint8).reshape(view.shape))
        rows = np.arange(top - MARGIN_PX, top + height + MARGIN_PX)
        columns = np.arange(left - MARGIN_PX, left + width + MARGIN_PX)
        self.shape = (len(rows), len(columns))
        within = [(at >= 0) & (at < end) for at, end in zip((rows, columns), view.shape, strict=True)]
        self._in_picture = np.outer(*within).ravel()
        self.pixels: Pixels = np.add.outer(
            rows.clip(0, view.shape[0] - 1) * view.shape[1], columns.clip(0, view.shape[1] - 1)
        ).ravel()
        self.tones = view.tones.take(self.pixels, axis=0)
        self.inside: Mask = among[self.pixels] & self._in_picture
        self.raised: Mask = view.raised[self.pixels] & self.inside
        self.depth: Floats = view.depth[self.pixels] * self._in_picture
        self._bridge_holes()
        if view.bare.noise_m > _EXACT_M:
            self._trim_fringes()
        self.members = np.flatnonzero(self.inside)

    @property
    def neighbours(self) -> NDArray[np.intp]:
        """The steps from a pixel to the four beside it, as a column."""
        return np.array([[1], [-1], [self.shape[1]], [-self.shape[1]]])

    @cached_property
    def smooth(self) -> Floats:
        """The depth, smoothed within surfaces and not across their edges."""
        noise_m = float(np.median(self.view.noise_m(self.depth[self.members[::4]])))
        if noise_m < _EXACT_M:
            return self.depth
        picture = self.depth.reshape(self.shape)
        return np.asarray(cv2.bilateralFilter(picture, 5, 0.004 + 3 * noise_m, 1.5), np.float32).ravel()

    @cached_property
    def z(self) -> Floats:
        return self.view.z_at(self.pixels, self.smooth)

    @cached_property
    def is_steady(self) -> Mask:
        """Which pixels lie on no step in depth. Those that do may have any depth between its two sides."""
        depth, members = self.smooth, self.members
        middle, beside = depth[members], depth[members + self.neighbours]
        longest_m = _STEP_PITCHES * self.pitch_m(middle) + self.view.noise_m(middle)
        steady = np.zeros(len(depth), bool)
        steady[members] = ((np.abs(beside - middle) < longest_m) | (beside == 0)).all(axis=0)
        return steady

    @cached_property
    def is_edge(self) -> Mask:
        """Which pixels lie on a step, or in a concave crease."""
        depth, members, width = self.smooth, self.members, self.shape[1]
        middle = depth[members]
        pitch_m, noise_m = self.pitch_m(middle), self.view.noise_m(middle)
        reach = 3 if float(np.median(noise_m[::8] / pitch_m[::8])) > 0.15 else 2
        edge = ~self.is_steady[members]
        for step, length in (
            (reach, reach),
            (reach * width, reach),
            (2 * width + 2, 2.8),
            (2 * width - 2, 2.8),
        ):
            before, after = depth[members - step], depth[members + step]
            span_m, slope_m = np.float32(2 * length) * pitch_m, after - before
            sag_m = middle - (before + after) / 2
            bent = 2 * sag_m * span_m > _CREASE * (
                span_m * span_m + np.minimum(slope_m * slope_m, 4 * span_m * span_m)
            )
            edge |= bent & (sag_m > _SAG_SIGMAS * noise_m) & (before * after > 0)
        edges = np.zeros(len(depth), bool)
        edges[members] = edge
        return edges

    def pitch_m(self, depth: Floats) -> Floats:
        """Return the distance between neighbouring pixels at these depths."""
        return depth * np.float32(self.view.stride / self.view.frame.intrinsics[0])

    def picture(self, mask: Mask) -> NDArray[np.uint8]:
        return mask.view(np.uint8).reshape(self.shape)

    def _trim_fringes(self) -> None:
        """Leave out the table beside a thing where the camera gives it the thing's depth."""
        contrast = np.einsum("ij,ij->i", self.tones, self.tones)
        like_table = self.picture(self.inside & (contrast < _LIKE_TABLE**2))
        unlike = self.picture(self.inside & (contrast > (2 * _LIKE_TABLE) ** 2))
        brush = np.ones((_FRINGE_PX, _FRINGE_PX), np.uint8)
        narrow = cv2.morphologyEx(like_table, cv2.MORPH_TOPHAT, brush).ravel() > 0
        between = np.logical_and(
            cv2.dilate(unlike, brush), cv2.dilate(self.picture(~self.inside), brush)
        ).ravel()
        self.inside &= ~(narrow & between)
        self.raised &= self.inside

    def _bridge_holes(self) -> None:
        """Give a pixel with no reading that of the neighbour whose colour is most like its own."""
        side = 2 * _BRIDGED_PX + 1
        near = cv2.dilate(self.picture(self.inside), np.ones((side, side), np.uint8)).ravel() > 0
        holes = np.flatnonzero(near & (self.depth == 0) & self._in_picture)
        for _ in range(_BRIDGED_PX):
            around = holes + self.neighbours
            differences = self.tones.take(around, axis=0) - self.tones.take(holes, axis=0)
            costs = np.einsum("ijk,ijk->ij", differences, differences) + 9 * (self.depth[around] == 0)
            donors, alike = around[costs.argmin(axis=0), np.arange(len(holes))], costs.min(axis=0) < 0.3**2
            for picture in (self.depth, self.inside, self.raised):
                picture[holes[alike]] = picture[donors[alike]]
            holes = holes[~alike]
