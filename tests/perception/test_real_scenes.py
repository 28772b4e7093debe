"""`SceneMemory` on real frames. These skip without ROBOMEM_TEST_FRAMES."""

import itertools
from collections import Counter

import pytest

from labelled_frames import labelled_folders
from real_scenes import Camera, recognition
from robomem import SceneMemory
from robomem.recording.frame_folder import read_frame

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(3600)]


def test_each_frame_settles_and_then_makes_no_event_for_a_minute(tmp_path):
    restless = {}
    for seed, folder in enumerate(labelled_folders()):
        with SceneMemory(tmp_path / f"{folder.name}.db") as memory:
            camera, frame = Camera(memory, seed), read_frame(folder)
            assert camera.show(frame, 2)
            if events := camera.show(frame, 60):
                restless[folder.name] = [event.summary for event in events]
    assert restless == {}


@pytest.mark.parametrize("models", [False, True])
def test_things_are_known_again_in_the_next_scene(tmp_path, models):
    if models:
        pytest.importorskip("transformers")
    pairs = itertools.pairwise(labelled_folders())
    total = sum(
        (recognition(*pair, tmp_path / f"{pair[0].name}.db", models=models) for pair in pairs), Counter()
    )
    print(dict(total))
    assert total["known"] >= 0.85 * total["both"]
    assert total["mistaken"] <= 0.03 * total["shown"]
