"""Episodes played from the ground truth get the verdict that they deserve."""

import math
from dataclasses import replace

from robomem_sim.referee import Referee
from robomem_sim.scenario import load_scenario


def test_revise_succeeds_only_after_the_repair(arm_in):
    scenario = load_scenario("revise", 0)
    arm = arm_in(scenario)
    slots = {"first": -0.025, "second": 0.025}
    for name, dx in slots.items():
        arm.put(name, "bowl", dx)
    arm.put("bowl", "tray")
    assert ["never fired" in fault for fault in arm.world.score().faults] == [True]
    arm.retract()
    taken = scenario.tasks[0].disturbances[0].move
    assert arm.world.score().faults == (f"The goal inside({taken}, bowl) does not hold.",)
    assert abs(arm.where(taken)[2]) < 0.001
    arm.put(taken, "bowl", slots[taken])
    arm.retract()
    score = arm.world.score()
    assert (score.success, score.disturbances_fired, len(score.disturbance_times_s)) == (True, 1, 1)


def test_a_disturbance_takes_a_bowl_with_its_stack_and_waits_for_an_empty_hand(scenario_of, arm_in):
    text = """
disturbances:
  - {when: [on, b, a], move: bowl, to: tray}
  - {when: [at, bowl, tray], move: c, to: bowl}
goal: [[on, b, a], [inside, b, bowl], [at, b, tray], [inside, c, bowl]]
"""
    objects = {"a": "red block 0.53 0", "b": "blue block", "c": "green block", "tray": "grey tray"}
    arm = arm_in(scenario_of(text, bowl="white bowl 0.5 0", **objects))
    arm.pick("b")
    arm.place(*arm.where("a")[:2], 0.005 + 0.032)
    spot = arm.where("c")
    arm.pick("c")
    arm.retract()
    assert arm.world.score().disturbances_fired == 0
    arm.place(*spot)
    arm.retract()
    arm.wait(1)
    score = arm.world.score()
    assert score.faults == ()
    assert score.disturbance_times_s[0] == score.disturbance_times_s[1]


def test_count_wants_the_exact_number(arm_in):
    scenarios = (load_scenario("count", seed) for seed in range(20))
    twice = next(scenario for scenario in scenarios if "2 times" in scenario.instruction)
    arm = arm_in(twice)
    home = arm.where("block")
    arm.put("block", "tray")
    assert arm.world.score().faults == ("Step 2 of the history, on(block, tray), never happened.",)
    arm.pick("block")
    arm.place(*home)
    arm.put("block", "tray")
    arm.press("button")
    assert arm.world.score().success
    arm.press("button")
    assert arm.world.score().faults == ("pressed(button) happened after the history was complete.",)


def test_a_light_touch_does_not_press_the_button(scenario_of, arm_in):
    arm = arm_in(scenario_of("goal: [[pressed, a]]", a="red button"))
    arm.press("a", depth=0.002)
    assert not arm.world.score().success
    arm.press("a", depth=0.006)
    assert arm.world.score().success
    assert abs(arm.where("a")[2]) < 0.0005


def test_recall_order_succeeds_with_any_blocks_of_the_cued_colours(arm_in):
    scenario = load_scenario("recall-order", 1)
    arm = arm_in(scenario)
    arm.world.start_show()
    arm.wait(scenario.show.duration_s + 0.1)
    blocks = [thing for thing in reversed(scenario.objects) if thing.shape == "block"]
    for card, dx in zip(scenario.show.cards, (-0.043, 0, 0.043), strict=True):
        block = next(thing for thing in blocks if thing.color == card.color)
        blocks.remove(block)
        arm.put(block.id, "bowl", dx)
    assert arm.world.score().success


def test_a_bounce_is_no_second_arrival(scenario_of, arm_in):
    scenario = scenario_of("history: [[inside, a, bowl]]", a="red block 0.4 0.2", bowl="red bowl 0.5 0")
    bodies = arm_in(scenario).world.bodies()
    referee = Referee(scenario, bodies)
    for z in (0.021, 0.07, 0.021):
        referee.observe(bodies | {"a": replace(bodies["a"], middle=(0.5, 0.0, z))}, showing=False)
    assert referee.score(show_over=True).success


def test_lifting_the_wrong_cup_first_cannot_be_made_good(scenario_of, arm_in):
    arm = arm_in(scenario_of("history: [[held_by, a, robot]]", a="red cup 0.4 0", b="red cup 0.4 0.12"))
    arm.pick("b")
    arm.place(0.4, 0.12)
    arm.pick("a")
    assert arm.world.score().faults == ("Step 1 of the history was held_by(b, arm), not held_by(a, arm).",)


def test_the_block_travels_with_its_cup(arm_in):
    scenario = load_scenario("shell-game", 2)
    arm = arm_in(scenario)
    arm.wait(1)
    assert not arm.world.score().show_over
    arm.world.start_show()
    arm.wait(scenario.show.duration_s + 0.1)
    assert math.dist(arm.where("block"), arm.where("cup1")) < 0.001
    arm.pick("cup1")
    assert arm.world.score().success
