"""Everyday wordings that look back to earlier tasks, name a place by its neighbour, or state a rule."""

import math

import pytest

from paper_table import PaperTable
from robomem.planning.rules.standing import rule_changes
from robomem.records.past import Past

# A line with no bar lists earlier tasks. The lines below it are each tried after those tasks.
_CASES = """
    -
    pls put teh gren cube in the bwol | green>bowl
    um, can you put the, uh, red block on the tray | red>tray
    get the red block in the bowl | red>bowl
    use the cup to hide red | cup>red
    hide the blue block | cup>blue
    put the block nearest the tray in the bowl | yellow>bowl
    have red and blue trade places | blue>table@ red>table@ blue>table@
    put red in the bowl, then put it back | red>bowl red>table@
    check if the bowl's empty, and if so put red in it | red>bowl
    assuming the tray is free, green goes on it | green>tray
    unless the tray is empty, put red in the bowl | done
    clear the tray | done
    red and blue go in the bowl | red>bowl blue>bowl
    the red block goes in the bowl, remember that | done
    going forward, yellow goes on the tray | done
    put everything but red on the tray | ask
    tidy up | ask
    put the red block, sorry, the blue block in the bowl | refuse
    put the red, uh, blue block in the bowl | refuse
    put the clock in the bowl | refuse
    move the red block to the left | refuse
    move the red block aside | refuse
    put red next to the bowl on the left | refuse
    put red to the left of green, and blue to its right | refuse
    put anything in the bowl | refuse
    pick up the red and blue blocks | refuse
    put it back | refuse
    do that again | refuse
    bring the red block to the tray | red>tray
    Bit of a mess here. Last thing: put red ontop of blue, because it's in my way | red>blue
    let's play a game, make the blue block disappear under the cup | cup>blue
    would you mind covering the red block with the cup? | cup>red
    why don't you put red in the bowl? | red>bowl
    the red block is in the way, so move it to the tray | red>tray
    when there's nothing on the tray, put the green block on it | green>tray
    Is the tray empty? If so, put red on it | red>tray
    stack the blocks red, green, blue | green>red blue>green
    put red and green in a pile on the tray | red>tray green>red
    the tray should have green and red on it | green>tray red>tray
    from now on green goes in the bowl, so go ahead and put it there | green>bowl
    put red on the tray, just kidding | refuse
    put red on the tray, tomorrow morning | refuse
    put red on the tray because I want it in the bowl | refuse
    put red in the bowl since yellow goes on the tray | refuse
    put red in the bowl because green is not there | refuse
    put red in the bowl because I need it put green on the tray | refuse
    put red in the bowl, wrong one, blue on the tray | refuse
    put the red block, what a mess, the blue block in the bowl | refuse
    polish the red block, then put it in the bowl | refuse
    stack red and green so I can see red on top | refuse
    never mind putting red on the tray | refuse
    do you mind not putting red on the tray | refuse
    red is on the tray, put green in the bowl | refuse
    green belongs in the bowl, so put blue on it | refuse
    that's where red belongs | refuse

    put the red block in the bowl
    get it out of there | red>table
    now do the green one | green>bowl
    same thing but with blue | blue>bowl
    add the blue block to it | blue>bowl
    no, on the tray | red>tray
    oops, wrong one, put it back | red>table@
    put the block in the bowl back | red>table@
    reverse the last action | red>table@
    move the contents of the bowl to the tray | red>tray
    put whatever is in the bowl on the tray | red>tray
    put the blocks you haven't touched on the tray | yellow>tray green>tray blue>tray
    if the bowl is empty put green in it, otherwise put it on the tray | green>tray
    take everything out | red>table
    put the blue one in instead | refuse
    put blue on the tray, then undo that | refuse
    undo twice | refuse
    drop it | refuse
    dump the bowl on the tray | refuse
    there's a block in the bowl, take it out | red>table
    take the block out | red>table
    I want the bowl emptied | red>table
    I need the bowl, so emtpy it | red>table
    put green in with the red one | green>bowl
    if red's in the bowl, add blue | blue>bowl
    if there are any blocks in the bowl, move them to the tray | red>tray
    that's not what I wanted, undo it | red>table@
    green belongs on the tray. Put it there. | green>tray
    last one, on the tray | refuse
    sorry, I meant put blue in the bowl | refuse

    put red on the tray; put green in the bowl
    switch those two around | red>bowl green>tray@
    move them both to the table | red>table green>table

    put green on red; undo that
    I changed my mind, do it again | green>red
    again | refuse

    green belongs on the tray
    put it there | green>tray
    take blue and put it in the bowl | blue>bowl

    hide yellow
    lift the cup off so I can see yellow again | cup>table*
    take the cover off | cup>table*?yellow

    put yellow on the tray; remember, that's where it belongs; put it in the bowl
    tidy up | yellow>tray
    forget the rule about yellow and just put it on the table | yellow>table

    put blue in the bowl and remember that it belongs there; take it out
    tidy up | blue>bowl

    put red in the bowl; put blue on the tray; put green on the tray
    the block you moved last, put it in the bowl | green>bowl
    put the second block you moved in the bowl | blue>bowl
    put the first one back | red>table@
    put both of them back | blue>table@ green>table@
    get everything off the tray and out of the bowl | refuse

    pick up the blue block
    ok you can put it down now | blue>table
    release | blue>table
    on the tray please | blue>tray

    stack red, green and blue
    put the yellow one on top | yellow>blue
    take the top two off | blue>table green>table
    put the block you just stacked in the bowl | blue>bowl
    put the middle one in the bowl | green>bowl
    separate them | blue>table green>table
    move the tower to the tray | refuse

    from now on red things go in the bowl; the blue block lives on the tray
    tidy up this mess | red>bowl blue>tray
    put the blue one where it goes | blue>tray
    clean up but leave the blue one | red>bowl
    put the green block away | ask
    throw the red block away | refuse

    red belongs in the bowl; blue belongs on the tray; red doesn't go in the bowl anymore
    tidy up | blue>tray

    blocks belong in the bowl; new rule: blue goes on the tray
    tidy up | yellow>bowl green>bowl red>bowl blue>tray
"""


def _cases():
    for group in _CASES.strip().split("\n\n"):
        earlier, *lines = group.splitlines()
        for line in lines:
            instruction, expected = map(str.strip, line.split("|"))
            yield pytest.param(earlier.strip(" -"), instruction, expected, id=instruction)


def after(tasks):
    table = PaperTable()
    for task in filter(None, tasks.split("; ")):
        assert table.do(task) not in ("ask", "refuse"), table.note
    return table


@pytest.mark.parametrize(("earlier", "instruction", "expected"), list(_cases()))
def test_a_wording_is_followed_or_moves_nothing(earlier, instruction, expected):
    table = after(earlier)
    assert table.do(instruction) == expected, table.note


@pytest.mark.parametrize(
    "tasks",
    [
        "put red in the bowl; put it back",
        "put red in the bowl; move it to the tray; return it to its original spot",
        "swap red and blue; undo that",
        "swap red and blue; swap back",
        "hide red under the cup; undo",
        "stack red, green and blue on the tray; put everything back",
        "put red in the bowl; put blue and green on the tray; put all the blocks back",
    ],
)
def test_things_end_where_they_began(tasks):
    start = PaperTable()
    assert after(tasks.rpartition("; ")[0]).places != start.places
    assert after(tasks).places == start.places


@pytest.mark.parametrize(
    ("place", "axis", "sign"),
    [("to the left of", 1, 1), ("right of", 1, -1), ("in front of", 0, -1), ("behind", 0, 1)],
)
def test_a_bearing_is_the_robots(place, axis, sign):
    table = after(f"put red {place} the cup")
    red, cup = table.xy("red"), table.xy("cup")
    assert sign * (red[axis] - cup[axis]) > 0.8 * math.dist(red, cup) > 0.05


def test_everything_on_the_table_takes_things_out_of_the_bowl():
    table = after("put red in the bowl; put everything on the table")
    assert {place.object_id for place in table.places.values()} == {"table"}


def test_a_neighbour_that_moves_away_is_followed():
    table = PaperTable()
    table.do("put red next to green", meanwhile=lambda: table.move("green", "on", "table", (0.3, -0.1)))
    assert math.dist(table.xy("red"), (0.3, -0.1)) < 0.1


def test_a_condition_that_is_not_met_is_quoted_whole():
    table = after("put red in the bowl; if the bowl's empty, put blue in it")
    assert '"if the bowl is empty" is not met' in table.note


def test_it_asks_when_the_old_spot_is_taken():
    table = after("put red in the bowl")
    table.move("green", "on", "table", PaperTable().xy("red"))
    assert table.do("put it back") == "ask"
    assert "green block" in table.note


def test_a_rule_is_kept_without_the_order_that_was_joined_to_it():
    changes = rule_changes("The red block belongs in the bowl, so put it there now please.", (), Past())
    assert changes.stated == ["The red block belongs in the bowl."]
