"""Tasks that make sense only after the ones before, judged by where things truly end up."""

import math

import pytest
import yaml

from rig import Rig
from robomem_sim.relations import Relations

_THINGS = {
    "red": ("block", "red", [0.40, -0.06]),
    "green": ("block", "green", [0.40, 0.06]),
    "blue": ("block", "blue", [0.52, -0.04]),
    "yellow": ("block", "yellow", [0.52, 0.07]),
    "bowl": ("bowl", "white", [0.46, -0.24]),
    "tray": ("tray", "orange", [0.48, 0.27]),
    "cup": ("cup", "purple", [0.64, -0.08]),
}
# The instruction, the task's status, and what is then true. Each thing that may move comes first in a claim.
# "was a b 2" says that a is where b was before the last two tasks, this one included.
# "any a" lets a be anywhere.
_DAY = """
    pop the green block in the bowl | succeeded | inside green bowl
    now the yellow one | succeeded | inside yellow bowl, inside green bowl
    take the green one out again | succeeded | on green table, inside yellow bowl
    would you set blue on top of red | succeeded | on blue red
    unstack them | succeeded | on blue table
    all the blocks go in the bowl | succeeded | inside red bowl, inside green bowl, inside blue bowl, \
inside yellow bowl
    empty it | succeeded | on red table, on green table, on blue table, on yellow table
    move everything but the green block onto the tray | review |
    clear the tray | succeeded |
    cover the blue block with the cup | succeeded | covered_by blue cup, any cup
    fetch the blue block and drop it in the bowl | succeeded | inside blue bowl, any cup
    put red beside yellow | succeeded | next_to red yellow
    put the yellow cube to the right of the tray | succeeded | right_of yellow tray
    put it back where it was | succeeded | was yellow yellow 2
    again | succeeded |
    pick up the green block and hold it | succeeded | held_by green arm
    okay, put it down | succeeded | on green table
    make a tower with yellow at the bottom, then red, then green | succeeded | on red yellow, on green red
    undo that | succeeded | was red red 2, was green green 2
    swap the green block with the yellow one | succeeded | was green yellow 1, was yellow green 1
    green goes in the bowl, and yellow goes on the tray | succeeded | inside green bowl, on yellow tray, \
inside blue bowl
    if the tray is empty, put the red block on it | succeeded |
    leave blue alone, and put the block you moved first on the tray | succeeded | on green tray
    tidy up | review |
    from now on, red things go in the bowl | succeeded |
    tidy up | succeeded | inside red bowl, inside blue bowl
"""


def scenario(folder, names):
    objects = [
        dict(zip(("id", "shape", "color", "position"), (name, *_THINGS[name]), strict=True)) for name in names
    ]
    path = folder / "scenario.yaml"
    path.write_text(
        yaml.safe_dump({"instruction": "-", "objects": objects, "goal": [["on", "red", "table"]]})
    )
    return path


def positions(rig):
    return {name: body.middle[:2] for name, body in rig.world.bodies().items()}


def holds(rig, earlier, predicate, thing, other=None, tasks_ago=None):
    if predicate == "was":
        return math.dist(positions(rig)[thing], earlier[-int(tasks_ago)][other]) <= 0.03
    spatial = [(predicate, other)] if predicate in ("next_to", "left_of", "right_of") else []
    return predicate == "any" or (predicate, thing, other) in Relations(rig.world.bodies(), spatial).loose


def follow(rig, day):
    earlier = []
    for line in day.strip().splitlines():
        instruction, status, said = map(str.strip, line.split("|"))
        claims = [claim.split() for claim in said.split(",") if claim]
        earlier.append(positions(rig))
        task = rig.run(instruction)
        assert task.status == status, (instruction, task.reason)
        assert [claim for claim in claims if not holds(rig, earlier, *claim)] == [], instruction
        moved = {name for name, xy in positions(rig).items() if math.dist(xy, earlier[-1][name]) > 0.015}
        assert moved <= {claim[1] for claim in claims}, instruction
        if not claims:
            assert not rig.history("subgoal_started"), instruction
        if status == "review":
            rig.tell("abort")
    assert rig.memory.check() == []


def test_a_block_goes_back_to_where_an_earlier_task_found_it(tmp_path):
    with Rig(tmp_path, scenario(tmp_path, ["red", "bowl"])) as rig:
        follow(
            rig,
            """
            put the red block in the bowl | succeeded | inside red bowl
            if the bowl is empty, put it on the table | succeeded |
            put the red block back | succeeded | was red red 3
            """,
        )


@pytest.mark.heavy
def test_a_block_goes_back_within_one_task(tmp_path):
    with Rig(tmp_path, scenario(tmp_path, ["red", "bowl"])) as rig:
        follow(
            rig, "put the red block in the bowl, then put it back where it was | succeeded | was red red 1"
        )
        assert len(rig.history("subgoal_started")) == 2


@pytest.mark.heavy
@pytest.mark.timeout(900)
def test_a_day_at_one_table(tmp_path):
    with Rig(tmp_path, scenario(tmp_path, _THINGS)) as rig:
        follow(rig, _DAY)
