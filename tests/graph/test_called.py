"""A world's operator names things through the `name` service before the task begins."""

import pytest

from rig import panda
from robomem.config import SimulationConfig
from robomem.memory import Memory
from robomem_eval.episode import Episode

pytestmark = pytest.mark.graph

SCENARIO = """
instruction: Put the red block in the bowl.
objects:
  - {id: red, shape: block, color: red, called: sugar lump}
  - {id: bowl, shape: bowl, color: white, called: dish}
  - {id: cup, shape: cup, color: blue, on: %s}
goal: [[inside, red, bowl]]
"""


def play(folder, clock, cup_on):
    path = folder / "called.yaml"
    path.write_text(SCENARIO % cup_on)
    config = panda().but(simulation=SimulationConfig(clock=clock, scenario=str(path)))
    return Episode(config, limit_s=120).run(folder / "run")


@pytest.mark.parametrize("clock", ["stepped", pytest.param("paced", marks=pytest.mark.heavy)])
def test_the_memory_has_the_names(tmp_path, clock):
    result = play(tmp_path, clock, "table")
    assert result.success, result.cause
    with Memory(tmp_path / "run" / "memory.db") as memory:
        assert {"sugar lump", "dish"} <= {entity.name for entity in memory.state().entities}


def test_an_episode_fails_if_nobody_can_click_on_a_called_thing(tmp_path):
    result = play(tmp_path, "stepped", "red")
    assert (result.success, result.status) == (False, "failed")
    assert "no camera shows 'red'" in result.cause
