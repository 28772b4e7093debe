"""Scanned objects stand still, stay hollow, and can be put in the bowl and taken out again."""

import math

import numpy as np
import pytest

from robomem_sim.scenario import load_scenario
from ycb import needs_ycb, write_repair_scenario, ycb_mesh

pytestmark = needs_ycb

HOLLOW = ["bowl", "mug", "a_cups", "d_cups", "g_cups"]
SOLID = [
    "apple",
    "banana",
    "strawberry",
    "tomato_soup_can",
    "tuna_fish_can",
    "mustard_bottle",
    "sugar_box",
    "gelatin_box",
    "sponge",
]


@pytest.mark.parametrize("name", HOLLOW + SOLID)
def test_a_scan_stands_still_and_is_hollow_only_if_it_should_be(scenario_of, arm_in, name):
    scenario = scenario_of(a={"mesh": ycb_mesh(name)})
    arm = arm_in(scenario)
    arm.wait(5)
    assert math.dist(arm.where("a"), scenario.objects[0].position) < 0.002
    assert scenario.objects[0].opens == (name in HOLLOW)


@pytest.mark.parametrize("name", ["bowl", "mug", "g_cups"])
def test_a_strawberry_reaches_the_floor(scenario_of, arm_in, name):
    berry = {"mesh": ycb_mesh("strawberry"), "on": "b"}
    arm = arm_in(scenario_of("goal: [[inside, a, b]]", a=berry, b={"mesh": ycb_mesh(name)}))
    arm.wait(2)
    assert arm.world.score().faults == ()
    assert arm.where("a")[2] < 0.012


@pytest.mark.parametrize("name", ["bowl", "mug", "e_cups"])
def test_a_show_hides_a_strawberry(scenario_of, arm_in, name):
    text = "show: [{cover: {block: a, cup: b}}]\ngoal: [[covered_by, a, b], [on, b, table]]"
    cover = {"mesh": ycb_mesh(name), "upside_down": True}
    scenario = scenario_of(text, a={"mesh": ycb_mesh("strawberry")}, b=cover)
    arm = arm_in(scenario)
    arm.world.start_show()
    arm.wait(scenario.show.duration_s + 1)
    assert arm.world.score().faults == ()
    assert math.dist(arm.where("b"), scenario.objects[1].position) < 0.002


@pytest.mark.parametrize("seed", range(8))
def test_the_repair_scenario_can_be_solved(tmp_path, arm_in, seed):
    arm = arm_in(load_scenario(str(write_repair_scenario(tmp_path)), seed))
    for name, dx in (("first", -0.035), ("second", 0.025), ("first", -0.035)):
        assert not arm.world.score().success
        arm.pick(name)
        arm.place(*np.add(arm.where("bowl"), (dx, 0, 0.018)))
        arm.wait(1)
        arm.retract()
    assert arm.world.score().faults == ()
