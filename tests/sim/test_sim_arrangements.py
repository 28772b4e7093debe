"""Things start stacked or turned over, are moved onto and over each other, and are tipped over."""

import math

import pytest

from robomem.errors import RobomemError
from robomem_sim.relations import Relations
from robomem_sim.scenario import load_scenario

BLOCK = {"shape": "block", "color": "red"}
MUG_DOWN = {"mesh": "mug", "upside_down": True}


def truths(arm, *predicates):
    return {truth for truth in Relations(arm.world.bodies()).settled if truth[0] in predicates}


def test_a_stack_starts_as_written_and_moves_as_one(tmp_path, arm_in):
    path = tmp_path / "stack.yaml"
    path.write_text("""
instruction: Wait.
objects:
  - {id: top, shape: block, color: red, on: can}
  - {id: can, mesh: can, on: base}
  - {id: base, shape: box, color: blue, size: [0.08, 0.06, 0.03], on: table}
  - {id: bin, shape: bin, color: grey}
disturbances: [{when: [on, top, can], move: base, to: bin}]
goal: [[on, top, can], [on, can, base], [on, base, bin], [inside, top, bin]]
""")
    scenario = load_scenario(str(path), 0)
    assert [thing.position[2] for thing in scenario.objects] == pytest.approx([0.102, 0.03, 0, 0])
    arm = arm_in(scenario)
    arm.wait(2)
    assert arm.world.score().faults == ()


def test_several_things_start_in_one_container(scenario_of, arm_in):
    fruit = {name: {"mesh": name, "on": "a"} for name in ("apple", "strawberry")}
    arm = arm_in(scenario_of(a={"mesh": "bowl"}, **fruit))
    assert truths(arm, "inside") == {("inside", name, "a") for name in fruit}


def test_what_spans_a_mouth_is_on_it_and_not_inside(scenario_of, arm_in):
    lid = {"shape": "box", "color": "red", "size": [0.08, 0.07, 0.02], "on": "a"}
    arm = arm_in(scenario_of(a={"mesh": "mug"}, lid=lid))
    arm.wait(1)
    assert truths(arm, "on", "inside") == {("on", "a", "table"), ("on", "lid", "a")}


def test_turning_over_swaps_holding_and_covering(scenario_of, arm_in):
    cup, bowl = ({"shape": shape, "color": "blue", "upside_down": True} for shape in ("cup", "bowl"))
    arm = arm_in(
        scenario_of(a={"mesh": "strawberry"}, b=BLOCK | {"on": "cup"}, cup=cup, bowl=bowl | {"on": "a"})
    )
    arm.wait(1)
    assert truths(arm, "inside", "covered_by") == {("inside", "b", "cup"), ("covered_by", "a", "bowl")}


def test_a_thing_on_an_upturned_mug_is_neither_inside_nor_covered(scenario_of, arm_in):
    arm = arm_in(scenario_of(a=MUG_DOWN, b=BLOCK | {"on": "a"}))
    assert truths(arm, "on", "inside", "covered_by") == {("on", "a", "table"), ("on", "b", "a")}


@pytest.mark.parametrize(
    ("moved", "target", "relation"),
    [
        ({"mesh": "apple"}, {"mesh": "bowl"}, "[inside, a, b]"),
        (BLOCK, {"mesh": "mug"}, "[inside, a, b]"),
        ({"mesh": "bowl"}, {"shape": "tray", "color": "grey"}, "[on, a, b]"),
        ({"mesh": "lemon"}, {"mesh": "can"}, "[on, a, b]"),
        (MUG_DOWN, {"mesh": "strawberry"}, "[covered_by, b, a]"),
    ],
)
def test_a_disturbance_puts_a_thing_in_on_or_over_another(scenario_of, arm_in, moved, target, relation):
    text = f"disturbances: [{{when: [on, a, table], move: a, to: b}}]\ngoal: [{relation}]"
    arm = arm_in(scenario_of(text, a=moved, b=target))
    arm.wait(1)
    assert arm.world.score().faults == ()


@pytest.mark.parametrize(
    "thing",
    [*({"mesh": name} for name in ("bottle", "carton", "mug")), {"shape": "can", "color": "red"}],
    ids=str,
)
def test_a_tipped_thing_lies_still_beside_where_it_stood(scenario_of, arm_in, thing):
    scenario = scenario_of("disturbances: [{when: [on, a, table], tip: a}]\ngoal: [[on, a, table]]", a=thing)
    arm = arm_in(scenario)
    arm.wait(3)
    assert abs(arm.world.bodies()["a"].rotation[2, 2]) < 0.1
    assert 0.04 < math.dist(arm.where("a"), scenario.objects[0].position) < 0.12
    assert arm.world.score().faults == ()


def test_a_tipped_mug_holds_nothing(scenario_of, arm_in):
    text = "disturbances: [{when: [inside, b, a], tip: a}]\ngoal: [[inside, b, a]]"
    arm = arm_in(scenario_of(text, a={"mesh": "mug"}, b=BLOCK | {"on": "a"}))
    arm.wait(1)
    assert arm.world.score().faults == ("The goal inside(b, a) does not hold.",)


def test_a_cover_with_no_way_back_stays_over_what_it_hides(scenario_of, arm_in):
    text = "show: [{cover: {block: a, cup: mug}}]\ngoal: [[covered_by, a, mug]]"
    mug = MUG_DOWN | {"position": [0.5, 0.2]}
    scenario = scenario_of(text, a="red block 0.5 -0.2", bowl="red bowl 0.5 0", mug=mug)
    arm = arm_in(scenario)
    arm.world.start_show()
    arm.wait(scenario.show.duration_s + 0.1)
    assert arm.world.score().faults == ()
    assert math.dist(arm.where("a"), (0.5, -0.2, 0)) < 0.001


COVER = "show: [{cover: {block: a, cup: b}}]"


@pytest.mark.parametrize(
    ("text", "objects", "message"),
    [
        ("", {"b": BLOCK | {"on": "c"}}, r"objects\[1\].on: no object has the id 'c'"),
        ("", {"b": BLOCK | {"on": "c"}, "c": BLOCK | {"on": "b"}}, "a stack with no foot"),
        ("", {"b": BLOCK | {"on": "a", "copies": 2}}, "'a' has no room for 'b2'"),
        ("", {"b": BLOCK | {"on": "a", "position": [0.5, 0]}}, "give that the position"),
        ("", {"b": {"shape": "button", "color": "red", "upside_down": True}}, "a button is fixed"),
        ("", {"b": {"shape": "block"}}, "'color' is missing"),
        ("", {"b": {"mesh": "mug", "color": "red"}}, "a mesh has its own color"),
        ("", {"b": {"mesh": "mug", "called": " "}}, r"objects\[1\].called"),
        (COVER, {"b": {"mesh": "mug"}}, "'b' is open at the top; give it 'upside_down: true'"),
        (COVER, {"b": {"mesh": "can"}}, "'b' is not hollow"),
        (COVER, {"b": MUG_DOWN}, "'a' does not fit under 'b'"),
        (
            "history: [[inside, b, c]]",
            {"b": {"mesh": "apple"}, "c": {"mesh": "mug"}},
            "'b' is wider than 'c'",
        ),
        ("disturbances: [{when: [on, a, table], tip: a, to: table}]", {}, "either moves, tips, opens or"),
        ("disturbances: [{when: [on, a, table], move: a}]", {}, "'to' is missing"),
    ],
)
def test_an_arrangement_that_cannot_be_is_refused(scenario_of, text, objects, message):
    with pytest.raises(RobomemError, match=rf"mine\.yaml: .*{message}"):
        scenario_of(f"goal: [[on, a, table]]\n{text}", a={"mesh": "carton"}, **objects)
