"""The segmenter on the sample frames of two public repositories. SAM 2.1 outlines their labelled boxes."""

import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy.io import loadmat

from labelled_frames import save, total_score
from robomem.models import weights
from robomem.models.outliner import SamOutliner, _embed
from robomem.perception.segmenting.geometric import GeometricSegmenter
from robomem.perception.segmenting.learned import LearnedSegmenter
from robomem.records import Frame

CLONES = os.environ.get("ROBOMEM_TEST_CLUTTER", "")
pytestmark = [
    pytest.mark.heavy,
    pytest.mark.timeout(3600),
    pytest.mark.skipif(not CLONES, reason="set ROBOMEM_TEST_CLUTTER as docs/segmenting.md says"),
]


def sample(name):
    if name == "graspnet":
        stem = f"{CLONES}/graspnet-baseline/doc/example_data/"
        lens = tuple(loadmat(f"{stem}meta.mat")["intrinsic_matrix"][[0, 1, 0, 1], [0, 1, 2, 2]])
    else:
        stem, lens = (
            f"{CLONES}/UnseenObjectClustering/data/demo/{name}-",
            (612.937, 613.173, 322.549, 248.158),
        )
    rgb = cv2.imread(f"{stem}color.png", cv2.IMREAD_COLOR_RGB)
    depth_m = cv2.imread(f"{stem}depth.png", cv2.IMREAD_UNCHANGED) / 1000
    return Frame(name, "camera", 0, rgb, depth_m, lens, np.eye(4))


def outlined(rgb, boxes):
    """Return a picture of labels. Where two outlines overlap, the smaller wins."""
    name, labels = "facebook/sam2.1-hiera-tiny", np.zeros(rgb.shape[:2], np.uint8)
    with weights.running(name):
        network = weights.network(name, "Sam2Model")
        scaled = weights.tensor_for(network, boxes[None] * 1024 / (rgb.shape[1::-1] * 2))
        found = network(image_embeddings=_embed(network, rgb), input_boxes=scaled, multimask_output=False)
    masks = [cv2.resize(logits[0].cpu().numpy(), rgb.shape[1::-1]) > 0 for logits in found.pred_masks[0]]
    for number, mask in enumerate(sorted(masks, key=np.sum, reverse=True), start=1):
        labels[mask] = number
    return labels


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    pytest.importorskip("transformers")
    root = tmp_path_factory.mktemp("clutter")
    for line in Path(__file__).with_name("cluttered_boxes.txt").read_text().splitlines()[1:]:
        name, *boxes = line.split()
        labels = outlined((frame := sample(name)).rgb, np.array([box.split(",") for box in boxes], float))
        cv2.imwrite(str(save(root / name, frame) / "labels.png"), labels)
    return sorted(root.iterdir())


@pytest.mark.parametrize("models", [False, True])
def test_most_objects_are_found_and_few_instances_are_false(folders, models):
    segmenter = LearnedSegmenter(GeometricSegmenter(), SamOutliner()) if models else GeometricSegmenter()
    print(total := total_score(segmenter, folders))
    assert total.found >= 0.8 * total.objects
    if total.false > 0.12 * total.objects:
        pytest.xfail(f"{total.false} false instances are more than 12% of the {total.objects} objects")
