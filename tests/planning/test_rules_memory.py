"""What the rules planner makes of the memory, what it does without one, and the records that it gives."""

import pytest

from planner_scenes import CUED, CUPS, PLAIN, SHELLS, decide, plan, scene
from robomem.records import Proposition, Skill, Subgoal

LIFT = "lift the cup that hides the red block"
RECALL = "put the blocks in the bowl in the order shown"
LOST = scene(*CUPS, "red red block hidden", facts=("covered_by red c2 unresolved",))
MIXED_UP = scene(
    "c1 grey cup",
    "c2 grey cup unresolved",
    "c3 grey cup",
    "red red block hidden",
    facts=("covered_by red c2",),
)


@pytest.mark.parametrize(
    ("instruction", "text", "outcome"),
    [
        ("red on the bowl", "Put the red block in the white bowl", ("inside", "red", "bowl")),
        ("red in the tray", "Put the red block on the grey tray", ("on", "red", "tray")),
        ("red on the table", "Put the red block on the table", ("on", "red", "table")),
    ],
)
def test_a_move_is_a_pick_and_a_place(instruction, text, outcome):
    decision = decide(PLAIN.but(stamp_ns=7), instruction)
    skills = (Skill.pick("red"), Skill.place("red", outcome[2], Proposition.of(*outcome)))
    assert decision.subgoals == (Subgoal(text=text, skills=skills),)
    assert (decision.rollout_id, decision.stamp_ns, decision.planner) == ("r", 7, "rules")


def test_covering_moves_the_cup_and_a_press_is_counted():
    cover, press = decide(PLAIN, "cover the red block with the cup and press the button").subgoals
    assert cover.skills[1] == Skill.place("cup", "red", Proposition.of("covered_by", "red", "cup"))
    assert press.counted


@pytest.mark.parametrize(
    ("situation", "instruction"),
    [
        (LOST, LIFT),
        (LOST, "fetch the red block"),
        (LOST.but(facts=()), LIFT),
        (MIXED_UP, LIFT),
        (MIXED_UP, "fetch the red block"),
        (MIXED_UP, "lift the middle cup"),
    ],
)
def test_it_asks_instead_of_guessing_a_cup(situation, instruction):
    decision = decide(situation, instruction)
    assert (decision.outcome, decision.subgoals) == ("ask", ())
    assert "c1 (grey cup), c2 (grey cup), c3 (grey cup)" in decision.note
    assert "robomem review state covered_by" in decision.note


def test_a_stated_cover_settles_an_unresolved_one():
    stated = scene(*CUPS, "red red block hidden", facts=("covered_by red c2 unresolved", "covered_by red c3"))
    assert plan(stated, LIFT) == "^c3?red"


@pytest.mark.parametrize("events", [0, 1])
def test_it_asks_until_a_cue_has_come_and_gone(events):
    decision = decide(CUED.but(events=CUED.events[:events]), RECALL)
    assert decision.outcome == "ask"
    assert "--watch-first" in decision.note


def test_each_cue_needs_a_block_of_its_own():
    short = scene("r red block", "bowl white bowl", "k red card gone", cues=("k", "k"))
    assert "too few red blocks" in plan(short, RECALL)


@pytest.mark.parametrize(
    ("situation", "instruction", "expected"),
    [(SHELLS, LIFT, "^c1"), (LOST, "uncover the block", "^c1"), (CUED, RECALL, "g>bowl r1>bowl b>bowl")],
)
def test_without_memory_it_guesses_and_says_so(situation, instruction, expected):
    assert plan(situation, instruction, remember=False) == expected
    assert "guessed" in decide(situation, instruction, remember=False).note


def test_without_memory_hidden_things_are_unknown():
    assert decide(SHELLS, "fetch the red block", remember=False).outcome == "refuse"
