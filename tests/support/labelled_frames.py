"""Real frames with labels, from the folder that ROBOMEM_TEST_FRAMES names, and the score against them."""

import json
import os
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pytest

from robomem.perception.segmenting.pictures import numbered
from robomem.perception.sensing.unposed import view_over_table
from robomem.recording.frame_folder import read_frame


class Score(NamedTuple):
    objects: int
    found: int  # by an instance with an IoU of 0.5 or more
    false: int  # instances that find none


def labelled_folders() -> list[Path]:
    if not (root := os.environ.get("ROBOMEM_TEST_FRAMES")):
        pytest.skip("set ROBOMEM_TEST_FRAMES to a folder of labelled frames (docs/segmenting.md)")
    folders = sorted(labels.parent for labels in Path(root).glob("*/labels.png"))
    assert folders, f"no folder in {root} has a labels.png"
    return folders


def labels_in(folder: Path) -> np.ndarray:
    return cv2.imread(str(folder / "labels.png"), cv2.IMREAD_UNCHANGED)


def numbers_of(segmenter, frame) -> np.ndarray:
    view = view_over_table(frame)
    return numbered(view, segmenter.segment(view, view.matter))


def score(labels: np.ndarray, numbers: np.ndarray) -> Score:
    shape = (int(labels.max()) + 1, int(numbers.max()) + 1)
    pairs = np.ravel_multi_index((labels, numbers), shape).ravel()
    shared = np.bincount(pairs, minlength=shape[0] * shape[1]).reshape(shape)
    objects, instances = shared.sum(axis=1)[1:], shared.sum(axis=0)[1:]
    matches = shared[1:, 1:] / np.maximum(np.add.outer(objects, instances) - shared[1:, 1:], 1) >= 0.5
    false = (instances > 0) & ~matches.any(axis=0)
    return Score(int((objects > 0).sum()), int(matches.any(axis=1).sum()), int(false.sum()))


def total_score(segmenter, folders: list[Path]) -> Score:
    scores = [score(labels_in(folder), numbers_of(segmenter, read_frame(folder))) for folder in folders]
    return Score(*map(sum, zip(*scores, strict=True)))


def save(folder, frame):
    """Write a frame as `perceive` reads it."""
    folder.mkdir(parents=True)
    cv2.imwrite(str(folder / "color.png"), frame.rgb[..., ::-1])
    cv2.imwrite(str(folder / "depth.png"), np.rint(frame.depth_m * 1000).astype(np.uint16))
    intrinsics = dict(zip(("fx", "fy", "cx", "cy"), frame.intrinsics, strict=True))
    (folder / "camera.json").write_text(json.dumps(intrinsics))
    return folder
