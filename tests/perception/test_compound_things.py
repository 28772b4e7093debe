"""Knobs, bins, targets and highlights, drawn as flat layers under a camera that looks straight down."""

import numpy as np
import pytest

from rig import panda
from robomem.memory import Memory
from robomem.perception import Observer
from robomem.records import Frame, FrameSet, Proposition

WHITE, GREY, WOOD, BLACK = (235, 235, 235), (130, 130, 130), (170, 120, 80), (5, 5, 5)
RED, PURPLE = (220, 20, 20), (160, 32, 240)
CAMERA = np.array([[0, 1, 0, 0.55], [1, 0, 0, 0], [0, 0, -1, 0.8], [0, 0, 0, 1.0]])
FOCAL, SIDE = 260.0, 240


def square(x, y, side, z, rgb):
    return z, rgb, lambda xs, ys: np.maximum(abs(xs - x), abs(ys - y)) < side / 2


def disc(x, y, across, z, rgb):
    return z, rgb, lambda xs, ys: np.hypot(xs - x, ys - y) < across / 2


def cup(x, y):
    return [square(x, y, 0.06, 0.052, WHITE), square(x, y, 0.04, 0.073, WHITE)]


def frames_of(number, layers):
    """Later layers hide earlier ones."""
    rows, columns = (np.indices((SIDE, SIDE)) - (SIDE - 1) / 2) / FOCAL
    rgb, depth = np.full((SIDE, SIDE, 3), WOOD, np.uint8), np.full((SIDE, SIDE), 0.8, np.float32)
    for z, color, covers in layers:
        mask = covers(0.55 + rows * (0.8 - z), columns * (0.8 - z))
        rgb[mask], depth[mask] = color, 0.8 - z
    lens = (FOCAL, FOCAL, (SIDE - 1) / 2, (SIDE - 1) / 2)
    frame, robot = Frame(f"f{number}", "front", number * 10**8, rgb, depth, lens, CAMERA), panda().robot
    return FrameSet((frame,), dict(zip(robot.joints, robot.home, strict=True)) | {robot.gripper.joint: 0.04})


@pytest.fixture
def show(tmp_path):
    """Shows each list of layers for a frame, and gives the observer and what is then believed."""
    observer, numbers = Observer(panda().robot), iter(range(1, 1000))
    with Memory(tmp_path / "memory.db") as memory:
        memory.commit(now_ns=0, task=memory.state().task.but(status="watching"))
        observer.recall(memory.state())

        def play(*scenes):
            for layers in scenes:
                observer.see(frames := frames_of(next(numbers), layers))
                while proposal := observer.propose():
                    done = memory.commit(
                        now_ns=frames.stamp_ns, entities=observer.entities, proposal=proposal
                    )
                    assert done.receipt.outcome == "accepted", done.receipt.reason
                    observer.recall(memory.state())
            return observer, memory.state().beliefs

        yield play


@pytest.mark.parametrize(
    ("layers", "label", "size"),
    [
        (cup(0.6, 0.1), "white cup", (0.06, 0.073)),
        (
            [square(0.6, 0.1, 0.075, 0.015, WHITE), disc(0.6, 0.1, 0.045, 0.033, GREY)],
            "grey button",
            (0.075, 0.033),
        ),
        (
            [square(0.6, 0.1, 0.1, 0.05, (204, 153, 102)), square(0.6, 0.1, 0.08, 0.025, BLACK)],
            "brown bin",
            (0.1, 0.05),
        ),
        (
            [disc(0.6, 0.1, 0.016 * n, 0.007, PURPLE if n % 2 else WHITE) for n in (5, 4, 3, 2, 1)],
            "purple target",
            (0.08, 0.007),
        ),
    ],
)
def test_a_thing_of_several_parts_is_one_entity(show, layers, label, size):
    (entity,) = show(*[layers] * 8)[0].entities
    assert entity.label == label
    assert (entity.size[0], entity.size[2]) == pytest.approx(size, abs=0.006)
    assert entity.position == pytest.approx((0.6, 0.1, 0), abs=0.004)


def test_a_highlight_is_a_state_of_its_block_and_no_thing(show):
    blocks = [square(0.6, y, 0.04, 0.04, RED) for y in (0.1, -0.1)]
    show(*[blocks] * 8)
    observer, beliefs = show(*[[disc(0.6, 0.1, 0.1, 0.011, WHITE), *blocks]] * 8)
    lit, _ = sorted(observer.entities, key=lambda entity: -entity.position[1])
    assert {b for b in beliefs if b.predicate == "highlighted"} == {
        Proposition.of("highlighted", lit.entity_id)
    }
    assert all(belief.predicate != "highlighted" for belief in show(*[blocks] * 8)[1])


def test_a_cover_that_slides_is_not_at_rest_in_a_pause_between_two_swaps(show):
    show(*[[square(0.6, 0.1, 0.033, 0.033, RED)]] * 8, *[cup(0.6, 0.1)] * 8)
    observer, beliefs = show(*(cup(0.6, 0.1 - 0.005 * step) for step in range(21)), *[cup(0.6, 0)] * 5)
    assert Proposition.of("covered_by", "block_1", "cup_1") in beliefs
    assert not observer.look().settled
    assert show(*[cup(0.6, 0)] * 6)[0].look().settled


def test_blocks_of_one_hue_that_touch_keep_their_own_colours(show):
    row = [square(0.6, 0.1, 0.036, 0.036, WHITE), square(0.6, 0.136, 0.036, 0.036, GREY)]
    entities = sorted(show(*[row] * 8)[0].entities, key=lambda entity: entity.position[1])
    assert [entity.label for entity in entities] == ["white block", "grey block"]


def test_a_thing_that_shows_a_glimpse_of_one_end_and_then_the_other_end_stays_one_thing(show):
    bar = 0.03, RED, lambda xs, ys: (abs(xs - 0.6) < 0.02) & (abs(ys) < 0.08)

    def sheet(low_y, high_y):
        return 0.3, GREY, lambda xs, ys: (abs(xs - 0.6) < 0.1) & (low_y < ys) & (ys < high_y)

    edges_y = (0.0, -0.025, -0.036, -0.042, -0.045, -0.047, -0.06, -0.06)
    show(*[[bar]] * 8, *([bar, sheet(edge_y, 0.2)] for edge_y in edges_y))
    (entity,) = show(*[[bar, sheet(-0.2, 0.03)]] * 20)[0].entities
    assert entity.state == "visible"
    assert entity.position == pytest.approx((0.6, 0, 0), abs=0.004)
