"""Household things: by their names, by their forms, and what their measures let them do."""

import random

import pytest

from planner_scenes import decide, measured, names, plan, rows
from robomem.language.vocabulary import lexicon
from robomem.records import Proposition

KITCHEN = measured(
    """
    cereal   | cereal box  | red object            | 19 6 28
    sugar    | sugar box   | yellow block          | 9 4 17
    soup     | can of soup | red cup round         | 7 7 10
    tuna     | tuna can    | blue button round     | 8.5 8.5 3.3
    annas    | Anna's mug  | pink container round  | 11 9 8
    mug      | mug         | white cup round       | 11 9 8
    berry    | strawberry  | red object hidden     | 4.5 4 4
    object_3 | WD-40       | blue object round     | 5 5 19
    sponge   | sponge      | green card            | 10 6.5 2
    block    |             | green block           | 3 3 3
    bowl     |             | white bowl            | 16 16 5
    basket   | basket      | brown container       | 30 22 9
    tray     |             | grey tray             | 20 20 1.6
    """,
    facts=("covered_by berry mug", "inside tuna bowl", "on sponge tray", "on block sponge"),
)
# Each name here is also a word of the grammar, or begins with one.
CLASHES = measured(
    """
    can    | can           | grey object round   | 7 7 10
    orange | orange        | orange object round | 7 7 7
    plate  | plate         | white tray round    | 22 22 2
    marker | marker        | black object        | 12 2 2
    stick  | glue stick    | yellow object       | 9 2 2
    set    | set           | brown object        | 9 9 4
    top    | top           | red object round    | 5 5 5
    tape   | blue tape     | - object round      | 9 9 3
    kit    | first aid kit | red object          | 14 9 5
    shoe   | left shoe     | black object        | 20 8 8
    holder | cup holder    | black object        | 9 9 5
    robot  | robot         | grey object         | 6 4 9
    oblock |               | orange block        | 3 3 3
    bblock |               | blue block          | 3 3 3
    target |               | purple target       | 10 10 0.2
    bowl   |               | white bowl          | 16 16 5
    """
)
UNNAMED = measured(
    """
    bottle |  | yellow object       | 9 6 19
    banana |  | yellow object       | 19 4 3.6
    carton |  | red object          | 16 6 21
    pen    |  | red object          | 13 1.8 1.8
    apple  |  | red object round    | 7.5 7.5 7
    ball   |  | white object round  | 4.2 4.2 4.2
    book   |  | green object        | 12 9 2
    pot    |  | - container round   | 20 20 9
    lid    |  | blue button round   | 6 6 4
    eraser |  | blue object         | 7 5 4
    """
)
FRUIT = measured(
    """
    a1    | apple       | red object round      | 7.5 7.5 7
    a2    | apple       | green object round    | 7.3 7.3 7
    juice | pear juice  | yellow object         | 6 4 12
    pear  | pear        | green object gone     | 7 7 10
    dish  | dish        | white bowl            | 16 16 5
    small | small bowl  | blue bowl             | 10 10 4
    """,
    facts=("inside a2 small",),
)

PLANS = [
    *rows(
        KITCHEN,
        """
        put the Cereal Box in the basket | cereal>basket
        put the cereal in the basket | cereal>basket
        put the box of cereal in the basket | cereal>basket
        put the soup can and the tuna on the tray | soup>tray tuna>tray
        put the cans in the basket | soup>basket tuna>basket
        put the cans of soup in the basket | soup>basket
        put both boxes in the basket | cereal>basket sugar>basket
        put the red and blue cans in the basket | soup>basket tuna>basket
        put the yellow box on the right can | sugar>tuna
        put wd40 in the basket | object_3>basket
        put object_3 in the brown one | object_3>basket
        pick up the mug | ^mug
        pick up my mug | ^mug
        pick up Anna\u2019s mug | ^annas
        pick up the pink mug | ^annas
        put the mugs on the tray | annas>tray mug>tray
        put the block in Anna's mug | block>annas
        pick up the yellow block | ^sugar
        pick up the sponge | ^sponge
        put the sponge and the block on the cereal box | sponge>cereal block>cereal
        put the biggest box in the biggest container | cereal>basket
        put the smaller of the two cans on the tray | tuna>tray
        put the big and small boxes in the basket | cereal>basket sugar>basket
        put everything taller than the sugar box in the basket | cereal>basket object_3>basket
        lift the mug that hides the strawberry | ^mug?berry
        lift what hides the strawberry | ^mug?berry
        lift the container hiding the strawberry | ^mug?berry
        take the mug off the strawberry | mug>table?berry
        uncover the strawberry and put it in the bowl | mug>table?berry berry>bowl
        watch the strawberry, then lift whatever is covering it | ^mug?berry
        put the bowl with the tuna in it on the tray | bowl>tray
        put the sponge in the basket and the soup on it | sponge>basket soup>sponge
        move everything from the bowl to the basket | tuna>basket
        pick up the thing under the mug | ^berry
        take the strawberry from under the mug and put it in the bowl | berry>bowl
        hide the block under the mug | mug>block
        take the tuna back out of the bowl | tuna>table
        put the soup in the bowl, then take it back out | soup>bowl soup>table
        put the soup in the bowl, then pick up the tray and put it on the table | soup>bowl tray>table
        empty the tray | sponge>table block>table
        """,
    ),
    *rows(
        CLASHES,
        """
        can you put the can in the bowl | can>bowl
        put the orange on the plate | orange>plate
        put the orange block on the orange | oblock>orange
        put the marker on the target | marker>target
        put the plate on the table | plate>table
        stick the stick in the bowl | stick>bowl
        put stick and marker in bowl | stick>bowl marker>bowl
        set the set down on the top of the plate | set>plate
        put the top on top of the set | top>set
        put the blue block on the top | bblock>top
        put the blue tape on the left shoe | tape>shoe
        first put the first aid kit on the plate | kit>plate
        robot, put the robot in the bowl | robot>bowl
        put the can and robot in the bowl | can>bowl robot>bowl
        """,
    ),
    *rows(
        UNNAMED,
        """
        put the tall yellow one in the container | bottle>pot
        pick up the tall, yellow one | ^bottle
        put the white one on the button | ball>lid
        pick up the button | ^lid
        pick up the small round thing | ^ball
        pick up the biggest box | ^carton
        put the white one on the flat one | ball>book
        pick up the long red object | ^pen
        pick up the longest yellow thing | ^banana
        pick up the taller yellow one | ^bottle
        put the biggest thing in the container | carton>pot
        put the two tallest things in the container | bottle>pot carton>pot
        put the long things in the container | banana>pot pen>pot
        """,
    ),
    *rows(
        FRUIT,
        """
        put the apples in the bowl with the green apple in it | a1>small a2>small
        put the small bowl in the dish | small>dish
        put everything except the juice in the dish | a1>dish small>dish
        put the red apple in the dish and the green one on the table | a1>dish a2>table
        """,
    ),
]

REFUSALS = [
    *rows(
        KITCHEN,
        """
        pick up the box | ambiguous among a cereal box and a sugar box
        pick up the red one | ambiguous
        pick up the banana | nothing called "banana". If it is on the table, name it with `robomem name`
        pick up the cereal bowl | nothing called "cereal bowl"
        pick up the rice box | nothing called "rice box"
        pick up the strawberry jam | nothing called "strawberry jam"
        pick up the green watch | nothing called "watch"
        pick up the green robot | nothing called "robot"
        pick up the canes | "canes"
        pick up the cerael | did you mean "cereal"
        pick up object_4 | nothing called "object_4"
        pick up my can | "my
        press the button | name it with `robomem name`
        put the cereal box in Anna's mug | does not fit (19 × 6 × 28 cm against 11 × 9 × 8 cm)
        put the block in the mug | upside down
        put the block in the cereal box | no opening
        put the basket in the bowl | do not nest
        put the cans on the sponge | Only one thing
        cover the soup with the mug | too small
        cover the block with the bowl | opens upwards
        put the sponge in the basket and the green block on the tray, but leave the flat things | alone
        """,
    ),
    *rows(
        CLASHES,
        """
        pick up the target | too flat to grip
        pick up the cup | cannot find "the cup"
        put the orange and blue blocks in the bowl | ambiguous among an orange and an orange block
        put all the blocks except the orange in the bowl | ambiguous
        put orange in the bowl | ambiguous
        """,
    ),
    *rows(
        UNNAMED,
        """
        pick up the tall one | ambiguous
        pick up the blue one | Which do you mean?
        pick up the blue thing | (lid, eraser)
        pick up the tall green one | nothing "tall"
        pick up the big white one | nothing "big"
        pick up the heavy one | "heavy"
        """,
    ),
    *rows(
        FRUIT,
        """
        pick up the apple | (a1, a2)
        pick up the bigger apple | not clear-cut
        pick up the apple that is bigger than the green apple | too close in size
        pick up the pear | cannot find "the pear"
        put the dish in the small bowl | do not nest
        """,
    ),
]


@pytest.mark.parametrize(("situation", "instruction", "expected"), PLANS, ids=names(PLANS))
def test_plans(situation, instruction, expected):
    assert plan(situation, instruction) == expected


@pytest.mark.parametrize(("situation", "instruction", "cause"), REFUSALS, ids=names(REFUSALS))
def test_refusals_name_the_cause(situation, instruction, cause):
    decision = decide(situation, instruction)
    assert (decision.outcome, decision.subgoals) == ("refuse", ())
    assert cause in decision.note.partition(" I see ")[0]


@pytest.mark.parametrize(
    ("instruction", "outcome"),
    [
        ("cover the block with the sugar box", "covered_by block sugar"),
        ("put the mug on the block", "covered_by block mug"),
        ("put the soup on the block", "on soup block"),  # it only looks like a cup
        ("put the mug on the cereal box", "on mug cereal"),
        ("put the block on the tuna", "on block tuna"),
        ("put the block on Anna's mug", "inside block annas"),
    ],
)
def test_the_measures_decide_the_relation(instruction, outcome):
    (subgoal,) = decide(KITCHEN, instruction).subgoals
    assert subgoal.postconditions == (Proposition.of(*outcome.split()),)


@pytest.mark.parametrize(("instruction", "outcome"), [("lift the pear", "inspect"), ("lift it if", "refuse")])
def test_an_unknown_noun_may_yet_be_named(instruction, outcome):
    assert decide(KITCHEN, instruction, patience_s=5).outcome == outcome


def test_it_asks_among_the_things_that_could_be_the_cover():
    decision = decide(KITCHEN.but(facts=()), "uncover the strawberry")
    assert decision.outcome == "ask"
    assert "mug (mug)" in decision.note
    assert "sponge" not in decision.note


def test_any_name_finds_its_thing_or_is_refused():
    chance = random.Random(0)
    grammar = sorted({word for wording in lexicon() for word in wording})
    household = ["apple", "Tea", "jar", "Bob's", "WD-40", "7up", "crème", "кружка", "No.", "(old)", "of", "5"]
    commands = {
        "pick up the {}": "^a",
        "put the {} in bowl_1": "a>bowl_1",
        "put cube_1 on the {}": "cube_1>a",
    }
    found = 0
    for _ in range(1500):
        name, other = (
            " ".join(chance.choice(chance.choice((grammar, household))) for _ in range(chance.randint(1, 3)))
            for _ in range(2)
        )
        situation = measured(
            f"""
            cube_1 |         | red block    | 3 3 3
            b      | {other} | blue object  | 9 7 9
            a      | {name}  | green object | 6 5 4
            bowl_1 |         | white bowl   | 16 16 5
            """
        )
        command, expected = chance.choice(list(commands.items()))
        result = plan(situation, chance.choice((str.upper, str))(command.format(name)))
        assert result == expected or result.startswith("refuse"), (name, other, command)
        found += result == expected
    assert found >= 0.9 * 1500, "refusing is no way out: nine names in ten must work"


@pytest.mark.parametrize(
    ("rival", "expected"), [("blue block | 4 4 4", "^half"), ("green block | 4 4 4", "^rival")]
)
def test_a_small_thing_of_unknown_form_is_the_block_if_nothing_else_is(rival, expected):
    situation = measured(f"half | | green object | 4.2 3.2 4.3\nrival | | {rival}")
    assert plan(situation, "pick up the green cube") == expected
