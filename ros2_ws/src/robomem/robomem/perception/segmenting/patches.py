"""Measures the patches of a surface, and the borders between them."""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from robomem.geometry import beyond, edges_of, hull_of, quantile, thinned
from robomem.perception.segmenting.cuts import Labels
from robomem.perception.segmenting.surface import DepthSurface
from robomem.perception.sensing.tones import Tones
from robomem.perception.sensing.view import Pixels, Points
from robomem.robot.transforms import Array

_ACROSS_PX = 3  # between the two pixels that stand for a border's sides
_FACE_M = 0.012
_RIM_PX = 40
_SHADED = np.array([0.55, 1, 1], np.float32)  # the faces of one thing differ in brightness
_CURVED_M = 0.0008
_IN_FRONT_M = 0.012  # beyond what the slope of a surface accounts for


@dataclass
class Border:
    """Counts the kinds of pixel pairs across a border, from the side of the patch that has it."""

    length: float = 0.0
    in_front: float = 0.0  # this patch hides the other
    behind: float = 0.0
    alike: float = 0.0  # in colour
    flush: float = 0.0  # no edge parts them

    def __iadd__(self, other: "Border") -> "Border":
        self.length += other.length
        self.in_front += other.in_front
        self.behind += other.behind
        self.alike += other.alike
        self.flush += other.flush
        return self

    @property
    def touching(self) -> float:
        return self.length - self.in_front - self.behind


@dataclass(eq=False)
class Patch:
    """A set of a surface's pixels that may be a thing or a part of one."""

    surface: DepthSurface
    members: Pixels  # of the surface
    borders: dict["Patch", Border] = field(default_factory=dict)
    parts: tuple["Patch", ...] = ()  # that it was joined from
    _shared: dict[tuple["Patch", float], float] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.members)

    @cached_property
    def points(self) -> Points:
        """A few hundred of its points (3, n), without those at its edge, whose depth is least sure."""
        surface = self.surface
        inner = self.members[surface.is_steady[self.members]]
        some = np.asarray(thinned(inner if len(inner) > max(len(self) / 3, 3) else self.members, 250))
        return surface.view.points(surface.pixels[some], surface.smooth[some])

    @cached_property
    def tones(self) -> Tones:
        return self.surface.tones.take(thinned(self.members, 60), axis=0)

    @cached_property
    def _shaded(self) -> Array:
        return np.asarray(self.tones * _SHADED, float)

    @cached_property
    def top_m(self) -> float:
        return quantile(self.points[2], 0.97)

    @cached_property
    def bottom_m(self) -> float:
        return quantile(self.points[2], 0.03)

    @cached_property
    def hull(self) -> Array:
        return hull_of(self.points)

    @cached_property
    def edges(self) -> Array:
        return edges_of(self.hull)

    @cached_property
    def sides_m(self) -> tuple[float, float]:
        """The longer and the shorter side of its footprint."""
        sides = cv2.minAreaRect((self.hull * 1000).astype(np.float32))[1]
        return max(sides) / 1000, min(sides) / 1000

    @cached_property
    def thickness_m(self) -> float:
        """The width of its footprint, without the tenth of its points that lie farthest out on each side."""
        offsets = self.points[:2] - self.points[:2].mean(axis=1, keepdims=True)
        across = np.linalg.eigh(offsets @ offsets.T)[1][:, 0] @ offsets
        return quantile(across, 0.9) - quantile(across, 0.1)

    @cached_property
    def is_flat(self) -> bool:
        """Whether its colour alone sets it off from the table."""
        has_rim = any(len(part) > _RIM_PX and not part.is_flat for part in self.parts)
        return not has_rim and np.count_nonzero(self.surface.raised[self.members]) < 0.4 * len(self)

    @cached_property
    def is_concave(self) -> bool:
        """Whether it curves towards the camera, as only the inside of something does."""
        offsets = self.points - self.points.mean(axis=1, keepdims=True)
        up, across, along = np.linalg.eigh(offsets @ offsets.T)[1].T
        to_camera = self.surface.view.frame.camera_to_base[:3, 3] - self.points[:, 0]
        out = (across @ offsets) ** 2 + (along @ offsets) ** 2
        rise = np.sign(up @ to_camera) * (up @ offsets)
        return bool((rise * (out - out.mean())).mean() > _CURVED_M * out.std())

    @cached_property
    def has_table_colour(self) -> bool:
        return bool(self.surface.view.tinted[self.surface.pixels[self.members]].mean() < 0.25)

    @cached_property
    def is_sheet(self) -> bool:
        """Whether it is a wall or a floor and not a solid: it has no top face, or nothing but one."""
        surface, pitch_m = self.surface, self.surface.view.pitch_m
        if self.is_flat or self.top_m - quantile(self.points[2], 0.1) < _FACE_M or self.thickness_m < _FACE_M:
            return True
        z, members = surface.z, self.members[~surface.is_edge[self.members]]
        members = members[z[members] > self.top_m - _FACE_M]
        slopes = np.hypot(*(z[members + step] - z[members - step] for step in (1, surface.shape[1])))
        return bool((slopes < 1.3 * pitch_m).sum() < max(0.02 * len(self), (_FACE_M / pitch_m) ** 2))

    @cached_property
    def is_closed(self) -> bool:
        """Whether its top runs all the way round its footprint, as a whole container's rim does."""
        rim = self.points[:2, self.points[2] > self.top_m - _FACE_M]
        ring = np.vstack([self.hull, (self.hull + np.roll(self.hull, 1, axis=0)) / 2])
        gaps_m = cdist(ring, rim.T).min(axis=1)
        return self.sides_m[1] > 0.6 * self.sides_m[0] and bool(gaps_m.max() < 0.25 * self.sides_m[1])

    def share_within(self, other: "Patch", margin_m: float) -> float:
        """Return the share of its points that lie within the other's footprint."""
        return float((beyond(other.edges, self.points) < margin_m).mean()) if len(other.hull) > 2 else 0.0

    def gap_m(self, other: "Patch") -> float:
        """Return the least distance between their points, seen from above."""
        return float(cdist(thinned(self.points[:2], 80).T, thinned(other.points[:2], 80).T).min())

    def colour_shared(self, other: "Patch", within: float = 0.15) -> float:
        """Return the share of its pixels whose colour the other patch has too."""
        if (other, within) not in self._shared:
            near = cdist(self._shaded, other._shaded, "sqeuclidean") < within**2
            common = near.sum(axis=1) > 0.05 * near.shape[1]
            self._shared[other, within] = np.count_nonzero(common) / len(common)
        return self._shared[other, within]


class Patches:
    """The patches of a surface and their borders, kept up to date as patches are joined."""

    def __init__(self, surface: DepthSurface, labels: Labels) -> None:
        members = surface.members[labels[surface.members] > 0]
        members = members[np.argsort(labels[members], kind="stable")]
        numbers, starts = np.unique(labels[members], return_index=True)
        self.all = [Patch(surface, own) for own in np.split(members, starts[1:])] if len(members) else []
        index = np.full(labels.max() + 1, -1)
        index[numbers] = np.arange(len(numbers))
        self._measure_borders(surface, index[labels], members)

    def join(self, first: Patch, second: Patch) -> Patch:
        joined = Patch(first.surface, np.append(first.members, second.members))
        joined.parts = (*(first.parts or [first]), *(second.parts or [second]))
        for part in (first, second):
            self.all.remove(part)
            for other, border in part.borders.items():
                if other not in (first, second):
                    joined.borders.setdefault(other, Border())
                    joined.borders[other] += border
                    other.borders.setdefault(joined, Border())
                    other.borders[joined] += other.borders.pop(part)
        self.all.append(joined)
        return joined

    def _measure_borders(self, surface: DepthSurface, index: Pixels, members: Pixels) -> None:
        starts = np.tile(members, 2)
        steps = np.repeat([1, surface.shape[1]], len(members))
        ends = starts + _ACROSS_PX * steps
        across = np.flatnonzero((index[ends] >= 0) & (index[ends] != index[starts]))
        starts, ends, steps = starts[across], ends[across], steps[across]
        depth, view = surface.depth, surface.view
        farther_m = depth[ends] - depth[starts]
        step_m = _IN_FRONT_M + _ACROSS_PX * view.pitch_m
        differences = surface.tones.take(starts, axis=0) - surface.tones.take(ends, axis=0)
        alike = np.einsum("ij,ij,j->i", differences, differences, _SHADED**2) < 0.1**2
        flush = ~(
            surface.is_edge[starts]
            | surface.is_edge[starts + steps]
            | surface.is_edge[ends - steps]
            | surface.is_edge[ends]
        )
        pairs, which = np.unique(index[starts] * len(self.all) + index[ends], return_inverse=True)
        columns = (np.ones(len(which)), farther_m > step_m, farther_m < -step_m, alike, flush)
        counts = np.array([np.bincount(which, column, len(pairs)) for column in columns]).T / _ACROSS_PX
        for pair, (length, nearer, farther, *rest) in zip(pairs.tolist(), counts.tolist(), strict=True):
            first, second = (self.all[number] for number in divmod(pair, len(self.all)))
            first.borders.setdefault(second, Border())
            first.borders[second] += Border(length, nearer, farther, *rest)
            second.borders.setdefault(first, Border())
            second.borders[first] += Border(length, farther, nearer, *rest)
