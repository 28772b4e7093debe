""" "All" and "empty" are checked again on the final scene."""

import pytest

from planner_scenes import decide, plan, scene
from robomem.records import GOALS_SET, Event
from robomem.records.decisions import SURVEY
from robomem.supervision.obligations import goals_of

THINGS = ("r1 red block", "green green block", "bowl white bowl", "tray grey tray")


def in_the_end(instruction, facts_before, facts_after, newcomers=()):
    decision = decide(scene(*THINGS, facts=facts_before), instruction)
    events = (
        Event.new("r", "note", decision.note, metadata=decision.memo),
        Event.new("r", GOALS_SET, "", goals=goals_of(decision.subgoals)),
    )
    return plan(scene(*THINGS, *newcomers, facts=facts_after).but(events=events), instruction)


@pytest.mark.parametrize(
    ("instruction", "after", "newcomer", "expected"),
    [
        ("empty the bowl", "", "", "done"),
        ("empty the bowl", "inside green bowl", "", "green>table"),
        ("empty the bowl", "inside new bowl", "new blue block", "new>table"),
        ("empty the bowl", "on new tray", "new blue block", "done"),
        ("empty the bowl onto the tray", "inside green bowl", "", "green>tray"),
        ("empty the bowl, then put the green block in it", "inside green bowl", "", "done"),
        ("empty the bowl, but don't touch the green block", "inside green bowl", "", "ask"),
        ("take the red blocks out of the bowl", "inside green bowl", "", "done"),
        ("put all the red blocks on the tray", "on new table", "new red block", "new>tray"),
        ("put all the red blocks on the tray", "on new tray", "new red block", "done"),
        ("put all the red blocks on the tray", "on new table", "new blue block", "done"),
        ("put all the red blocks on the tray", "on new table", "new red object", "ask"),
        ("put all the red blocks on the tray", "on new table", "new blue object", "done"),
        ("put the blocks on the tray, except the green ones", "on new table", "new green block", "ask"),
        ("put the blocks on the tray, except the green ones", "on new table", "new blue block", "new>tray"),
        ("put the blocks on the tray, then clear the tray", "on new table", "new blue block", "done"),
        ("stack all the blocks", "on new table", "new blue block", "ask"),
    ],
)
def test_what_is_left_to_do(instruction, after, newcomer, expected):
    left = in_the_end(instruction, ["inside r1 bowl"], filter(None, [after]), filter(None, [newcomer]))
    assert left.partition(":")[0] == expected


@pytest.mark.parametrize(
    ("instruction", "surveys"),
    [("put every block on the tray", True), ("empty the bowl", False), ("put two blocks on the tray", False)],
)
def test_only_a_goal_over_the_whole_workspace_asks_for_a_survey(instruction, surveys):
    decision = decide(scene(*THINGS, facts=["inside r1 bowl"]), instruction)
    assert (decision.outcome, SURVEY in decision.memo) == ("act", surveys)
