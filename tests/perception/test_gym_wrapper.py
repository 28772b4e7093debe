"""The gymnasium wrapper, on the example's toy environment."""

import runpy
import sys
from pathlib import Path

import pytest

from robomem.errors import RobomemError
from robomem.gym import MemoryWrapper

EXAMPLES = Path(__file__).parents[2] / "examples"
TOY = runpy.run_path(str(EXAMPLES / "toy_table.py"))
GOAL = ("inside", "red block", "blue bowl")
APART = "The red block is on the table. The blue bowl is on the table."


def wrapped(folder, **options):
    env = TOY["ToyTable"]()

    def camera(observation):
        return {"rgb": observation["rgb"], "depth_m": observation["depth"], "intrinsics": env.intrinsics}

    return MemoryWrapper(env, folder, **{"camera": camera, "step_s": 0.3} | options)


def hold(env, action, steps=3):
    return [env.step(TOY[action]) for _ in range(steps)][-1]


def test_the_example_hears_of_a_broken_goal_and_repairs_it(tmp_path, monkeypatch, capsys):
    example = EXAMPLES / "policy_loop.py"
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setattr(sys, "argv", [example.name, str(tmp_path)])
    runpy.run_path(str(example))
    *changes, answer = capsys.readouterr().out.splitlines()
    assert ["block is in the blue bowl" in line for line in changes] == [False, True, False, True]
    assert [str(GOAL) in line for line in changes] == [False, False, True, False]
    assert "in the blue bowl" in answer
    assert len(example.read_text().splitlines()) < 30


def test_goals_follow_names_and_an_episode_starts_afresh(tmp_path):
    never = ("on", "teapot", "table")
    with wrapped(tmp_path, goals=[GOAL, never]) as env:
        env.reset()
        assert hold(env, "WAIT")[-1] == {"memory": APART, "unmet_goals": [GOAL, never], "broken_goals": []}
        observation, reward, _, _, info = hold(env, "INTO_BOWL")
        assert (observation in env.observation_space, reward, info["unmet_goals"]) == (True, 1.0, [never])

        env.memory.name(env.memory.where("red block").entity_id, "die")
        env.goals = [("inside", "Die", "blue bowl")]
        info = hold(env, "WAIT", 1)[-1]
        assert (info["unmet_goals"], "The die is in the blue bowl." in info["memory"]) == ([], True)

        assert env.reset()[1] == {"memory": "", "unmet_goals": list(env.goals), "broken_goals": []}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["episode-1.db", "episode-2.db"]


def test_one_memory_can_outlast_episodes(tmp_path):
    with wrapped(tmp_path, goals=[GOAL], remember=True) as env:
        env.reset()
        assert hold(env, "INTO_BOWL", 5)[-1]["unmet_goals"] == []
        assert env.reset()[1]["unmet_goals"] == [GOAL]  # the block is back on the table
        assert hold(env, "WAIT", 4)[-1] == {"memory": APART, "unmet_goals": [GOAL], "broken_goals": []}
    assert [path.name for path in tmp_path.iterdir()] == ["memory.db"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"goals": GOAL}, "three words"),
        ({"goals": [("insde", "mug", "bowl")]}, "did you mean 'inside'"),
        ({"step_s": 0}, "step_s"),
    ],
)
def test_bad_settings_are_refused(tmp_path, options, cause):
    with pytest.raises(RobomemError, match=cause):
        wrapped(tmp_path, **options)
