"""Fits an upright box, or a cylinder that may taper, to a thing's outline in one or more views."""

import itertools
import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple, Self

import cv2
import numpy as np

from robomem.geometry import quantile
from robomem.perception.sensing.color_view import ColorView
from robomem.perception.sensing.silhouette import Silhouette
from robomem.perception.sensing.tones import likeness, may_be_skin
from robomem.perception.sensing.view import Mask, Pixels
from robomem.records import Entity
from robomem.robot.transforms import Array, vector

_ANGLES = np.linspace(0, math.tau, 24, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]) / 2
_SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
_POINTS = 64  # of an outline
_STAIN_LEVELS = 22  # by which compression stains the background beside a vivid thing
_NUDGE, _ROUNDS = 1e-4, 8
_STRAY_PX = 1.0  # a point that is farther from the solid's outline counts for less
_USUAL_HEIGHT_M = 0.04
_PRIOR_PX = 1.2  # what it costs to be e times as long as wide, or as high as is usual
_ROUND_PX2 = 1.0  # a cylinder must fit better by this, since a small box looks much like one
_LONGEST_STEP = np.array([0.02, 0.02, 0.02, 0.4, 0.4, 0.5, 0.3, 0.3])
_X, _Y, _Z, _LENGTH, _WIDTH, _HEIGHT, _YAW, _TAPER = range(8)


class Solid(NamedTuple):
    """An upright box or cylinder, in the base frame."""

    x: float  # the middle of its underside
    y: float
    z: float
    length_m: float  # where it is widest
    width_m: float
    height_m: float
    yaw: float = 0.0
    taper: float = 1.0  # the width of its top over that of its foot
    circular: bool = False

    @classmethod
    def of(cls, entity: Entity, taper: float) -> Self:
        length_m, width_m, height_m = (max(side, 0.001) for side in entity.size)
        return cls(*entity.position, length_m, width_m, height_m, entity.yaw, taper, entity.is_round)

    @property
    def middle(self) -> Array:
        return np.array([self.x, self.y, self.z + self.height_m / 2])

    @property
    def corners(self) -> Array:
        """Those of its foot and then of its top (n, 3)."""
        return np.asarray(_corners_about_foot(self[3:]) + self[:3])

    def silhouette(self, view: ColorView) -> Silhouette:
        if self not in view.silhouettes:
            view.silhouettes[self] = Silhouette(view.pixels_of(self.corners))
        return view.silhouettes[self]

    def mouth(self, view: ColorView) -> Silhouette:
        """Return the silhouette of its top alone."""
        return Silhouette(view.pixels_of(np.split(self.corners, 2)[1]))

    def at(self, middle: Array) -> Self:
        x, y, z = middle.tolist()
        return self._replace(x=x, y=y, z=z - self.height_m / 2)

    def applied_to(self, entity: Entity) -> Entity:
        size = (self.length_m, self.width_m, self.height_m)
        return entity.but(position=vector(self[:3]), size=size, yaw=self.yaw, circular=self.circular)

    def rims(self) -> list[Array]:
        """Return points (n, 3) round its foot, and round its top."""
        rings = np.split(self.corners, 2)
        if self.circular:
            return rings
        return [np.linspace(ring, np.roll(ring, 1, 0), 6, False).reshape(-1, 3) for ring in rings]

    def surface(self, *, hollow: bool) -> Array:
        """Return points (3, n) on all of its sides, and on its top or else on its floor."""
        foot, top = self.rims()
        face = foot if hollow else top
        rings = [*np.linspace(foot, top, 6), *np.linspace(face.mean(axis=0), face, 5)[1:-1]]
        return np.vstack(rings).T


class Outline(NamedTuple):
    """Points around what a view shows of a thing."""

    view: ColorView
    points: Array  # (n, 2): columns and rows
    is_free: Mask  # the thing is seen to end there; elsewhere it may go on behind something

    @classmethod
    def of(cls, view: ColorView, pixels: Pixels, behind: Mask) -> Self:
        """`behind` marks the pixels of what cannot hide the thing."""
        contours = cv2.findContours(view.mask_of(pixels), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
        points = np.vstack([contour[:, 0] for contour in contours])
        points = points[:: len(points) // _POINTS + 1]
        outwards = points - points.mean(axis=0)
        outwards /= np.maximum(np.hypot(*outwards.T), 1e-6)[:, None]
        beyond = np.rint(points + np.array([1.5, 2.5, 3.5])[:, None, None] * outwards).astype(np.intp)
        inside = ((beyond >= 0) & (beyond < view.shape[::-1])).all(axis=2)
        beyond = (beyond @ (1, view.shape[1])) * inside
        is_stain = view.contrast[beyond] < min(quantile(view.contrast[pixels], 0.5) / 3, _STAIN_LEVELS)
        is_free = (inside & (behind[beyond] | (is_stain & view.matter[beyond]))).any(axis=0)
        # What shows past the table's far edge is behind it too, unless that is a hand or the thing's like.
        far, own = beyond[-1], view.tones[pixels[:: len(pixels) // 16 + 1]]
        is_near = may_be_skin(view.rgb.reshape(-1, 3)[far]) | (
            likeness(own, view.tones[far], view.bare.tone) > 0
        )
        is_free |= inside[-1] & ~(view.background.extent.ravel()[far] | view.robot[far] | is_near)
        return cls(view, points.astype(float), is_free)

    @property
    def free_share(self) -> float:
        return float(self.is_free.mean())


def fit_solid(outlines: Sequence[Outline], z: float) -> Solid:
    """Return the solid at this height whose silhouettes are most like the outlines."""
    view, points, _ = outlines[0]
    low, high = points.min(axis=0) - 0.5, points.max(axis=0) + 0.5
    middle = (low + high) / 2
    left, right = (view.point_at(np.array([column, middle[1]]), z) for column in (low[0], high[0]))
    across_m, facing = math.dist(left, right), math.atan2(*(right - left)[1::-1])
    down = view.frame.camera_to_base[:3, 3] - view.point_at(middle, z)
    pitch = math.asin(down[2] / np.linalg.norm(down))
    tall = (high[1] - low[1]) / (high[0] - low[0])  # the silhouette is as high as its side and its top
    height_m = across_m * float(np.clip((tall - math.sin(pitch)) / max(math.cos(pitch), 0.3), 0.15, 4))
    start = Solid(0, 0, 0, across_m, across_m, height_m).at(view.point_at(middle, z + height_m / 2))
    sides = (_X, _Y, _WIDTH, _HEIGHT)
    disc, cost = _fitted(start._replace(circular=True), outlines, (*sides, _TAPER))
    # From one side, a cylinder is the safer guess: it shows the same from all others.
    fits = [(disc, cost + _ROUND_PX2 if len(outlines) > 1 else 0.6 * cost)]
    for turn in (0.1, 0.9):
        side_m = across_m / (math.cos(turn) + math.sin(turn))
        box = start._replace(length_m=side_m, width_m=side_m, yaw=facing + turn)
        box, cost = _fitted(box, outlines, (*sides, _LENGTH, _YAW, *[_TAPER] * (len(outlines) == 1)))
        fits.append((box, cost * (1 + 0.5 * (len(outlines) == 1) * math.sin(2 * (box.yaw - facing)) ** 2)))
    best = min(fits, key=lambda fit: fit[1])[0]
    if best.length_m < best.width_m:
        return best._replace(length_m=best.width_m, width_m=best.length_m, yaw=best.yaw + math.pi / 2)
    return best


def fit_pose(solid: Solid, outlines: Sequence[Outline]) -> Solid:
    """Return the solid where it fits the outlines best, at the same height."""
    if solid.circular:
        return _fitted(solid, outlines, (_X, _Y))[0]
    starts = (solid._replace(yaw=solid.yaw + turn) for turn in (0.0, -0.5, 0.5))
    fits = [_fitted(start, outlines, (_X, _Y, _YAW)) for start in starts]
    return min(fits, key=lambda fit: fit[1] + abs(fit[0].yaw - solid.yaw))[0]


def _fitted(start: Solid, outlines: Sequence[Outline], varied: Sequence[int]) -> tuple[Solid, float]:
    """Vary these parameters by damped Gauss-Newton steps. Return the result, and its cost."""
    values = first = _parameters(start)
    nudges, at = np.vstack([np.zeros(8), _NUDGE * np.eye(8)[list(varied)]]), list(varied)
    for count in itertools.count():
        tried = values + nudges
        tried[:, _LENGTH] = tried[:, _WIDTH if start.circular else _LENGTH]
        values, corners = tried[0], _corners(tried, start.circular)
        gaps = np.hstack([_gaps(corners, outline) for outline in outlines])
        stray = _STRAY_PX * max(outlines[0].points.std() / 30, 1, 4 - count)
        weights = 1 / np.sqrt(1 + (gaps[0] / stray) ** 2)
        residuals = np.hstack([gaps * weights, priors := _priors(tried, first, len(outlines))])
        slopes = (residuals[1:] - residuals[0]) / _NUDGE
        normal = slopes @ slopes.T
        step = -np.linalg.solve(normal + np.diag(0.02 * normal.diagonal() + 1e-6), slopes @ residuals[0])
        if count == _ROUNDS or (count > 2 and np.abs(step / _LONGEST_STEP[at]).max() < 0.03):
            break
        values[at] += step.clip(-_LONGEST_STEP[at], _LONGEST_STEP[at])
    x, y, z, *sides, yaw, taper = values.tolist()
    cost = np.log1p((gaps[0] / stray) ** 2).sum() * stray**2 + (priors[0] ** 2).sum()
    length_m, width_m, height_m = map(math.exp, sides)
    return Solid(x, y, z, length_m, width_m, height_m, yaw, math.exp(taper), start.circular), cost


def _gaps(corners: Array, outline: Outline) -> Array:
    """Return how far each point lies outside each of these nearly equal solids' silhouettes, in pixels."""
    pixels = outline.view.pixels_of(corners)
    hull = cv2.convexHull(pixels[0].astype(np.float32), returnPoints=False)[:, 0]
    starts = pixels[:, hull]
    along = np.roll(starts, -1, axis=1) - starts
    outwards = along[..., ::-1] * (1, -1) / np.maximum(np.linalg.norm(along, axis=2, keepdims=True), 1e-9)
    offsets = (outwards * starts).sum(axis=2)
    edges = (outline.points @ outwards[0].T - offsets[0]).argmax(axis=1)
    gaps = (outwards[:, edges] * outline.points).sum(axis=2) - offsets[:, edges] + 0.45  # a pixel's rim
    return np.asarray(gaps * (outline.is_free | (gaps[0] > 0)))


def _priors(values: Array, first: Array, views: int) -> Array:
    """Settle what the outlines leave open: a thing is about as long as wide, upright, and near its start."""
    width = np.minimum(values[:, _LENGTH], values[:, _WIDTH])
    usual = np.minimum(width, math.log(_USUAL_HEIGHT_M))
    oblong = values[:, _LENGTH] - values[:, _WIDTH]
    oblong = oblong if views > 1 else 4 * np.tanh(2 * oblong)  # one view hardly tells depth from height
    sides = [oblong, (values[:, _HEIGHT] - usual) / 2, 3 * values[:, _TAPER]]
    strayed = (values - first)[:, [_X, _Y, _WIDTH, _YAW]] * (20, 20, 0.3, 0.1)
    return np.hstack([_PRIOR_PX * np.column_stack(sides), strayed])


@lru_cache(maxsize=256)
def _corners_about_foot(form: tuple[Any, ...]) -> Array:
    solid = Solid(0, 0, 0, *form)
    return np.asarray(_corners(_parameters(solid)[None], solid.circular)[0])


def _parameters(solid: Solid) -> Array:
    return np.array([*solid[:3], *map(math.log, solid[3:6]), solid.yaw, math.log(solid.taper)])


def _corners(values: Array, circular: bool) -> Array:
    """Return the corners (solids, n, 3) for each row of parameters."""
    sides, (cos, sin) = (
        np.exp(values[:, _LENGTH : _HEIGHT + 1]),
        (f(values[:, _YAW]) for f in (np.cos, np.sin)),
    )
    axes = np.array([[cos, sin], [-sin, cos]]).transpose(2, 0, 1) * sides[:, :2, None]
    ring = (_CIRCLE if circular else _SQUARE) @ axes
    shares = np.exp(np.minimum(values[:, _TAPER, None] * (-1, 1), 0))
    corners = np.zeros((len(values), 2, ring.shape[1], 3))
    corners[..., :2] = shares[:, :, None, None] * ring[:, None]
    corners[:, 1, :, 2] = sides[:, 2:]
    return np.asarray(corners.reshape(len(values), -1, 3) + values[:, None, :3])
