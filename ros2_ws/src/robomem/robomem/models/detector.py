"""Open-vocabulary detection through transformers: OWLv2, or any model with its interface."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from robomem import plugins
from robomem.models import weights


class Found(NamedTuple):
    name: str
    score: float
    box: tuple[float, ...]  # left, top, right and bottom, in pixels


class Detector(Protocol):
    def detect(self, rgb: NDArray[np.uint8], thresholds: Mapping[str, float]) -> list[Found]:
        """Every box that passes the threshold of a name. Raises RobomemError if the model cannot run."""
        ...


def open_detector(name: str) -> Detector:
    """Return the detector plugin of that name, or else the transformers model, which loads on first use."""
    if name in plugins.names(plugins.DETECTORS):
        return plugins.load(plugins.DETECTORS, name)()
    return OwlDetector(name)


class OwlDetector:
    def __init__(self, name: str) -> None:
        weights.require_transformers()
        self._name = name

    def detect(self, rgb: NDArray[np.uint8], thresholds: Mapping[str, float]) -> list[Found]:
        # OWLv2 pads to a square and OWL-ViT stretches to one. On a square, the boxes of both mean the same.
        side, names = max(rgb.shape[:2]), list(thresholds)
        square = np.full((side, side, 3), 128, np.uint8)
        square[: rgb.shape[0], : rgb.shape[1]] = rgb
        with weights.running(self._name):
            processor, network = weights.load(self._name, "AutoModelForZeroShotObjectDetection")
            queries = [[f"a photo of a {name}" for name in names]]
            inputs = processor(text=queries, images=square, truncation=True, return_tensors="pt")
            outputs = network(**inputs.to(network.device, network.dtype))
            scores = outputs.logits[0].sigmoid().float().cpu().numpy()
            middles, sizes = np.hsplit(outputs.pred_boxes[0].float().cpu().numpy() * side, 2)
        boxes = np.hstack([middles - sizes / 2, middles + sizes / 2])
        passing = np.argwhere(scores >= list(thresholds.values()))
        return [Found(names[n], float(scores[box, n]), tuple(boxes[box].tolist())) for box, n in passing]
