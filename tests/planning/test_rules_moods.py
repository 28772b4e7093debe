"""Only an order starts a motion, and no word that changes its meaning is dropped."""

import pytest

from planner_scenes import LOADED, PLAIN, SHELLS, decide, names, plan, rows

NO_MOTION = [
    *rows(
        PLAIN,
        """
        what is in the bowl? | question
        What's on the tray | question
        anything in the bowl? | question
        anything in the bowl | question
        any red block in the bowl | question
        hey robot, what is on the tray | question
        red block in the bowl? | question
        the red block goes in the bowl?! | question
        everything on the tray? thanks | question
        put the red block on the tray. blue block in the bowl? | question
        red block still in the bowl | what is so
        the blue block, already on the tray | what is so
        the red block belongs in the bowl? | question
        moved the red block to the tray | what is so
        ok, putting the red block in the bowl | what is so
        pressed the button | what is so
        wait until the green block is in the bowl, then put the red block on the tray | cannot wait
        wait till both red and blue are in the bowl and press the button | cannot wait
        wait for my signal, then press the button | cannot wait
        wait until I say so. Press the button | cannot wait
        wait for the green block to be in the bowl, then press the button | cannot wait
        when the cups are on the tray, press the button | cannot wait
        watch the bowl until it is full, then press the button | cannot wait
        put the red block in the bowl later | for later
        later, press the button | for later
        press the button repeatedly | how many times
        put the red block in the bowl, stop! | to stop
        press the button while holding the red block | "holding
        press the button while lifting the cup | at once
        put the blocks in a row on the tray | "row"
        put the red block back | where the red block was
        """,
    ),
    *rows(
        LOADED,
        """
        leave only the blue block in the bowl | the other things
        only the blue block should be in the bowl | the other things
        I want only the green block on the tray | the other things
        clear the table | say where it is to go
        remove the green block | say where it is to go
        take the green block off the table | say where it is to go
        put the red block back | where the red block was
        """,
    ),
]
ORDERS = [
    *rows(
        PLAIN,
        """
        can you put the red block in the bowl? | red>bowl
        would you mind putting the red block in the bowl? | red>bowl
        red block in the bowl, please | red>bowl
        put only the red block in the bowl | red>bowl
        press the button twice in a row | !button !button
        repeatedly press the button 2 times | !button !button
        put red in the bowl while leaving blue alone | red>bowl
        put red in the bowl and later blue on the tray | red>bowl blue>tray
        """,
    ),
    *rows(
        LOADED,
        """
        wait until the red block is in the bowl, then put the green block on the tray | green>tray
        put whatever is in the bowl on the tray | red>tray
        take the green block off the table and put it in the bowl | green>bowl
        """,
    ),
    *rows(SHELLS, "Wait until the cups stop moving, then lift the cup that hides the red block | ^c2?red"),
]


@pytest.mark.parametrize(("situation", "instruction", "cause"), NO_MOTION, ids=names(NO_MOTION))
def test_it_starts_no_motion_and_says_why(situation, instruction, cause):
    decision = decide(situation, instruction)
    assert (decision.outcome, decision.subgoals) == ("refuse", ())
    assert cause in decision.note


@pytest.mark.parametrize(("situation", "instruction", "expected"), ORDERS, ids=names(ORDERS))
def test_an_order_that_looks_like_one_of_those_is_followed(situation, instruction, expected):
    assert plan(situation, instruction) == expected


def test_back_on_the_table_is_the_spot_that_it_had():
    red = next(entity for entity in PLAIN.entities if entity.entity_id == "red")
    decision = decide(PLAIN, "put the red block in the bowl, then put it back where it was")
    assert decision.subgoals[-1].skills[-1].target.pose.position == red.position
