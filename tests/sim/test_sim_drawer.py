"""A drawer's layout, its relations, and what somebody does to it."""

import pytest

from robomem.config import SimulationConfig
from robomem.errors import RobomemError
from robomem_sim.catalog import prepare
from robomem_sim.worlds.mujoco import MujocoWorld
from scripted_arm import PANDA

IN_DRAWER = {"shape": "block", "color": "red", "on": "d"}


def test_changes_slide_it_with_its_contents(scenario_of):
    text = """tasks:
    - {instruction: Go., goal: [[closed, d], [inside, a, d], [on, b, table]]}
    - {instruction: Go., changes: [{move: b, to: d}], goal: [[open, d], [inside, a, d], [inside, b, d]]}
    - {instruction: Go., changes: [{close: d}], goal: [[open, d], [closed, d], [at, a, d], [inside, b, d]]}
    """
    world = MujocoWorld(scenario_of(text, d="white drawer", a=IN_DRAWER, b="blue block"), PANDA)
    faults = [world.score().faults]
    for _ in range(2):
        world.next_task()
        world.advance(2.2, lambda _: {})
        faults.append(world.score().faults)
    world.close()
    assert faults == [(), (), ("The goal open(d) does not hold.",)]


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("goal: [[open, a]]", "'a' cannot be open; name a drawer"),
        ("goal: [[closed, d, a]]", "'closed' takes the drawer alone"),
        ("goal: [[inside, d, a]]", "'d' is a drawer, which is fixed"),
        ("goal: []\ndisturbances: [{when: [open, d], close: a}]", r"\.close: 'a' cannot be closed"),
        ("goal: []\ndisturbances: [{when: [open, d], close: d, tip: a}]", "write two entries"),
        ("goal: []\ndisturbances: [{when: [open, d], move: a, to: d}]", "'d' has no room for 'a'"),
    ],
)
def test_what_cannot_be_is_refused(scenario_of, text, fault):
    with pytest.raises(RobomemError, match=fault):
        scenario_of(text, d="white drawer", a="red tray")


def test_gazebo_refuses_it():
    with pytest.raises(RobomemError, match="is a drawer, which Gazebo does not take; use --world mujoco"):
        prepare(SimulationConfig(world="gazebo", scenario="drawer"))
