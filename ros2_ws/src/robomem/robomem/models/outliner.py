"""Outlines what a click marks in a picture: SAM 2.1, through transformers."""

from collections.abc import Sequence
from typing import Any, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.models import weights

Logits = NDArray[np.float32]  # stretched over the whole picture, at any size; positive on the thing

_SIDE_PX = 1024
_MEAN, _DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])  # ImageNet's


class Outliner(Protocol):
    def outline(self, rgb: NDArray[np.uint8], clicks: Sequence[tuple[int, int]]) -> list[Logits]:
        """Return an outline for each click (x, y). Raises RobomemError if the model cannot run."""
        ...


class SamOutliner(Outliner):
    """An `Outliner` that runs SAM 2.1.

    It loads on first use, and further calls on the same picture are quick.
    """

    def __init__(self, name: str = "facebook/sam2.1-hiera-tiny") -> None:
        weights.require_transformers()
        self._name = name
        self._last: tuple[NDArray[np.uint8], Any] | None = None

    def outline(self, rgb: NDArray[np.uint8], clicks: Sequence[tuple[int, int]]) -> list[Logits]:
        if not clicks:
            return []
        with weights.running(self._name):
            network = weights.network(self._name, "Sam2Model")
            if self._last is None or not np.array_equal(self._last[0], rgb):
                self._last = rgb.copy(), _embed(network, rgb)
            scale = _SIDE_PX / np.array(rgb.shape[1::-1])
            return [_decode(network, self._last[1], scale * click) for click in clicks]


def _embed(network: Any, rgb: NDArray[np.uint8]) -> Any:
    square = (cv2.resize(rgb, (_SIDE_PX, _SIDE_PX)) / 255 - _MEAN) / _DEVIATION
    return network.get_image_embeddings(weights.tensor_for(network, square.transpose(2, 0, 1)[None]))


def _decode(network: Any, embeddings: Any, point: NDArray[np.float64]) -> Logits:
    points = weights.tensor_for(network, point.reshape(1, 1, 1, 2))
    outputs = network(image_embeddings=embeddings, input_points=points, multimask_output=False)
    return outputs.pred_masks[0, 0, 0].float().cpu().numpy()
