"""The spatial relations, and scenarios of several tasks, judged from poses that the tests set."""

import math
from dataclasses import replace

import pytest

from robomem_sim.referee import Referee
from robomem_sim.relations import RigidBody
from robomem_sim.scenario import load_scenario

RETRACTED = (0.3, 0.0, 0.5)
OBJECTS = {"a": "red block 0.4 0.2", "b": "blue block 0.5 0", "bowl": "white bowl 0.5 -0.25"}


class Table:
    """A world without physics: things stay where they are put."""

    def __init__(self, scenario):
        self.bodies = {t.id: RigidBody(t, t.middle, t.rotation, (0, 0, 0), False) for t in scenario.objects}
        self.referee, self.time_s = Referee(scenario, self.bodies), 0.0

    @property
    def score(self):
        return self.referee.score(show_over=True)

    def put(self, name, x, y, z=0.0, **state):
        body = self.bodies[name]
        self.bodies = self.bodies | {name: replace(body, middle=body.thing.at(x, y, z).middle, **state)}
        self.referee.observe(self.bodies, showing=False)

    def wait(self, seconds):
        for _ in range(round(seconds * 10)):
            self.time_s += 0.1
            if teleport := self.referee.disturb(self.time_s, RETRACTED):
                for name in teleport.ids:
                    x, y, z = teleport.moved([*self.bodies[name].middle, 1, 0, 0, 0])[:3]
                    self.put(name, x, y, z - self.bodies[name].thing.size.height / 2)

    def next_task(self):
        self.referee.next_task(self.time_s)


@pytest.fixture
def table(scenario_of):
    return lambda text: Table(scenario_of(text, **OBJECTS))


@pytest.mark.parametrize(
    ("goal", "place", "holds"),
    [
        ("at_start, a", (0.42, 0.22), True),
        ("at_start, a", (0.4, 0.231), False),
        ("at_start, a", (0.4, 0.2, 0.02), False),  # in the air
        ("at_start, a, b", (0.5, 0.02), True),
        ("at_start, a, b", (0.4, 0.2), False),
        ("at_start, a, b", (0.5, 0.0, 0.032), False),  # on top of it
        ("next_to, a, b", (0.5, 0.091), True),
        ("next_to, b, a", (0.409, 0.0), True),
        ("next_to, a, b", (0.5, 0.093), False),
        ("next_to, a, b", (0.5, 0.0, 0.032), False),
        ("next_to, a, bowl", (0.5, -0.1), True),
        ("next_to, a, bowl", (0.5, -0.25, 0.005), False),  # in it
        ("next_to, bowl, a", (0.5, -0.25, 0.005), False),
        ("next_to, {shape: block}, bowl", (0.4, 0.2), False),
        ("next_to, {shape: block}, bowl", (0.5, -0.1), True),
        ("left_of, a, b", (0.5, 0.05), True),
        ("left_of, a, b", (0.5, -0.05), False),
        ("left_of, a, b", (0.4, 0.01), False),  # behind it
        ("left_of, a, bowl", (0.5, -0.21, 0.005), False),
        ("left_of, bowl, a", (0.5, -0.29, 0.005), False),
        ("right_of, a, b", (0.5, -0.05), True),
        ("right_of, a, b", (0.5, 0.05), False),
    ],
)
def test_a_spatial_relation(table, goal, place, holds):
    world = table(f"goal: [[{goal}]]")
    world.put("a", *place)
    assert world.score.success == holds


@pytest.mark.parametrize("held", ["a", "b"])
def test_what_is_still_in_the_gripper_is_next_to_nothing(table, held):
    world = table("goal: [[next_to, a, b]]")
    world.put(held, *{"a": (0.5, 0.06), "b": (0.4, 0.14)}[held], pinched=True)
    assert world.score.faults == ("The goal next_to(a, b) does not hold.",)


def test_each_task_has_its_own_goal_history_and_disturbances(table):
    world = table("""
tasks:
  - {instruction: In., history: [[inside, a, bowl]]}
  - {instruction: A rule.}
  - {instruction: Back., goal: [[at_start, a]]}
  - {instruction: Again., history: [[inside, a, bowl]], disturbances: [{when: [inside, a, bowl], tip: b}]}
""")
    world.put("a", 0.5, -0.25, 0.005)
    world.wait(1)
    assert (world.score.success, world.score.disturbances_fired) == (True, 0)
    world.next_task()
    assert world.score.success
    world.next_task()
    assert world.score.faults == ("The goal at_start(a) does not hold.",)
    world.put("a", 0.4, 0.2)
    assert world.score.success
    world.next_task()
    world.wait(1)
    assert [fault.split()[-1] for fault in world.score.faults] == ["happened.", "fired."]
    world.put("a", 0.5, -0.25, 0.005)
    world.wait(1)
    assert (world.score.success, world.score.disturbances_fired) == (True, 1)


def test_changes_come_one_by_one_before_the_task_and_are_no_part_of_it(table):
    world = table("""
tasks:
  - {instruction: Wait.}
  - instruction: In.
    changes: [{move: a, to: bowl}, {move: a, to: table}]
    history: [[inside, a, bowl]]
""")
    world.wait(5)
    assert world.bodies["a"].middle[:2] == (0.4, 0.2)
    world.next_task()
    world.wait(1)
    assert world.bodies["a"].middle[:2] == pytest.approx((0.5, -0.25))
    world.wait(2)
    assert (world.bodies["a"].bottom, world.score.ready) == (pytest.approx(0), False)
    world.wait(2)
    assert (world.score.ready, world.score.disturbances_fired) == (True, 0)
    assert world.score.faults == ("Step 1 of the history, inside(a, bowl), never happened.",)


@pytest.mark.parametrize("seed", range(8))
def test_the_bowl_of_a_day_can_be_moved_on_its_crowded_table(seed):
    world = Table(load_scenario("day", 2000 + seed))
    world.next_task()
    world.wait(0.1)
    bowl = world.bodies.pop("bowl")
    assert math.dist(bowl.middle, bowl.thing.middle) >= 0.05
    assert all(bowl.footprint.gap_to(other.footprint) >= 0.03 for other in world.bodies.values())


@pytest.mark.parametrize(("place", "pinched"), [((0.5, 0.0, 0.032), False), ((0.4, 0.2, 0.3), True)])
def test_a_change_that_cannot_be_made_ends_the_episode(table, place, pinched):
    change = "{move: a, to: table}" if pinched else "{move: bowl, to: b}"
    world = table(f"tasks: [{{instruction: Wait.}}, {{instruction: Go., changes: [{change}]}}]")
    world.put("a", *place, pinched=pinched)
    world.next_task()
    world.wait(1)
    assert (world.score.ready, world.score.success, world.score.ending) == (True, False, "blocked")
