"""Orders about a drawer."""

import pytest

from planner_scenes import decide, plan, scene
from robomem.records import Event
from robomem.records.entities import Drawer

_TABLE = ("d white drawer", "red red block", "bowl grey bowl")


def with_drawer(out_m=0.0, name=""):
    """The blue block is known to be in it."""
    situation = scene(*_TABLE, "blue blue block hidden", facts=("inside blue d", "on red table"))
    drawer = Drawer(out_m=out_m, handle=(0.04, 0, 0.06), handle_length_m=0.1, handle_thickness_m=0.015)
    measured = {
        "size": (0.2, 0.2, 0.1),
        "floor_m": 0.01,
        "appearance": (0, 0, 0),
        "drawer": drawer,
        "name": name,
    }
    return situation.but(
        entities=[e.but(**measured) if e.entity_id == "d" else e for e in situation.entities]
    )


@pytest.mark.parametrize("name", ["", "drawer", "cabinet"])
@pytest.mark.parametrize(
    ("steps", "orders"),
    {
        "open:d": "Open the drawer.|Please open up the white drawer|Pull the drawer open|Pull out the drawer"
        "|Slide the drawer out|Make sure the drawer is open|Open the closed drawer|Can you open the cabinet?",
        "close:d": "Shut the drawer|Close the drawer again.|Push the drawer shut|Push the drawer back in"
        "|Keep the drawer closed|I want the drawer closed|Close the open drawer",
        "open:d close:d": "Open the drawer and close it again|Open the drawer, then push it shut",
        "red>d": "Put the red block in the drawer.|Put the red block away in the drawer"
        "|Store red in the drawer",
        "red>d close:d": "Put the red block in the drawer and close it.|Hide the red block in the drawer"
        "|Put the red block in the drawer and leave it closed"
        "|Put the red block into the drawer and shut it afterwards"
        "|Close the drawer after you put the red block in the drawer"
        "|Put the red block in the drawer, and make sure it is closed",
        "open:d red>d close:d": "Open the drawer, put the red block in it and close it."
        "|Open the drawer, put the red block inside, then shut the drawer",
        "blue>table": "Take the block out of the drawer|Empty the drawer|Get the blue block from the drawer",
        "blue>table close:d": "Take the blue block out of the drawer and close it",
        "^blue": "Get the blue block|Fetch the blue block|Fetch the block from the drawer",
        "blue>bowl": "Put the blue block in the bowl|Move the block from the drawer to the bowl",
    }.items(),
)
def test_wordings(steps, orders, name):
    planned = {order: plan(with_drawer(name=name), order) for order in orders.split("|")}
    assert planned == dict.fromkeys(planned, steps)


@pytest.mark.parametrize(
    "order",
    [
        "Open the bowl",
        "Do not open the drawer",
        "Do not leave the drawer open",
        "Pick up the drawer",
        "Put the drawer in the bowl",
        "Press the drawer",
        "Open the drawer halfway",
        "If the drawer is open, put the red block in the bowl",
        "Put the green block in the drawer",
        "The drawer is open",
    ],
)
def test_what_cannot_be_done_moves_nothing(order):
    assert decide(with_drawer(), order).subgoals == ()


def test_on_a_drawer_is_on_its_cabinet():
    (subgoal,) = decide(with_drawer(), "Put the red block on top of the drawer").subgoals
    assert str(subgoal.postconditions[0]) == "on(red, d)"


@pytest.mark.parametrize(
    "order", ["Take the green block out of the drawer", "Open the drawer and get the green block"]
)
def test_a_thing_that_it_has_never_seen_is_sought_in_the_drawer_once(order):
    first = decide(with_drawer(), order)
    assert [skill.kind for subgoal in first.subgoals for skill in subgoal.skills] == ["open"]
    opened = with_drawer(0.15).but(events=(Event.new("r", "note", "", source="rules", metadata=first.memo),))
    assert plan(opened, order).startswith('refuse: I cannot find "the green block')
