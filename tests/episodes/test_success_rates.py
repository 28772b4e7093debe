"""Fifty varied episodes of each scenario, without ROS. ROBOMEM_TEST_SEED chooses the first seed."""

import os

import pytest

from rig import Rig
from ycb import needs_ycb, write_repair_scenario

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(3600)]
FIRST_SEED = int(os.environ.get("ROBOMEM_TEST_SEED", "500"))


@pytest.mark.parametrize(
    ("scenario", "least"),
    [
        ("household", 47),
        pytest.param("ycb", 45, marks=needs_ycb),
        *((name, 49) for name in ("revise", "shell-game", "recall-order", "count")),
    ],
)
def test_success_rate_with_scene_variation(tmp_path, scenario, least):
    file, failed, false = write_repair_scenario(tmp_path) if scenario == "ycb" else scenario, {}, []
    for seed in range(FIRST_SEED, FIRST_SEED + 50):
        (folder := tmp_path / str(seed)).mkdir()
        with Rig(folder, file, seed, vary_scene=True) as rig:
            task, score = rig.run(), rig.world.score()
        if task.status != "succeeded" or not score.success:
            failed[seed] = task.reason
            false += [seed] * (task.status == "succeeded")
            print(scenario, seed, task.status, task.reason, score.faults, flush=True)
    print(f"{scenario}: {50 - len(failed)} of 50; false successes: {false}", flush=True)
    assert false == []
    assert 50 - len(failed) >= least, failed
