"""Everyday instructions, and the plan or the refusal that each must get."""

import random

import pytest

from planner_scenes import CUED, LOADED, PLAIN, SHELLS, TWINS, decide, names, plan, rows
from robomem.language.vocabulary import lexicon

PLANS = [
    *rows(
        PLAIN,
        """
        Put the blue and the red block in the bowl, then the bowl on the tray. | blue>bowl red>bowl bowl>tray
        drop the red cube into the dish | red>bowl
        Carry the violet mug over to the gray platter | cup>tray
        stack the red brick on top of the blue one | red>blue
        stack the red and blue blocks on the green block | red>green blue>red
        put the red, green, and blue blocks in the bowl | red>bowl green>bowl blue>bowl
        put both the red and the blue block on the tray | red>tray blue>tray
        put the red block and the blue one on the bowl | red>bowl blue>bowl
        red block in the bowl and the blue block on the tray | red>bowl blue>tray
        The red block goes in the bowl, the rest go on the tray | red>bowl blue>tray green>tray
        put red in the bowl, then blue, then the bowl on the tray | red>bowl blue>bowl bowl>tray
        put the red block, then the blue block, in the bowl | red>bowl blue>bowl
        put the red block in the bowl and the blue one too | red>bowl blue>bowl
        put the red block in the bowl. Do the same with the green one | red>bowl green>bowl
        put every block in the bowl | red>bowl blue>bowl green>bowl
        put all of the blocks except the blue one in the bowl | red>bowl green>bowl
        put all blocks in the bowl except red and green | blue>bowl
        put all but the red block on the tray | blue>tray green>tray
        put two blocks in the bowl and the remaining one on the tray | red>bowl blue>bowl green>tray
        put the blocks in the bowl, but leave the green one alone | red>bowl blue>bowl
        put the blocks in the bowl and leave the green one on the table | red>bowl blue>bowl
        Don't touch the red block. Put the other blocks on the tray | blue>tray green>tray
        don't put the red block in the bowl, put it on the tray | red>tray
        put the red block in the bowl without touching the blue or green ones | red>bowl
        put the red block in the bowl, not on the tray | red>bowl
        put the red block in the bowl and leave it there | red>bowl
        put the red block in the bowl and don't move anything else | red>bowl
        put the red block in the bowl, then put it on the tray | red>bowl red>tray
        put the red and blue blocks in the bowl and move it to the tray | red>bowl blue>bowl bowl>tray
        put the bowl on the tray and put the red block in it | bowl>tray red>bowl
        put the red block on the tray and the blue block on top | red>tray blue>red
        pick up the red block and put it in the bowl | red>bowl
        grab the red and blue blocks and set them down on the tray | red>tray blue>tray
        pick the red block up | ^red
        fetch the red block, then press the button | red>table !button
        put the bowl on the tray after you put the red block in it | red>bowl bowl>tray
        before moving the bowl to the tray, put the red block in it | red>bowl bowl>tray
        after putting the red block in the bowl, push the button | red>bowl !button
        put the red block in the bowl before you press the button | red>bowl !button
        press the button, but first put the red block in the bowl | red>bowl !button
        put the red block in the bowl after the blue one | blue>bowl red>bowl
        First put red in the bowl. Next, lift blue. Finally press the button | red>bowl blue>table !button
        In the bowl, put the red block and the blue block | red>bowl blue>bowl
        fill the bowl with the red and blue blocks | red>bowl blue>bowl
        put the leftmost block on the block on the right | red>green
        put the middle block in the bowl | blue>bowl
        cover the red block with the cup | cup>red
        put the cup over the red block | cup>red
        hide the red block under the cup | cup>red
        put the red block on the cup | red>cup
        put blue, red and green in the bowl, in that order | blue>bowl red>bowl green>bowl
        put the red block on the tray twice | red>tray* red>table red>tray*
        put the red block on the tray 2 times, then press the button | red>tray* red>table red>tray* !button
        pick up the red block and put it down three times | red>table* red>table* red>table*
        put the red block on the tray and back on the table twice | red>tray* red>table red>tray* red>table
        put the red block in the bowl and take it out again, twice | red>bowl* red>table red>bowl* red>table
        pick up the red block and place it on the tray. Repeat this 2 times | red>tray* red>tray*
        put the red block in the bowl and press the button 3 times | red>bowl !button !button !button
        put the bowl on the tray. Then put red, then blue, in the bowl | bowl>tray red>bowl blue>bowl
        1. put the red block in the bowl 2. put the bowl on the tray | red>bowl bowl>tray
        put red in the bowl. Once it's in, move the whole bowl to the tray | red>bowl bowl>tray
        put red in the bowl, and when the red block is in the bowl, press the button | red>bowl !button
        put the blocks that aren't green in the bowl | red>bowl blue>bowl
        put the blocks in the bowl but don't put the green one in | red>bowl blue>bowl
        put the red block in the bowl along with the blue one | red>bowl blue>bowl
        put the red block in the bowl instead of the blue one | red>bowl
        find the red block and put it in the bowl | red>bowl
        put red in the bowl and move the bowl (with the block inside) onto the tray | red>bowl bowl>tray
        push the button twice and then stop | !button !button
        build a tower with the red and blue blocks | blue>red
        press the button and repeat that two more times | !button !button !button
        """,
    ),
    *rows(
        LOADED,
        """
        take the red block out of the bowl | red>table
        take the red block out of the bowl and put it on the tray | red>tray
        remove the block from the tray | blue>table
        take the blue block off the tray and put the green one on it | blue>table green>blue
        move the block from the tray to the bowl | blue>bowl
        put the block in the bowl on the tray | red>tray
        pick up the block in the bowl | ^red
        put the block that is on the table in the bowl | green>bowl
        put the bowl with the red block in it on the tray | bowl>tray
        move the red block in the bowl and the blue block on the tray to the table | red>table blue>table
        put the blocks that are not in the bowl on the tray | blue>tray green>tray
        empty the bowl | red>table
        move everything from the tray into the bowl | blue>bowl
        put all the blocks in the bowl except the one on the tray | red>bowl green>bowl
        put a block in the bowl | blue>bowl
        lift the red block and put it back | red>bowl*
        put the blue block on the tray twice | blue>table blue>tray* blue>table blue>tray*
        """,
    ),
    *rows(
        TWINS,
        """
        put both red blocks in the white bowl, then put the bowl on the tray | r1>white r2>white white>tray
        put a red block in the white bowl and the other red block in the other bowl | r1>white r2>dish
        put one red block on the tray and another one in the blue bowl | r1>tray r2>dish
        put the two red blocks on the tray | r1>tray r2>tray
        put one of the red blocks in the right bowl | r1>dish
        put the blue block in the bowl of the same colour | blue>dish
        put the left red block in the white bowl and the blue one in the blue one | r1>white blue>dish
        """,
    ),
    *rows(
        SHELLS,
        """
        lift the cup that hides the red block | ^c2?red
        Watch the cups move, then pick up the cup which is covering the red cube | ^c2?red
        lift the cup with the block under it | ^c2?red
        lift the cup the red block is under | ^c2?red
        After the shuffle, reveal the red block | ^c2?red
        Watch me cover the block and move the cups. Lift the cup hiding the block | ^c2?red
        uncover the red block and put it in the bowl | c2>table?red red>bowl
        keep your eye on the red block. When the cups stop, lift the cup that's covering it | ^c2?red
        find the cup containing the block and lift it | ^c2?red
        take the cup off the red block | c2>table?red
        fetch the red block | ^red
        lift the rightmost cup | ^c3
        """,
    ),
    *rows(
        CUED,
        """
        Watch the colours, then put blocks in the bowl in the same order | r1>bowl b>bowl r2>bowl g>bowl
        place the blocks in the bowl in the order shown | r1>bowl b>bowl r2>bowl g>bowl
        Remember the sequence and put the cubes in the bowl in reverse order | g>bowl r2>bowl b>bowl r1>bowl
        put the blocks, in the order you saw them, into the bowl | r1>bowl b>bowl r2>bowl g>bowl
        watch the cards and repeat the sequence by putting blocks in the bowl | r1>bowl b>bowl r2>bowl g>bowl
        put one block of each colour in the bowl in the same order | r1>bowl b>bowl r2>bowl g>bowl
        place the blocks in the order shown | r1>bowl b>bowl r2>bowl g>bowl
        """,
    ),
]

REFUSALS = [
    *rows(
        PLAIN,
        """
        | no motion
        don't put the red block in the bowl | no motion
        never press the button | no motion
        put the banana in the bowl | "banana"
        put the red bloch in the bowl | did you mean "block"
        put the big red block in the bowl | "big"
        put the red block between the bowl and the tray | "between"
        put the red block in the bowl if it is clean | "clean"
        put the red block in the middle of the tray | in the middle of
        put the red or the blue block in the bowl | "or"
        put the first block in the bowl | first
        put the orange block in the bowl | "the orange block"
        put the block in the bowl | "the block" is ambiguous
        put both blocks in the bowl | "both blocks"
        put four blocks in the bowl | "four blocks"
        put the red block | where the red block
        put the red block in the bowl and the tray | tray
        put it in the bowl | "it"
        put the red block in the cup | upside down
        put the red block on the red block | same thing
        pick up the table | cannot move the table
        put the red and blue blocks on the green block | Only one thing
        when the red block is in the bowl, press the button | cannot wait
        put the red block on the tray, then move the bowl | where the white bowl
        remember that green must stay. Put the blocks in the bowl | say each alone
        stop putting the red block in the bowl | "stop"
        put the 0 blocks in the bowl | names nothing
        press the red block | only buttons
        leave the red block alone and put the red block in the bowl | leave the red block alone
        don't pick up the red block and put it in the bowl | red block
        press the button 0 times | count
        press the button -3 times | "-3"
        press the button 2.5 times | "2.5"
        press the button 101 times | 100 steps
        put the red block on the tray 51 times | 100 steps
        press the button 99999999999999999999 times | 100 steps
        """,
    ),
    *rows(
        LOADED,
        """
        take the green block out of the bowl | "the green block from the bowl"
        put the bowl on the red block | is in it
        """,
    ),
    *rows(
        TWINS,
        """
        put the white bowl in the blue bowl | bowls do not nest
        put the blue block in the bowl | "the bowl" is ambiguous
        put the blue block in the middle bowl | ambiguous
        """,
    ),
    *rows(SHELLS, "uncover the blue block | in sight"),
    *rows(CUED, "pick up the red card | the red card"),
]


@pytest.mark.parametrize(("situation", "instruction", "expected"), PLANS, ids=names(PLANS))
def test_plans(situation, instruction, expected):
    assert plan(situation, instruction) == expected


@pytest.mark.parametrize(("situation", "instruction", "cause"), REFUSALS, ids=names(REFUSALS))
def test_refusals_name_the_cause_and_the_scene(situation, instruction, cause):
    decision = decide(situation, instruction)
    assert (decision.outcome, decision.subgoals) == ("refuse", ())
    said, _, seen = decision.note.partition(" I see ")
    assert cause in said
    assert "white bowl" in seen


def test_a_long_instruction_is_refused():
    assert "2,000" in decide(PLAIN, "press the button. " * 200).note


def test_case_punctuation_and_politeness_change_nothing():
    chance = random.Random(0)
    for situation, instruction, expected in PLANS * 4:
        text = instruction.rstrip(".")
        text = chance.choice(
            (text, text.replace(",", ""), text.replace(" ", "  "), text.replace("'", "\u2019"))
        )
        opening = chance.choice(("", "Please ", "Could you please ", "Hey robot, ", "\ufeff", '"'))
        ending = chance.choice(("", ".", "!!", "?", ", please.", ". Thanks!", " thank you\r\n", "…"))
        ending = ending.replace(
            "?", "?" if text.startswith(("put", "press")) else ""
        )  # else it is a question
        text = chance.choice((str.lower, str.upper, str.title, str.swapcase))(opening + text + ending)
        assert plan(situation, text) == expected, text


def test_no_input_crashes_it():
    chance = random.Random(0)
    vocabulary = [*(" ".join(wording) for wording in lexicon()), "²", "٣", "\0", "é", "7", "in order"]
    for _ in range(3000):
        situation, instruction, _ = chance.choice(PLANS)
        words = instruction.split()
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(words) + 1)
            extra = chance.choice((chance.sample(vocabulary, 1), chance.choice(PLANS)[1].split()[-4:], []))
            words[at : at + chance.randint(0, 2)] = extra
        decision = decide(situation, " ".join(words), remember=chance.random() < 0.8)
        assert bool(decision.subgoals) == (decision.outcome == "act")
        known = {"table", *(entity.entity_id for entity in situation.entities)}
        assert all(subgoal.entity_ids <= known for subgoal in decision.subgoals), words


@pytest.mark.parametrize(
    "part", ["the bowl with ", "the cup the block is ", "in the bowl ", "red ", "9", "after "]
)
def test_repetitive_input_is_refused(part):
    assert decide(PLAIN, ("put " + part * 2000)[:2000]).outcome == "refuse"
