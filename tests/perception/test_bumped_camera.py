"""`SceneMemory` tells a camera that has moved from things that have."""

from dataclasses import replace

import numpy as np
import pytest

from real_scenes import Camera
from robomem import SceneMemory
from robomem.perception.sensing.landmarks import Landmarks
from robomem_eval.benchmarks.tabletop import CLUTTER, draw
from robomem_sim.camera_faults import turned
from robomem_sim.world import RenderedView

SIZE_PX = (320, 240)


def bumped(frame, degrees_about_base):
    view = RenderedView(
        "", frame.rgb, np.rint(frame.depth_m * 1000).astype(np.uint16), frame.intrinsics, np.eye(4)
    )
    view = turned(view, frame.camera_to_base[:3, :3].T @ np.radians(degrees_about_base))
    return replace(frame, rgb=view.rgb, depth_m=view.depth_mm.astype(np.float32) / 1000)


def slid(solids, y_m):
    return [replace(each, foot=(each.foot[0], each.foot[1] + y_m, each.foot[2])) for each in solids]


@pytest.mark.parametrize("degrees", [(0, 0, 3), (3, 0, 0), (0, 1.5, 0), (2, -2, -5)])
def test_a_bump_moves_nothing_and_a_later_move_is_still_seen(tmp_path, degrees):
    frame = draw(CLUTTER, size_px=SIZE_PX)[0]
    with SceneMemory(tmp_path / "kitchen.db") as memory:
        camera = Camera(memory)
        camera.show(frame, 0.6)
        before = np.array([thing.position for thing in memory.things()])
        assert camera.show(bumped(frame, degrees), 1.5) == []
        assert np.array([thing.position for thing in memory.things()]) == pytest.approx(before, abs=0.01)
        moved = draw([*CLUTTER[:6], *slid(CLUTTER[6:7], -0.07), *CLUTTER[7:]], size_px=SIZE_PX)[0]
        assert [event.action_type for event in camera.show(bumped(moved, degrees), 1.5)] == ["shift"]


def test_a_given_pose_that_a_bump_has_made_wrong_is_corrected(tmp_path):
    frame = draw(CLUTTER, size_px=SIZE_PX)[0]
    with SceneMemory(tmp_path / "kitchen.db") as memory:
        given = {"intrinsics": frame.intrinsics, "camera_to_base": frame.camera_to_base}
        events = [
            event.event_type
            for tick, each in enumerate([frame] * 6 + [bumped(frame, (0, 2, 4))] * 15)
            for event in memory.observe(each.rgb, each.depth_m, stamp_s=tick / 10, **given)
        ]
    assert events == ["observation"]


def test_things_that_all_slide_together_on_a_table_with_no_marks_are_no_bump():
    def cropped(solids):
        frame = draw(solids, size_px=SIZE_PX, pitch_rad=1.4)[0]
        (fx, fy, cx, cy), within_the_table = frame.intrinsics, np.s_[:200, 30:290]
        rgb, depth_m = frame.rgb[within_the_table].copy(), frame.depth_m[within_the_table].copy()
        return replace(frame, rgb=rgb, depth_m=depth_m, intrinsics=(fx, fy, cx - 30, cy))

    things = [CLUTTER[1], CLUTTER[4], CLUTTER[6]]
    landmarks = Landmarks(cropped(things), None, 0.0)
    assert landmarks.search(bumped(cropped(things), (0, 0, 3))) is not None
    assert landmarks.search(cropped(slid(things, 0.04))) is None
