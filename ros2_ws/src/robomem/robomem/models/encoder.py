"""Embeds crops and names in one space, to name things and know them again: SigLIP, through transformers."""

from collections.abc import Sequence
from typing import Any, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from robomem.models import weights

Rows = NDArray[np.float32]  # one unit vector a row

_PROMPT = "a photo of a {}."
_TEXT_TOKENS = 64  # SigLIP was trained with every text padded to this length
_BATCH = 8


class Encoder(Protocol):
    """Embeds pictures and names in one space. Each method raises `RobomemError` if the model cannot run."""

    def embed_images(self, crops: Sequence[NDArray[np.uint8]]) -> Rows:
        """Return a unit row for each RGB picture (rows, columns, 3), of any size."""
        ...

    def embed_texts(self, names: Sequence[str]) -> Rows:
        """Return a unit row for each bare name, such as "cereal box"."""
        ...

    def probabilities(self, image_rows: Rows, text_rows: Rows) -> NDArray[np.float32]:
        """Return how likely each name is for each picture (images, texts). Rows need not add up to 1."""
        ...


class SiglipEncoder(Encoder):
    """An `Encoder` that runs SigLIP. Its weights are loaded on first use."""

    def __init__(self, name: str = "google/siglip-base-patch16-224") -> None:
        weights.require_transformers()
        self._name = name

    def embed_images(self, crops: Sequence[NDArray[np.uint8]]) -> Rows:
        with weights.running(self._name):
            network = self._network()
            side = network.config.vision_config.image_size
            rows = [np.empty((0, network.config.vision_config.hidden_size), np.float32)]
            for start in range(0, len(crops), _BATCH):
                pictures = np.stack([_resized(crop, side) for crop in crops[start : start + _BATCH]])
                pixels = weights.tensor_for(network, pictures.transpose(0, 3, 1, 2) / 127.5 - 1)
                rows.append(_unit_rows(network.vision_model(pixel_values=pixels)))
            return np.vstack(rows)

    def embed_texts(self, names: Sequence[str]) -> Rows:
        with weights.running(self._name):
            network = self._network()
            if not names:
                return np.empty((0, network.config.vision_config.hidden_size), np.float32)
            tokens = weights.tokenizer(self._name)(
                [_PROMPT.format(name.lower()) for name in names],
                padding="max_length",
                max_length=_TEXT_TOKENS,
                truncation=True,
                return_tensors="pt",
            )
            return _unit_rows(network.text_model(input_ids=tokens["input_ids"].to(network.device)))

    def probabilities(self, image_rows: Rows, text_rows: Rows) -> NDArray[np.float32]:
        with weights.running(self._name):
            network = self._network()
            scale, bias = float(network.logit_scale.exp()), float(network.logit_bias)
        return np.asarray(expit(scale * image_rows @ text_rows.T + bias), np.float32)

    def _network(self) -> Any:
        return weights.network(self._name, "SiglipModel")


def _resized(crop: NDArray[np.uint8], side: int) -> NDArray[np.uint8]:
    method = cv2.INTER_AREA if min(crop.shape[:2]) > side else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(crop, (side, side), interpolation=method), np.uint8)


def _unit_rows(outputs: Any) -> Rows:
    rows = outputs.pooler_output.float().cpu().numpy()
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)
