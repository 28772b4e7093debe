"""The geometric segmenter, on generated frames and on labelled real ones."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from labelled_frames import Score, labelled_folders, numbers_of, score, total_score
from robomem.perception.segmenting.geometric import GeometricSegmenter
from robomem.perception.sensing.unposed import view_over_table
from robomem_eval.benchmarks.tabletop import CLUTTER, Prop, draw

RED, GREEN, BLUE, WHITE = (200, 40, 40), (50, 160, 70), (50, 80, 200), (235, 235, 240)
CUBE = (0.04, 0.04, 0.04)
ARRANGEMENTS = {
    "a flush tower": [Prop((0, 0, 0), CUBE, RED, 0.5), Prop((0, 0, 0.04), CUBE, BLUE, 0.5)],
    "a flush row": [Prop((0, -0.02, 0), CUBE, RED), Prop((0, 0.02, 0), CUBE, GREEN)],
    "a block in a bowl": [
        Prop((0, 0, 0), (0.16, 0.16, 0.045), BLUE, is_round=True, is_hollow=True),
        Prop((0.01, 0, 0.004), CUBE, RED, 0.4),
    ],
    "a cup": [Prop((0, 0, 0), (0.08, 0.08, 0.1), WHITE, is_round=True, is_hollow=True)],
    "a box behind a can": [
        Prop((0.05, 0, 0), (0.05, 0.22, 0.05), RED, is_printed=True),
        Prop((-0.05, 0, 0), (0.06, 0.06, 0.22), GREEN, is_round=True),
    ],
    "a can on a box": [
        Prop((0, 0, 0), (0.14, 0.2, 0.05), RED, 0.3, is_printed=True),
        Prop((0, 0, 0.05), (0.066, 0.066, 0.11), BLUE, is_round=True, is_printed=True),
    ],
    "a carton flush with the front of a box": [
        Prop((0, 0, 0), (0.08, 0.11, 0.07), RED, is_printed=True),
        Prop((-0.01, 0.02, 0.07), (0.06, 0.07, 0.09), BLUE, is_printed=True),
    ],
    "two cartons of one height, apart": [
        Prop((0, side, 0), (0.05, 0.06, 0.08), RED, is_printed=True) for side in (-0.05, 0.05)
    ],
    "three like cans, each partly behind the next": [
        Prop((ahead, 0, 0), (0.06, 0.06, 0.09), GREEN, is_round=True) for ahead in (-0.085, 0, 0.085)
    ],
    "a cube partly behind its like": [Prop((ahead, 0, 0), CUBE, RED) for ahead in (0, 0.06)],
    "a cube beside its like": [Prop((0, side, 0), CUBE, RED, 0.3) for side in (0, 0.06)],
    "a cup behind its like": [
        Prop((ahead, 0, 0), (0.08, 0.08, 0.09), WHITE, is_round=True, is_hollow=True) for ahead in (0, 0.1)
    ],
    "a pen": [Prop((0, 0, 0), (0.012, 0.13, 0.008), BLUE, 0.5)],
    "a card": [Prop((0, 0, 0), (0.06, 0.09, 0.0005), BLUE, 0.3)],
    "nothing": [],
}


def scored(frame, labels):
    return score(labels, numbers_of(GeometricSegmenter(), frame))


@pytest.mark.parametrize("name", ARRANGEMENTS)
def test_each_thing_is_one_instance(name):
    solids = ARRANGEMENTS[name]
    assert scored(*draw(solids)) == Score(len(solids), len(solids), 0)


@pytest.mark.parametrize(
    "camera",
    [
        {},
        {"size_px": (320, 240)},
        {"size_px": (1280, 720)},
        {"pitch_rad": 0.55},
        {"pitch_rad": 1.5},
        {"noise_m": 0.004},
    ],
    ids=str,
)
def test_clutter_is_divided_alike_by_any_camera(camera):
    assert scored(*draw(**camera)) == Score(len(CLUTTER), len(CLUTTER), 0)


def test_a_dim_warm_light_changes_nothing():
    frame, labels = draw()
    dim = replace(frame, rgb=(frame.rgb * (0.7, 0.55, 0.4)).astype(np.uint8))
    assert scored(dim, labels) == Score(len(CLUTTER), len(CLUTTER), 0)


def test_an_instances_points_measure_its_thing():
    view = view_over_table(draw([Prop((0, 0, 0), (0.06, 0.12, 0.08), RED)])[0])
    (box,) = GeometricSegmenter().segment(view, view.matter)
    low, high = np.quantile(box.points, (0.01, 0.99), axis=1)
    assert [*(high - low)[:2], high[2] - view.table.z_m] == pytest.approx([0.06, 0.12, 0.08], abs=0.008)


def test_only_the_pixels_asked_for_are_divided():
    frame, labels = draw()
    view = view_over_table(frame)
    tall_can = labels[:: view.stride, :: view.stride].ravel() == 4
    (instance,) = GeometricSegmenter().segment(view, view.matter & tall_can)
    assert tall_can[instance.pixels].mean() > 0.95


def test_the_score_counts_a_merged_pair_as_one_found_and_a_scrap_as_false():
    assert score(np.array([1, 1, 1, 2, 0, 3, 3]), np.array([1, 1, 1, 1, 2, 3, 3])) == Score(3, 2, 1)


def test_real_frames():
    total = total_score(GeometricSegmenter(), labelled_folders())
    print(total)
    assert total.found >= 0.95 * total.objects
    assert total.false <= 0.08 * total.objects


def test_the_table_beside_a_thing_is_not_taken_for_it_where_depth_bleeds():
    frame, labels = draw([Prop((0, 0, 0), (0.02, 0.02, 0.14), BLUE, is_round=True)])
    widened = cv2.erode(np.where(frame.depth_m > 0, frame.depth_m, 9), np.ones((1, 15), np.uint8))
    assert scored(replace(frame, depth_m=widened), labels) == Score(1, 1, 0)


def test_a_cup_with_a_lining_of_another_colour_is_one_thing():
    cup = Prop((0, 0, 0), (0.09, 0.09, 0.1), BLUE, is_round=True, is_hollow=True)
    frame, labels = draw([cup, replace(cup, size=(0.083, 0.083, 0.1), rgb=WHITE)], pitch_rad=0.6)
    assert scored(frame, labels.clip(0, 1)) == Score(1, 1, 0)
