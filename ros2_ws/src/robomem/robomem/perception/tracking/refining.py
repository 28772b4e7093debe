"""Lets learned models correct and embed new matter once it is at rest, away from the frame loop."""

import logging
from collections.abc import Sequence
from concurrent.futures import Future, wait

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.background import in_background
from robomem.errors import RobomemError
from robomem.models.encoder import Encoder
from robomem.perception.segmenting.segmenter import Instance, Segmenter
from robomem.perception.sensing.view import View
from robomem.perception.tracking.cameras import CameraState, Candidate
from robomem.perception.tracking.detection import Detection

_GREY = 128
_MARGIN = 0.1  # around a crop, as a share of its side


class Refiner:
    """Runs a learned segmenter and an encoder on candidates, on a thread of its own."""

    def __init__(self, segmenter: Segmenter | None, encoder: Encoder | None, *, waits: bool = False) -> None:
        """Take the models. With `waits`, `refine` blocks until they are done, which suits recordings."""
        self._segmenter, self._encoder, self._waits = segmenter, encoder, waits
        self._job: tuple[CameraState, list[Candidate], Future[list[Detection]]] | None = None

    def refine(self, camera: CameraState, at_rest: Sequence[Candidate]) -> None:
        """Start the models on the unrefined candidates, and replace those when the result is ready."""
        if not self._job and (new := [candidate for candidate in at_rest if not candidate.refined]):
            view, detections = camera.view, [candidate.detection for candidate in new]
            self._job = camera, new, in_background(lambda: self._work(view, detections))
        if self._job and wait([self._job[2]], None if self._waits else 0).done:
            (camera, old, result), self._job = self._job, None
            try:
                camera.refine(old, result.result())
            except RobomemError as error:
                if self._waits:
                    raise
                logging.getLogger(__name__).warning("going on without the learned parts: %s", error)
                self._segmenter = self._encoder = None

    def _work(self, view: View, detections: list[Detection]) -> list[Detection]:
        if self._segmenter:
            among = view.mask_of(np.concatenate([each.instance.pixels for each in detections])).ravel()
            detections = [
                detections[0].of(each)
                for each in self._segmenter.segment(view, among.view(bool) & view.matter)
            ]
        if self._encoder:
            rows = self._encoder.embed_images([_cut_out(each.instance) for each in detections])
            for detection, row in zip(detections, rows, strict=True):
                detection.embedding = row.astype(float)
        return detections


def _cut_out(instance: Instance) -> NDArray[np.uint8]:
    """Return a square picture of the instance alone, on grey, so that its neighbours do not count."""
    view, (left, top, right, bottom) = instance.view, instance.view.box_of(instance.pixels).tolist()
    own = view.widened(instance.pixels, 1).reshape(view.shape).view(np.uint8)
    own = np.asarray(cv2.resize(own, view.frame.depth_m.shape[::-1], interpolation=cv2.INTER_NEAREST))
    alone = np.where(own[..., None] > 0, view.frame.rgb, np.uint8(_GREY))
    side = round((1 + 2 * _MARGIN) * max(right - left, bottom - top))
    shift = np.array([[1, 0, (side - left - right) // 2], [0, 1, (side - top - bottom) // 2]], float)
    return np.asarray(cv2.warpAffine(alone, shift, (side, side), borderValue=(_GREY,) * 3), np.uint8)
