"""Varied episodes of each scenario, without ROS. ROBOMEM_TEST_SEED chooses the first seed."""

import os

import pytest

from rig import Rig, color_panda
from ycb import needs_ycb, write_repair_scenario

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(7200)]
FIRST_SEED = int(os.environ.get("ROBOMEM_TEST_SEED", "500"))


@pytest.mark.parametrize(
    ("scenario", "least", "count"),
    [
        ("day", 18, 20),
        ("household", 47, 50),
        ("drawer", 45, 50),
        pytest.param("ycb", 45, 50, marks=needs_ycb),
        *((name, 49, 50) for name in ("revise", "shell-game", "recall-order", "count")),
    ],
)
def test_success_rate_with_scene_variation(tmp_path, scenario, least, count):
    assert_rate(tmp_path, scenario, least, count)


@pytest.mark.parametrize("scenario", ["revise", "shell-game"])
def test_success_rate_without_depth(tmp_path, scenario):
    assert_rate(tmp_path, scenario, 45, 50, color_panda())


def assert_rate(tmp_path, scenario, least, count, config=None):
    file, failed, false = write_repair_scenario(tmp_path) if scenario == "ycb" else scenario, {}, []
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        (folder := tmp_path / str(seed)).mkdir()
        with Rig(folder, file, seed, config=config, vary_scene=True) as rig:
            number, task, score = rig.run_tasks(), rig.task, rig.world.score()
        if number:
            failed[seed] = task.reason
            false += [seed] * (task.status == "succeeded" and not score.ending)
            print(scenario, seed, f"task {number}", task.status, task.reason, score.faults, flush=True)
    print(f"{scenario}: {count - len(failed)} of {count}; false successes: {false}", flush=True)
    assert false == []
    assert count - len(failed) >= least, failed
