"""Generated episodes. ROBOMEM_TEST_SEED chooses the first seed of the long run."""

import os
from collections import Counter

import pytest

from random_episodes import play
from rig import Rig
from robomem.planning import RulesPlanner

FIRST_SEED = int(os.environ.get("ROBOMEM_TEST_SEED", "1000"))


@pytest.mark.parametrize("seed", [0, 6, 10, 21])
def test_a_few_are_solved(tmp_path, seed):
    verdict, details = play(seed, tmp_path)
    assert verdict == "solved", details


@pytest.mark.parametrize(("seed", "verdict"), [(4, "false success"), (10, "unordered motion")])
def test_a_planner_that_ignores_its_instruction_is_caught(tmp_path, seed, verdict):
    class Deaf(Rig):
        def decide(self, situation):
            return RulesPlanner().decide(situation.but(instruction="Pick up the bowl."))

    assert play(seed, tmp_path, Deaf)[0] == verdict


@pytest.mark.heavy
@pytest.mark.timeout(3600)
@pytest.mark.parametrize("hundred", range(10))
def test_a_thousand_have_no_false_success_and_no_motion_without_an_order(tmp_path, hundred):
    verdicts = Counter()
    for seed in range(FIRST_SEED + 100 * hundred, FIRST_SEED + 100 * (hundred + 1)):
        (folder := tmp_path / str(seed)).mkdir()
        verdict, details = play(seed, folder)
        verdicts[verdict] += 1
        if verdict != "solved":
            print(seed, verdict, details, flush=True)
    print(dict(verdicts), flush=True)
    assert verdicts["false success"] == verdicts["unordered motion"] == 0
    assert verdicts["solved"] >= 90, "review is no way out: nine in ten must be solved"
