"""SigLIP itself, on crops of generated frames."""

from importlib.util import find_spec

import cv2
import numpy as np
import pytest

from robomem.errors import RobomemError
from robomem.models.encoder import SiglipEncoder
from robomem_eval.benchmarks.tabletop import Prop, draw

pytestmark = [
    pytest.mark.heavy,
    pytest.mark.skipif(not find_spec("transformers"), reason="needs the `models` extra"),
]
THINGS = {
    "red cube": Prop((0, 0, 0), (0.1, 0.1, 0.1), (200, 40, 40), 0.6),
    "green cube": Prop((0, 0, 0), (0.1, 0.1, 0.1), (40, 170, 60), 0.6),
    "blue cup": Prop((0, 0, 0), (0.09, 0.09, 0.11), (50, 80, 200), is_round=True, is_hollow=True),
}


def crops(pitch_rad):
    for solid in THINGS.values():
        frame, labels = draw([solid], pitch_rad=pitch_rad)
        left, top, width, height = cv2.boundingRect(labels)
        yield frame.rgb[top : top + height, left : left + width]


def test_it_names_things_and_knows_them_from_another_side():
    encoder = SiglipEncoder()
    rows, again = (encoder.embed_images(list(crops(pitch_rad))) for pitch_rad in (0.7, 0.9))
    names = encoder.embed_texts([*THINGS, "Banana"])
    assert np.linalg.norm(np.vstack([rows, names]), axis=1) == pytest.approx(1, abs=1e-4)
    probabilities = encoder.probabilities(rows, names)
    assert probabilities.argmax(axis=1).tolist() == [0, 1, 2]
    assert probabilities[:, 3].max() < 0.01
    assert (rows @ again.T).argmax(axis=1).tolist() == [0, 1, 2]


def test_no_crops_give_no_rows():
    encoder = SiglipEncoder()
    assert encoder.probabilities(encoder.embed_images([]), encoder.embed_texts(["mug"])).shape == (0, 1)
    assert encoder.embed_texts([]).shape == (0, 768)


def test_a_folder_with_no_weights_is_named_in_one_line(tmp_path):
    with pytest.raises(RobomemError, match=f"^{tmp_path} cannot be run: .*$"):
        SiglipEncoder(str(tmp_path)).embed_texts(["mug"])
