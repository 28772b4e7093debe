"""Everyday wordings that look back to earlier tasks, name a place by its neighbour, or state a rule."""

import math

import pytest

from paper_table import PaperTable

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


def test_it_asks_when_the_old_spot_is_taken():
    table = after("put red in the bowl")
    table.move("green", "on", "table", PaperTable().xy("red"))
    assert table.do("put it back") == "ask"
    assert "green block" in table.note
