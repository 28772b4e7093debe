"""References to what a demonstration showed: picks, highlights, visits and presses."""

import pytest

from planner_scenes import decide, plan, scene
from robomem.records import SECOND_NS, Delta, Event, Proposition

TARGETS = ("a purple target", "b purple target", "c purple target")


def after(story, *things):
    events = [
        Event.new(
            "r", "arm_moved", "", predicate_deltas=(Delta(fact=Proposition.of(*said.split()), after="true"),)
        )
        for said in story.split(", ")
    ]
    return scene(*things, "r1 red block", "r2 red block", "key grey button").but(events=events)


TOUR = after("held_by r2 arm, on r2 c, on r2 a, pressed key, on r2 b, on r2 c, on r2 table", *TARGETS)
LIT = after("highlighted r1, highlighted blue", "blue blue block", "bin brown bin")


@pytest.mark.parametrize(
    ("place", "expected"),
    [
        ("the first target it was previously placed on", "c"),
        ("the third target where it was placed", "b"),
        ("the last target it was on before", "c"),
        ("the target right before the button was pressed", "a"),
        ("the target where it was first placed after the button was pressed", "b"),
    ],
)
def test_a_place_by_the_things_visits(place, expected):
    assert plan(TOUR, f"put the cube that was picked up on {place}") == f"r2>{expected}"


@pytest.mark.parametrize(
    ("instruction", "cause"),
    [
        ("put the right block on the fifth target it was placed on", "put there 4 times"),
        ("put the left block on the first target it was placed on", "put there 0 times"),
        ("put the right block on the target it was placed on", "ambiguous"),
        ("put the right block on the second target", "in which order"),
        ("pick up the first target it was placed on", "only as a place"),
    ],
)
def test_a_visit_that_was_not_seen_is_refused(instruction, cause):
    assert plan(TOUR, instruction).startswith("refuse")
    assert cause in plan(TOUR, instruction)


def test_the_same_block_is_lifted_as_often_as_asked():
    instruction = "repeatedly pick up and put down the same block that was previously picked up for two times"
    assert plan(TOUR, instruction) == "r2>table* r2>table*"


def test_all_that_was_highlighted_goes_into_the_bin():
    assert plan(LIT, "put the highlighted cubes into the bin") == "blue>bin r1>bin"
    assert plan(LIT, "put the highlighted cubes into the bin", remember=False).startswith("refuse")


@pytest.mark.parametrize(("waited_s", "outcome"), [(4, "inspect"), (6, "refuse")])
def test_a_missing_thing_is_waited_for_with_patience(waited_s, outcome):
    asked = Event.new("r", "note", "", source="rules")
    drawn_back = Event.new("r", "skill_started", "", source="supervisor", action_type="retract")
    situation = LIT.but(events=[asked, drawn_back], stamp_ns=asked.timestamp_ns + waited_s * SECOND_NS)
    assert decide(situation, "lift the green block", patience_s=5).outcome == outcome
