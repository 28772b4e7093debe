"""Friction grasps hold, servos track, and what rests stays put."""

import math

import numpy as np
import pytest

FOUR_IN_A_BOWL = {
    "a": "white bowl 0.5 -0.2",
    "b": "red block 0.52 -0.19",
    "c": "red block 0.48 -0.19",
    "d": "red block 0.52 -0.23",
    "e": "red block 0.48 -0.23",
}


@pytest.mark.parametrize(
    "objects", [{"a": "red block 0.5 -0.2"}, {"a": "red cup 0.5 -0.2"}, FOUR_IN_A_BOWL], ids=lambda o: o["a"]
)
def test_a_grasp_holds_at_half_a_metre_a_second(scenario_of, arm_in, objects):
    arm = arm_in(scenario_of("goal: [[held_by, a, gripper]]", **objects))
    arm.pick("a")
    grasp, slips, tilts = arm.tool - arm.where("a"), [], []

    def measure():
        slips.append(math.dist(arm.tool - arm.where("a"), grasp))
        tilts.append(math.degrees(math.acos(min(1, arm.world.bodies()["a"].rotation[2, 2]))))

    arm.after_each_key = measure
    for point in ((0.55, 0.25, 0.3), (0.4, -0.25, 0.1), (0.6, -0.1, 0.2)):
        arm.move(*point)
    arm.wait(3)
    measure()
    assert max(slips) < 0.003
    assert max(tilts) < 2
    assert arm.world.score().success
    assert all(math.dist(arm.where(name), arm.where("a")) < 0.05 for name in objects)


def test_the_tool_follows_its_targets(scenario_of, arm_in):
    arm = arm_in(scenario_of(a="red block"))
    errors = []
    arm.after_each_key = lambda: errors.append(math.dist(arm.tool, arm.pose[:3]))
    arm.move(0.6, 0.25, 0.15)
    arm.wait(0.2)
    assert max(errors) < 0.005
    assert math.dist(arm.tool, arm.pose[:3]) < 0.001


def test_resting_things_do_not_creep(scenario_of, arm_in):
    objects = FOUR_IN_A_BOWL | {"tray": "grey tray 0.5 -0.2", "cup": "red cup", "button": "red button"}
    scenario = scenario_of("goal: [[at, b, tray], [inside, b, a], [on, a, tray]]", **objects)
    arm = arm_in(scenario)
    arm.wait(10)
    assert all(math.dist(arm.where(thing.id), thing.position) < 0.0003 for thing in scenario.objects)
    assert arm.world.score().success


def test_a_cup_fits_over_a_block_and_lifts_off_it(scenario_of, arm_in):
    arm = arm_in(scenario_of("goal: [[covered_by, a, cup]]", a="red block", cup="blue cup"))
    block = arm.where("a")
    arm.pick("cup")
    arm.place(*block)
    assert arm.world.score().success
    arm.pick("cup")
    assert not arm.world.score().success
    assert math.dist(arm.where("a"), block) < 0.001


def test_time_adds_up_over_uneven_advances(scenario_of, arm_in):
    world = arm_in(scenario_of(a="red block")).world
    for _ in range(30):
        world.advance(1 / 30, lambda time_s: {})
    assert world.time_s == 1.0
    assert np.allclose(list(world.joints().values())[-2:], 0.04, atol=1e-4)
