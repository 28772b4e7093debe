"""Measures one instance: its footprint, its height, its cavity and its appearance."""

import math
from functools import cached_property

import cv2
import numpy as np

from robomem.geometry import WALL_M, beyond, edges_of, hull_of, quantile, thinned, turned
from robomem.perception.describing import described
from robomem.perception.segmenting.segmenter import Instance
from robomem.perception.sensing.view import Pixels
from robomem.perception.tracking.appearance import Appearance, appearance_of
from robomem.records import OBJECT, Entity
from robomem.robot.transforms import Array, vector
from robomem.volumes import Footprint, footprint_of

_POINTS = 500
_STEP_PITCHES = 2.6
_IN_FRONT_M = 0.012
_HIDDEN = 0.12  # of its outline; with more behind something else, it may be larger than it looks
_FOOT_M = 0.008  # shadows and reflections cling to a thing up to this height
_APART_M, _SCRAP = 0.015, 0.07
_OBLONG = 1.4  # what reaches farther out than this, over its half width, is a handle and has no twin
_SECTORS = 16


class Detection:
    """The measurements of one instance, each computed when it is first needed."""

    def __init__(self, instance: Instance, *, is_cropped: bool = False) -> None:
        """Wrap an instance.

        `is_cropped` says that it was cut out by a known size and known colours, and so measures neither.
        """
        self.instance, self.view, self.is_cropped = instance, instance.view, is_cropped
        self.embedding: Array | None = None  # from a learned encoder

    def of(self, instance: Instance) -> "Detection":
        """Return a detection of another instance in the same view."""
        return Detection(instance)

    @cached_property
    def points(self) -> Array:
        """A few hundred of its points (3, n), without those at its foot.

        A pixel on an edge in depth may read anywhere behind the edge, so it gets the depth of one farther in.
        """
        view, instance = self.view, self.instance
        beside = view.depth.take(instance.pixels + self._steps, mode="clip")
        longest_m = _STEP_PITCHES * self.pitch_m + view.noise_m(instance.depth)
        steady = (np.abs(beside - instance.depth) < longest_m).sum(axis=0) >= 3
        sure = np.zeros_like(view.depth)
        sure[instance.pixels] = instance.depth * (steady | (steady.mean() < 0.4))
        pixels = np.asarray(thinned(instance.pixels, _POINTS))
        around = sure.take(pixels + np.vstack([[0], self._steps]), mode="clip")
        depth = around[(around > 0).argmax(axis=0), np.arange(len(pixels))]
        kept = (around[0] > 0) | ((depth > 0) & view.tinted[pixels])
        pixels, depth = (pixels[kept], depth[kept]) if kept.any() else (instance.pixels, instance.depth)
        points = view.points(pixels, depth).astype(float)
        above = (points[2] > view.table.z_m + _FOOT_M) & view.raised[pixels]
        return _without_scraps(points[:, above] if above.mean() > 0.4 else points)

    @cached_property
    def middle(self) -> Array:
        return np.asarray(self.points.mean(axis=1))

    @cached_property
    def top_m(self) -> float:
        """The height of its highest face or rim, as a median so that the noise cancels."""
        z = np.sort(self.points[2])[::-1]
        band_m = 0.002 + 3 * self._noise_m
        crowd = len(z) // 25 + 1  # strays above a face are sparser than this in a band
        dense = np.flatnonzero((z[:-crowd] - z[crowd:])[: len(z) // 8 + 1] < band_m)
        highest = z[max(dense[0] if len(dense) else 0, len(z) // 70)]
        return float(np.median(z[np.abs(z - highest) <= band_m]))

    @cached_property
    def low_m(self) -> float:
        """The height of the lowest part that shows."""
        return quantile(self.points[2], 0.02)

    @cached_property
    def all_round(self) -> Array:
        """Its points, with the near side mirrored to stand for the far side that it hides."""
        points, top = self.points, self._top
        if self.is_cropped or top.shape[1] < 3:
            return points
        cap, seen = footprint_of(top), footprint_of(points)
        if cap.width_m > 0.7 * seen.width_m and cap.length_m > 0.8 * seen.length_m:  # its top shows its form
            return points
        ahead = cap.centre - self.view.frame.camera_to_base[:2, 3]
        ahead /= max(math.hypot(*ahead), 1e-6)
        along, across = turned(points[:2].T - cap.centre, -math.atan2(ahead[1], ahead[0])).T
        half_m = min(across.max(), -across.min())
        if quantile(along, 0.05) < -1.6 * half_m:  # what is highest is its far edge, as of a tilted rim
            return points
        # Only the near half of a dome's top shows well, so its middle may lie farther back than it seems.
        least_m = 0.9 * min(half_m, self.top_m - self.low_m)
        back_m = min(max(least_m + quantile(along, 0.02), 0.0), 2 * self.pitch_m)
        near = (along < back_m) & (np.hypot(along - back_m, across) < _OBLONG * half_m)
        mirrored = np.vstack([2 * (cap.centre + back_m * ahead)[:, None] - points[:2, near], points[2, near]])
        hidden = (self.view.gaps(mirrored) < 0) & (
            self.view.mask_of(self.instance.pixels).ravel()[self.view.pixels_at(mirrored)] > 0
        )
        return np.hstack([points, mirrored[:, hidden]])

    @cached_property
    def footprint(self) -> Footprint:
        return footprint_of(self.all_round)

    @cached_property
    def pitch_m(self) -> float:
        """The distance between its pixels."""
        return float(self.instance.depth.mean()) * self.view.stride / self.view.frame.intrinsics[0]

    @cached_property
    def floor_z(self) -> float | None:
        """The height of the floor within its rim: minus infinity if too deep to see, None with no cavity."""
        points, top_m = self.points, self.top_m
        band_m = min(max(0.3 * (top_m - self.low_m), 0.004), 0.012)
        rim = points[:, points[2] > top_m - band_m]
        hull = hull_of(rim)
        if len(hull) < 3:
            return None
        edges, middle = edges_of(hull), (hull.min(axis=0) + hull.max(axis=0)) / 2
        radius_m = -beyond(edges, middle[:, None])[0]
        if radius_m < max(0.014, 0.25 * self.footprint.width_m):
            return None
        angles = np.arctan2(*(rim[:2] - middle[:, None]))
        if len(np.unique(angles * (_SECTORS / math.tau) // 1)) < 0.6 * _SECTORS:
            return None
        every = np.asarray(thinned(self.instance.points, _POINTS))  # a floor may lie as low as a shadow
        within = every[2, beyond(edges, every) < -0.45 * radius_m]
        if np.count_nonzero(within > top_m - band_m) > max(0.15 * len(within), 2):
            return None
        if len(within) >= 6:
            return quantile(within, 0.25)
        mouth = np.vstack([(middle + 0.3 * (hull - middle)).T, np.full(len(hull), top_m)])
        return -math.inf if (self.view.gaps(mouth) > _IN_FRONT_M).any() or top_m - self.low_m > 0.03 else None

    @cached_property
    def is_closed(self) -> bool:
        """Whether all of its middle is seen to be near its top."""
        centre, _, width_m, _, _ = self.footprint
        middle = self.points[2, np.hypot(*(self.points[:2] - centre[:, None])) < 0.3 * width_m]
        return len(middle) > 0.1 * self.points.shape[1] and quantile(middle, 0.1) > self.top_m - _IN_FRONT_M

    @cached_property
    def appearance(self) -> Appearance:
        """Its tones, without those of its outline, which may belong to what lies behind it."""
        view, instance = self.view, self.instance
        inner = view.mask_of(instance.pixels).take(instance.pixels + self._steps, mode="clip").all(axis=0)
        return appearance_of(instance.tones[inner] if inner.mean() > 0.5 else instance.tones)

    @cached_property
    def is_partial(self) -> bool:
        """Whether some of its outline is the picture's edge, or lies behind something else."""
        view, instance = self.view, self.instance
        own, (rows, columns) = (
            view.mask_of(instance.pixels).ravel(),
            np.divmod(instance.pixels, view.shape[1]),
        )
        at_edge = (rows % (view.shape[0] - 1) == 0) | (columns % (view.shape[1] - 1) == 0)
        border = own.take(instance.pixels + self._steps, mode="clip") == 0
        beyond_border = (instance.pixels + 3 * self._steps).clip(0, len(own) - 1)[border]
        depth, z = (
            np.broadcast_to(each, border.shape)[border] for each in (instance.depth, instance.points[2])
        )
        nearer_m = depth - view.depth[beyond_border]
        on_top = (view.z[beyond_border] > z + 0.005) & (nearer_m > 0)
        nearer = ((nearer_m > _IN_FRONT_M) | on_top) & view.raised[beyond_border]
        hidden = np.count_nonzero((nearer & (own[beyond_border] == 0)) | view.robot[beyond_border])
        return bool(hidden + 2 * np.count_nonzero(at_edge) > _HIDDEN * len(depth))

    @property
    def taper(self) -> float:
        """The width of its top over that of its foot. Only a silhouette needs it."""
        return 1.0

    @property
    def shows_size(self) -> bool:
        """Whether its whole size shows. That of a round rim does, though something hides a part of it."""
        return not self.is_partial or (self.footprint.circular and self.floor_z is not None)

    def entity(self, bottom_m: float) -> Entity:
        """Return it as an entity that stands at this height, with no id, shape word or colour word."""
        centre, length_m, width_m, yaw, circular = self.footprint
        return Entity(
            entity_id="",
            shape=OBJECT,
            position=vector([*centre, bottom_m]),
            size=(length_m, width_m, max(self.top_m - bottom_m, 0.001)),
            yaw=yaw,
            circular=circular,
            floor_m=0.0 if self.floor_z is None else max(self.floor_z - bottom_m, WALL_M),
            appearance=self.appearance,
            seen_ns=self.view.frame.stamp_ns,
        )

    def describe(self, entity: Entity) -> Entity:
        """Return the entity with words for the colour and the form that this detection shows."""
        instance, top = self.instance, self._top
        highest_first = np.asarray(thinned(np.argsort(-instance.points[2]), _POINTS))
        rgb = self.view.rgb.reshape(-1, 3)[instance.pixels[highest_first]]
        shoulder = self.points[:, self.points[2] > self.top_m - 0.014]
        cap = footprint_of(top)
        tapers = self.footprint.circular and cap.width_m < 0.77 * self.footprint.width_m
        flat_top = cap.width_m > 0.87 * footprint_of(shoulder).width_m - 1.5 * self.pitch_m and not tapers
        return described(entity, rgb, flat_top=flat_top)

    @cached_property
    def _noise_m(self) -> float:
        return float(np.median(self.view.noise_m(self.instance.depth[::8])))

    @cached_property
    def _top(self) -> Array:
        """The points of its highest face."""
        return self.points[:, self.points[2] >= self.top_m - 0.0025 - 2 * self._noise_m]

    @property
    def _steps(self) -> Pixels:
        """The offsets from a pixel to its four neighbours, as a column."""
        return np.array([[1], [-1], [self.view.shape[1]], [-self.view.shape[1]]])


def _without_scraps(points: Array) -> Array:
    """Leave out small groups of points that lie apart from the rest, as they are of other things."""
    for axes in ([0, 1], [2, 2]):
        cells = (
            ((points[axes] - points[axes].min(axis=1, keepdims=True)) / _APART_M).astype(np.intp).clip(0, 99)
        )
        taken = np.zeros(cells.max(axis=1) + 1, np.uint8)
        taken[*cells] = 1
        count, labels = cv2.connectedComponents(taken)
        if count > 2:
            groups = np.asarray(labels)[*cells]
            sizes = np.bincount(groups)
            points = points[:, sizes[groups] > _SCRAP * sizes.max()]
    return points
