"""REMM's three tasks, done by a policy behind a socket that follows the words and never stops moving."""

import json
import subprocess

import pytest

from policy_rig import PolicyRig, with_policy, word_policy_server
from robomem.config import SimulationConfig

PRESETS = ("droid", "droid_jointpos", "robomme", "droid_franka", "r1_lite")
TASKS = ("revise", "recall-order", "shell-game")


def cases(*all_cases, quick):
    return [pytest.param(*case, marks=() if case in quick else pytest.mark.heavy) for case in all_cases]


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("preset", "task", "seed"),
    [(preset, task, seed) for seed in range(5) for preset in PRESETS for task in TASKS],
)
def test_through_the_library(tmp_path, preset, task, seed):
    with (
        word_policy_server(preset) as server,
        PolicyRig(tmp_path, task, seed, config=with_policy(server.url, preset)) as rig,
    ):
        rig.run()
        rig.assert_success()
        assert len(rig.history("repair_queued")) == rig.world.score().disturbances_fired
        assert sum(rig.chunks) == len(server.observations) > 0


@pytest.mark.graph
@pytest.mark.parametrize(
    ("preset", "task"),
    cases(
        *((preset, task) for preset in ("droid", "droid_franka") for task in TASKS),
        quick={("droid_franka", "shell-game")},
    ),
)
def test_over_the_ros_graph(tmp_path, preset, task):
    with word_policy_server(preset) as server:
        config = with_policy(server.url, preset).but(simulation=SimulationConfig(scenario=task))
        config.save(tmp_path / "robot.yaml")
        done = subprocess.run(
            ["robomem", "eval", "--config", "robot.yaml", "--seeds", "5", "--out", "out", "--json"],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["successes"] == 1, done.stderr
    assert len(list(tmp_path.glob("out/*/policy/*.json"))) == len(server.observations) > 0
