"""Lens distortion, and streams that are not synchronised."""

import numpy as np
import pytest

from robomem.errors import RobomemError
from robomem.recording.lens import Lens
from robomem.recording.pairing import JointCache, MessageCache, Synchronizer

SIZE, INTRINSICS = (320, 240), (250.0, 250.0, 159.5, 119.5)
MS = 1_000_000


def plumb_bob(x, y):
    r2 = x * x + y * y
    return np.array([x, y]) * (1 - 0.3 * r2 + 0.1 * r2**2)


def equidistant(x, y):
    angle = np.arctan(np.hypot(x, y))
    return np.array([x, y]) * angle * (1 + 0.05 * angle**2) / np.hypot(x, y)


@pytest.mark.parametrize(
    ("distort", "coefficients"), [(plumb_bob, (-0.3, 0.1, 0, 0, 0)), (equidistant, (0.05, 0, 0, 0))]
)
def test_a_spot_goes_back_to_where_a_pinhole_would_show_it(distort, coefficients):
    ray = np.array([0.5, -0.35])
    column, row = np.rint(distort(*ray) * 250 + INTRINSICS[2:]).astype(int)
    depth = np.zeros((240, 320), np.float32)
    depth[row - 2 : row + 3, column - 2 : column + 3] = 0.8
    flat = Lens(SIZE, INTRINSICS, distort.__name__, coefficients).undistorted(depth)
    assert np.argwhere(flat).mean(axis=0)[::-1] == pytest.approx(ray * 250 + INTRINSICS[2:], abs=1)
    assert len(np.unique(flat)) == 2, "no depth is made up at an edge"


def test_a_binned_picture_keeps_its_centre():
    assert Lens(SIZE, INTRINSICS).resized((160, 120)).intrinsics == (125, 125, 79.5, 59.5)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Lens(SIZE, (0, 0, 0, 0)), "no calibration"),
        (lambda: Lens(SIZE, INTRINSICS, "omni", (0.1,)), "rectified: true"),
        (lambda: Lens(SIZE, INTRINSICS).resized((424, 240)), "calibrated at 320x240"),
    ],
)
def test_a_calibration_that_cannot_be_used_is_named(make, words):
    with pytest.raises(RobomemError, match=words):
        make()


def test_joints_are_interpolated_to_the_image_s_stamp():
    joints = JointCache(3)
    joints.add(100 * MS, {"a": 1.0})
    joints.add(140 * MS, {"a": 2.0})
    assert joints.at(110 * MS, 50 * MS) == {"a": 1.25}
    assert joints.at(300 * MS, 50 * MS) is None


def test_a_message_out_of_order_is_dropped_but_a_clock_may_jump_back():
    line = MessageCache(3)
    assert [line.add(ms * MS, ms) for ms in (5000, 5000, 4990, 100)] == [True, False, False, True]
    assert line.around(5000 * MS) == [(100 * MS, 100)]


def test_an_image_waits_for_a_late_stream_but_not_for_ever():
    late = MessageCache(3)
    late.add(5000 * MS, None)
    pairer = Synchronizer([late], lossless=False)

    def released(*stamps_ms):
        for ms in stamps_ms:
            pairer.add(ms * MS, ms)
        return [ms for _, ms in pairer.ready()]

    assert released(5030, 5060) == []
    late.add(5040 * MS, None)
    assert released() == [5030]
    assert released(5600) == [5060]
    assert released(7000) == [5600, 7000], "it has fallen silent"
