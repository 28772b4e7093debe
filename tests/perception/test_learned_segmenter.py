"""The learned segmenter: its rules with a scripted outliner, and, when asked for, with SAM 2.1."""

from importlib.util import find_spec

import numpy as np
import pytest

from labelled_frames import Score, labelled_folders, numbers_of, score, total_score
from robomem.models.outliner import SamOutliner
from robomem.perception.segmenting.color import ColorSegmenter
from robomem.perception.segmenting.geometric import GeometricSegmenter
from robomem.perception.segmenting.learned import LearnedSegmenter
from robomem.perception.sensing.camera_pose import CameraPose, guessed_lens
from robomem.perception.sensing.color_view import ColorView
from robomem.perception.sensing.table import find_table
from robomem.records import Frame
from robomem_eval.benchmarks.tabletop import Prop, draw

needs_models = pytest.mark.skipif(not find_spec("transformers"), reason="needs the `models` extra")
BOX = Prop((0, 0, 0), (0.12, 0.16, 0.05), (200, 40, 40), 0.3)
CAN = Prop((0, 0, 0.05), (0.066, 0.066, 0.11), (50, 80, 200), is_round=True)


class ScriptedOutliner:
    """Outlines the clicked region, and whatever else `also` gives for it."""

    def __init__(self, regions, also=None):
        self.regions, self.also = regions, also or {}

    def outline(self, rgb, clicks):
        clicked = [self.regions[y, x] for x, y in clicks]
        return [
            np.isin(self.regions, [each, self.also.get(each, each)]) - np.float32(0.5) for each in clicked
        ]


class Merging:
    def segment(self, view, among):
        first, *others = GeometricSegmenter().segment(view, among)
        return [sum(others, first)]


class Halving:
    def segment(self, view, among):
        (whole,) = GeometricSegmenter().segment(view, among)
        left = whole.points[1] > np.median(whole.points[1])
        return [whole.part(left), whole.part(~left)]


def scored(segmenter, outliner, frame, labels):
    return score(labels, numbers_of(LearnedSegmenter(segmenter, outliner), frame))


def test_it_splits_two_things_that_were_merged():
    frame, labels = draw([BOX, CAN])
    assert scored(Merging(), ScriptedOutliner(labels), frame, labels) == Score(2, 2, 0)


def test_it_joins_the_halves_of_one_thing():
    frame, labels = draw([BOX])
    assert scored(Halving(), ScriptedOutliner(labels), frame, labels) == Score(1, 1, 0)


def test_an_outline_with_no_edge_in_depth_splits_nothing():
    frame, labels = draw([BOX])
    sticker = (labels > 0) & (np.arange(labels.shape[1]) > 330)
    frame.rgb[sticker] = (40, 200, 60)
    numbers = numbers_of(LearnedSegmenter(Merging(), ScriptedOutliner(labels + sticker)), frame)
    assert numbers.max() == 1


def test_an_outline_that_takes_in_what_stands_on_a_thing_joins_nothing():
    frame, labels = draw([BOX, CAN])
    assert scored(GeometricSegmenter(), ScriptedOutliner(labels, {1: 2}), frame, labels) == Score(2, 2, 0)


def test_a_bare_table_needs_no_model():
    assert scored(GeometricSegmenter(), None, *draw([], size_px=(320, 240))) == Score(0, 0, 0)


@pytest.mark.heavy
@needs_models
def test_sam_splits_and_joins():
    assert scored(Merging(), SamOutliner(), *draw([BOX, CAN])) == Score(2, 2, 0)
    assert scored(Halving(), SamOutliner(), *draw([BOX])) == Score(1, 1, 0)


@pytest.mark.heavy
@pytest.mark.timeout(3600)
@needs_models
def test_sam_makes_real_frames_no_worse():
    folders = labelled_folders()
    without = total_score(GeometricSegmenter(), folders)
    with_sam = total_score(LearnedSegmenter(GeometricSegmenter(), SamOutliner()), folders)
    print(without, with_sam)
    assert with_sam.found >= without.found
    assert with_sam.false <= without.false


def test_without_depth_it_parts_two_things_of_one_colour_that_meet_in_the_picture():
    regions = np.zeros((240, 320), np.uint8)
    regions[80:140, 100:140], regions[110:170, 130:170] = 1, 2
    rgb = np.where(regions[..., None] > 0, np.uint8((200, 40, 40)), np.uint8((170, 150, 120)))
    frame = Frame(
        "f", "c", 1, rgb, np.zeros((240, 320), np.float32), guessed_lens(240, 320), np.eye(4), False
    )
    frame = CameraPose().posed(frame, None)
    view = ColorView(frame, find_table(frame, None), None)
    assert len(ColorSegmenter().segment(view, view.matter)) == 1
    learned = LearnedSegmenter(GeometricSegmenter(), ScriptedOutliner(regions)).segment(view, view.matter)
    assert sorted(np.median(regions.ravel()[each.pixels]) for each in learned) == [1, 2]
