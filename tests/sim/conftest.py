"""Scenario files and worlds for the simulation's tests."""

import pytest
import yaml

from robomem_sim.scenario import load_scenario
from robomem_sim.worlds.mujoco import MujocoWorld
from scripted_arm import PANDA, ScriptedArm


@pytest.fixture
def scenario_of(tmp_path):
    """Give objects as `name="color shape"` or `name="color shape x y"`, or as a dict; other keys as YAML."""

    def load(text="goal: [[on, a, table]]", *, seed=0, **objects):
        entries = []
        for name, words in objects.items():
            if isinstance(words, dict):
                entries.append({"id": name, **words})
                continue
            color, shape, *position = words.split()
            entries.append({"id": name, "color": color, "shape": shape, "position": position or None})
        path = tmp_path / "mine.yaml"
        instruction = "" if "tasks:" in text else "instruction: Do it.\n"
        path.write_text(instruction + yaml.safe_dump({"objects": entries}) + text)
        return load_scenario(str(path), seed)

    return load


@pytest.fixture
def arm_in():
    worlds = []

    def build(scenario):
        worlds.append(MujocoWorld(scenario, PANDA))
        return ScriptedArm(worlds[-1])

    yield build
    for world in worlds:
        world.close()
