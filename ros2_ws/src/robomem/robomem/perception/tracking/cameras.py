"""Remembers what a still camera has shown so far, so that only new matter needs to be segmented."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.perception.segmenting.segmenter import Instance
from robomem.perception.sensing.view import Mask, Pixels, View
from robomem.perception.tracking.detection import Detection
from robomem.perception.tracking.imprint import Imprint
from robomem.perception.tracking.track import Track
from robomem.records import Entity
from robomem.robot.pinhole import has_same_view
from robomem.volumes import on_material

_NEW_PX = 10
_HAND_NS = 1_500_000_000
_MOVING = 0.15  # the share of an area that has changed since the frame before
_QUICK_NS = 250_000_000  # between frames; with slower ones, nothing waits to be seen twice
_AROUND = np.ones((3, 3), np.uint8)
_SPECK = np.ones((2, 2), np.uint8)


@dataclass(eq=False)
class Candidate:
    """Segmented matter that is no known thing. It may get an id, and until then it is an obstacle."""

    detection: Detection
    since_ns: int  # it has kept still from then on
    arrived: bool  # the camera had been watching without it
    refined: bool = False  # the learned models have had their say
    waiting: bool = True  # it may yet be given an id

    @property
    def pixels(self) -> Pixels:
        return self.detection.instance.pixels

    @cached_property
    def imprint(self) -> Imprint:
        return Imprint(self.detection.instance)

    def age_ns(self, now_ns: int) -> int:
        return abs(now_ns - self.since_ns)


class CameraState:
    """One still camera's latest view, with the pixels of each known thing and its candidates."""

    def __init__(self, view: View) -> None:
        self.view, self.name = view, view.frame.camera
        self._first = view
        self._last: View | None = None
        self.kept: dict[Track, Pixels] = {}  # the pixels that show each thing, in this view
        self.is_stirring = False  # some new matter in this view is moving, or has only just come
        self._stirred_ns: int | None = None
        self.candidates: list[Candidate] = []
        self.segmented_ns = 0
        self.explained: Mask = np.zeros(len(view.depth), bool)  # by known things, in this view
        self._examined_depth = np.zeros_like(view.depth)  # of matter that has been segmented before

    @property
    def is_new(self) -> bool:
        """Whether this is the camera's first view from its present pose."""
        return self.view is self._first

    @property
    def has_seen_a_hand(self) -> bool:
        """Whether unknown matter was moving a moment before this view."""
        return self._stirred_ns is not None and 0 < self.view.frame.stamp_ns - self._stirred_ns < _HAND_NS

    def has_kept_still(self, view: View) -> bool:
        return view.shape == self._first.shape and has_same_view(view.frame, self._first.frame)

    def advance(self, view: View) -> None:
        """Start on the next view, in which no pixel is explained yet."""
        self._stirred_ns = self.view.frame.stamp_ns if self.is_stirring else self._stirred_ns
        self._last, self.is_stirring = self.view, False
        self.view, self.kept, self.explained = view, {}, np.zeros(len(view.depth), bool)
        self._examined_depth *= view.matter

    def drop_moved_candidates(self) -> None:
        for candidate in self.candidates:
            if not candidate.imprint.compare(self.view).seen:
                self.remove(candidate)

    def keep(self, track: Track, pixels: Pixels) -> None:
        """Note that these pixels of the view show the thing."""
        self.kept[track] = np.append(self.kept[track], pixels) if track in self.kept else pixels
        self.explained[pixels] = True

    def remove(self, candidate: Candidate) -> None:
        self.candidates = [each for each in self.candidates if each is not candidate]
        self._examined_depth[candidate.pixels] = 0

    def drop_candidates_at(self, pixels: Pixels) -> None:
        """Drop the candidates that overlap a known thing's pixels. Their rest is segmented again."""
        taken = self.view.mask_of(pixels).ravel()
        for candidate in self.candidates:
            if taken[candidate.pixels].mean() > 0.1:
                self.remove(candidate)

    def reexamine_near(self, entity: Entity) -> None:
        """Drop the candidates that lie on the entity, so that their pixels are examined again."""
        for candidate in self.candidates:
            if on_material(entity, candidate.detection.points).mean() > 0.2:
                self.remove(candidate)

    def unexplained(self) -> Instance:
        """Return the matter that shows no known thing."""
        return self.instance_of(np.flatnonzero(self.view.matter & ~self.explained))

    def is_changed(self, matter: Instance) -> bool:
        """Return whether the matter has unexamined pixels, other than specks and fringes."""
        return len(self._unexamined(matter, self._without_fringes(matter))) >= _NEW_PX

    def to_segment(self, matter: Instance) -> Mask | None:
        """Return a mask of the still areas of matter that have unexamined pixels, or None."""
        view, inner = self.view, self._without_fringes(matter)
        new = self._unexamined(matter, inner)
        if len(new) < _NEW_PX:
            return None
        pixels, depth = matter.pixels[inner], matter.depth[inner]
        labels = np.asarray(cv2.connectedComponents(view.mask_of(pixels))[1]).ravel()
        own = labels[pixels]
        chosen = np.bincount(labels[new], minlength=own.max() + 1) >= _NEW_PX
        if self._last and view.frame.stamp_ns - self._last.frame.stamp_ns < _QUICK_NS:
            before = self._last.depth[pixels]
            moved = (np.abs(depth - before) > _tolerance_m(view, depth)) & (before > 0)
            still = np.bincount(own, moved) < _MOVING * np.bincount(own)
            self.is_stirring, chosen = bool((chosen & ~still).any()), chosen & still
        if not chosen.any():
            return None
        return view.widened(pixels[chosen[own]], 1) & (view.mask_of(matter.pixels).ravel() > 0)

    def replace_candidates(self, among: Mask, instances: list[Instance]) -> list[Candidate]:
        """Make the instances the candidates for these pixels. One that was there before keeps its age."""
        view = self.view
        since_ns = view.frame.stamp_ns
        old = [each for each in self.candidates if among[each.pixels].mean() > 0.3]
        new = [Candidate(Detection(instance), since_ns, not self.is_new) for instance in instances]
        for candidate in new if old else ():
            own = view.mask_of(candidate.pixels).ravel()
            for before in old:
                shared = np.count_nonzero(own[before.pixels])
                if shared > 0.8 * max(len(before.pixels), len(candidate.pixels)):
                    candidate.since_ns, candidate.arrived = before.since_ns, before.arrived
        self.candidates = [each for each in self.candidates if each not in old] + new
        self._examined_depth[among] = view.depth[among]
        return new

    def refine(self, old: Sequence[Candidate], detections: Sequence[Detection]) -> None:
        """Replace candidates with a model's detections, unless one of them has changed in the meantime."""
        if all(candidate in self.candidates for candidate in old):
            since_ns, arrived = max(each.since_ns for each in old), any(each.arrived for each in old)
            new = [Candidate(detection, since_ns, arrived, refined=True) for detection in detections]
            self.candidates = [each for each in self.candidates if each not in old] + new

    def instance_of(self, pixels: Pixels) -> Instance:
        return Instance(self.view, pixels, self.view.depth[pixels])

    def _without_fringes(self, matter: Instance) -> Mask:
        return np.asarray(cv2.dilate(self._picture(self.explained), _AROUND).ravel()[matter.pixels] == 0)

    def _unexamined(self, matter: Instance, among: Mask) -> Pixels:
        changed = np.abs(matter.depth - self._examined_depth[matter.pixels]) > _tolerance_m(
            self.view, matter.depth
        )
        new = matter.pixels[among & changed]
        if len(new) < _NEW_PX:
            return new
        return new[cv2.morphologyEx(self.view.mask_of(new), cv2.MORPH_OPEN, _SPECK).ravel()[new] > 0]

    def _picture(self, mask: Mask) -> NDArray[np.uint8]:
        return mask.view(np.uint8).reshape(self.view.shape)


def _tolerance_m(view: View, depth: NDArray[np.float32]) -> NDArray[np.float32]:
    return 0.006 + 5 * view.noise_m(depth)
