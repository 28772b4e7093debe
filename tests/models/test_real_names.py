"""SigLIP's names for the segmenter's instances in mOSD's `learn` scenes."""

from collections import Counter
from functools import cache

import numpy as np
import pytest

from labelled_frames import labelled_folders, labels_in
from real_scenes import OBJECTS
from robomem.models.encoder import SiglipEncoder
from robomem.perception.naming import EncodedNames
from robomem.perception.segmenting.geometric import GeometricSegmenter
from robomem.perception.sensing.unposed import view_over_table
from robomem.recording.frame_folder import read_frame

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(3600)]
# Model-labelled, by the letters of `OBJECTS`.
NAMES = dict.fromkeys("TCGYV", "cereal box") | {
    "F": "box of chocolates",
    "E": "tea box",
    "B": "grey cube",
    "P": "tube of crisps",
    "N": "cookie tin",
    "K": "plastic tub",
    "W": "bowl",
    "M": "mug",
    "U": "mug",
    "D": "dotted tin",
    "J": "coffee can",
}
ABSENT = "apple banana bottle book drill sponge spoon fork plate shoe phone hammer towel pen lemon ball hat"
OFFERED = sorted({*NAMES.values(), *ABSENT.split(), "toy car", "remote control"})


class Remembering(SiglipEncoder):
    """Embeds each picture and each name once."""

    def __init__(self):
        super().__init__()
        self._text, self._last = cache(lambda name: SiglipEncoder.embed_texts(self, [name])[0]), None

    def embed_texts(self, names):
        return np.array([self._text(name) for name in names])

    def embed_images(self, crops):
        if not (self._last and np.array_equal(self._last[0], crops[0])):
            self._last = crops[0], super().embed_images(crops)
        return self._last[1]


def test_most_things_get_their_own_name_and_few_get_another():
    pytest.importorskip("transformers")
    source, counts = EncodedNames(Remembering()), Counter()
    for folder in labelled_folders():
        view, letters = view_over_table(read_frame(folder)), OBJECTS[int(folder.name[-2:])]
        labels = labels_in(folder)[:: view.stride, :: view.stride].ravel()
        for instance in GeometricSegmenter().segment(view, view.matter):
            if number := np.bincount(labels[instance.pixels]).argmax():
                own = NAMES[letters[number - 1]]
                given = source.names_for(OFFERED, {"it": instance}).get("it")
                counts["right" if given == own else "wrong" if given else "no name"] += 1
                others = [name for name in OFFERED if name != own]
                counts["named without its own"] += bool(source.names_for(others, {"it": instance}))
    print(len(OFFERED), "names:", dict(counts))
    assert counts["right"] > counts["wrong"] + counts["no name"]
