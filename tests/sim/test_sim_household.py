"""The built-in household things can be seen, clicked on, gripped, hidden and put in the bowl."""

import math
from itertools import combinations

import numpy as np
import pytest

from robomem.errors import RobomemError
from robomem_sim.clicks import outlines_seen
from robomem_sim.relations import Relations
from robomem_sim.scenario import load_scenario

GRASPABLE = ["apple", "bottle", "can", "carton", "lemon", "mug", "strawberry"]


def test_every_seed_has_room_for_the_gripper_and_the_show():
    scenarios = [load_scenario("household", seed) for seed in range(30)]
    assert all(a.gap_to(b) >= 0.04 for s in scenarios for a, b in combinations(s.objects, 2))
    assert len({scenario.instruction for scenario in scenarios}) == 4


def test_the_things_stand_still(arm_in):
    scenario = load_scenario("household", 0)
    arm = arm_in(scenario)
    arm.wait(10)
    assert all(math.dist(arm.where(thing.id), thing.position) < 0.0005 for thing in scenario.objects)


@pytest.mark.parametrize("name", GRASPABLE)
def test_each_is_carried_into_the_bowl(scenario_of, arm_in, name):
    text = "history: [[held_by, a, arm], [inside, a, bowl]]\ngoal: [[on, a, bowl]]"
    arm = arm_in(scenario_of(text, a={"mesh": name}, bowl={"mesh": "bowl"}))
    arm.put("a", "bowl")
    arm.wait(1)
    assert arm.world.score().faults == ()
    assert arm.where("a")[2] == pytest.approx(0.005, abs=0.001)  # on the floor, not on a part that fills it


@pytest.mark.parametrize("seed", range(4))
def test_household_succeeds_only_after_the_repair(arm_in, seed):
    scenario = load_scenario("household", seed)
    first, second = (goal.subject for goal in scenario.tasks[0].goal[:2])
    arm = arm_in(scenario)
    arm.world.start_show()
    arm.wait(scenario.show.duration_s + 0.1)
    assert ("covered_by", "strawberry", "mug") in Relations(arm.world.bodies()).settled
    hidden_at = arm.where("strawberry")
    arm.put(first, "bowl", -0.035)
    arm.put(second, "bowl", 0.035)
    arm.retract()
    assert f"The goal inside({first}, bowl) does not hold." in arm.world.score().faults
    arm.put(first, "bowl", -0.035)
    arm.pick("mug")
    assert arm.world.score().faults == ()
    assert math.dist(arm.where("strawberry"), hidden_at) < 0.002


@pytest.mark.parametrize("seed", range(4))
def test_each_click_lands_on_its_thing_in_the_front_camera(arm_in, seed):
    scenario = load_scenario("household", seed)
    world = arm_in(scenario).world
    before = world.render()[0]
    clicks, masks = world.clicks(), outlines_seen(before, world.bodies())
    assert [click.name for click in clicks] == [thing.called for thing in scenario.objects]
    for thing, (camera, (x, y), _) in zip(scenario.objects, clicks, strict=True):
        assert camera == "front"
        assert masks[thing.id][int(y), int(x)]
    assert np.array_equal(world.render()[0].rgb, before.rgb)


def test_only_called_things_are_clicked_and_a_click_misses_what_is_in_a_bowl(scenario_of, arm_in):
    bowl = {"shape": "bowl", "color": "blue", "called": "salad  bowl"}
    world = arm_in(scenario_of(a={"shape": "block", "color": "red", "on": "bowl"}, bowl=bowl)).world
    [(_, (x, y), name)] = world.clicks()
    assert (name, world.render()[0].rgb[int(y), int(x)].argmax()) == ("salad bowl", 2)


def test_a_thing_that_starts_hidden_cannot_be_clicked(scenario_of, arm_in):
    mug = {"mesh": "mug", "upside_down": True, "on": "a"}
    world = arm_in(scenario_of(a={"mesh": "strawberry", "called": "berry"}, mug=mug)).world
    with pytest.raises(RobomemError, match="no camera shows 'a'"):
        world.clicks()
