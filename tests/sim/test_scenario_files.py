"""Scenario files load as people write them, and bad ones are refused with the mend."""

import math
import subprocess
import sys
from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from robomem.errors import RobomemError
from robomem_sim.scenario import built_in_names, load_scenario

GOAL = "goal: [[on, a, table]]\n"
FIRST = "tasks:\n- instruction: Go.\n"
SECOND = FIRST + "- instruction: Go on.\n"


@pytest.mark.parametrize("name", sorted(set(built_in_names()) - {"household", "day"}))
def test_built_in_layouts_are_roomy_and_within_reach(name):
    for seed in range(30):
        things = load_scenario(name, seed).objects
        assert all(0.36 <= thing.position[0] <= 0.66 and abs(thing.position[1]) <= 0.3 for thing in things)
        assert all(a.gap_to(b) >= 0.05 for a, b in combinations(things, 2))


def test_seeds_vary_revise_and_scene_variation_does_not():
    scenarios = [load_scenario("revise", seed) for seed in range(30)]
    assert len({tuple(scenario.tasks[0].disturbances) for scenario in scenarios}) == 3
    assert len({scenario.instruction for scenario in scenarios}) > 20
    assert load_scenario("revise", 0, vary_scene=True).objects == scenarios[0].objects


def test_one_instruction_is_a_list_of_one_task(scenario_of):
    listed = scenario_of("tasks: [{instruction: Do  it., goal: [[on, a, table]]}]", a="red block")
    alone = scenario_of(a="red block")
    assert [task.model_dump() for task in listed.tasks] == [task.model_dump() for task in alone.tasks]
    assert listed.objects == alone.objects


def test_cues_repeat_at_most_twice():
    cues = ([card.color for card in load_scenario("recall-order", seed).show.cards] for seed in range(30))
    assert {max(Counter(colors).values()) for colors in cues} == {1, 2}


def test_shuffles_are_slow_keep_apart_and_end_balanced():
    slots = Counter()
    for seed in range(40):
        scenario = load_scenario("shell-game", seed)
        times = np.arange(0, scenario.show.duration_s, 0.05)
        paths = {}
        for cup in scenario.objects[1:]:
            track = scenario.show.tracks.get(cup.id)
            paths[cup.id] = np.array([track.at(time) if track else cup.position for time in times])
            assert np.linalg.norm(np.diff(paths[cup.id], axis=0), axis=1).max() <= 0.25 * 0.05
        assert all(np.linalg.norm(a - b, axis=1).min() >= 0.075 for a, b in combinations(paths.values(), 2))
        slot = sorted(paths, key=lambda name: paths[name][-1, 1]).index("cup1")
        assert slot == seed % len(paths)
        slots[len(paths)] += 1
    assert set(slots) == {3, 4, 5}


def test_loading_imports_no_simulator():
    code = "import sys, robomem_sim.scenario; print('mujoco' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_a_file_typed_on_windows_loads(tmp_path):
    lines = [
        "instruction: Put the $5 block on the $tray.",
        "objects:",
        "  - {id: 1, shape: Block, color: Blue}",
        "  - {id: 2, shape: tray, color: gray}",
        "disturbances:",
        "goal:",
        "  - [on, '1', 2]",
    ]
    path = tmp_path / "mine.yaml"
    path.write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    scenario = load_scenario(str(path), 0)
    assert scenario.instruction == "Put the $5 block on the $tray."
    assert [(thing.id, thing.color) for thing in scenario.objects] == [("1", "blue"), ("2", "grey")]
    assert str(scenario.tasks[0].goal[0]) == "on(1, 2)"


def test_a_position_within_a_container_starts_there(scenario_of):
    block, bowl, _ = scenario_of(a="red block 0.56 0", bowl="red bowl 0.5 0", tray="red tray 0.5 0").objects
    assert (block.position[2], bowl.position[2]) == pytest.approx((0.013, 0.008))
    assert block.margin_within(bowl) > 0


def test_a_slight_overlap_is_eased_apart(scenario_of):
    bowl, tray = scenario_of(a="red bowl 0.5 0", tray="grey tray 0.5 0.15").objects
    assert tray.position == (0.5, 0.15, 0)
    assert bowl.gap_to(tray) > 0
    assert math.dist(bowl.position, (0.5, 0, 0)) < 0.05


def test_a_crowd_fits_on_a_wider_area(scenario_of):
    blocks = {f"block{number}": "red block" for number in range(14)}
    things = scenario_of(a="red bowl", b="blue bowl", tray="grey tray", **blocks).objects
    assert all(a.gap_to(b) >= 0.03 for a, b in combinations(things, 2))


@pytest.mark.parametrize(
    ("text", "objects", "message"),
    [
        ("goal: [[inside, a, bwol]]", {"bowl": "red bowl"}, r"goal\[0\]: .*did you mean 'bowl'"),
        ("goal: [[inside, a, b]]", {"b": "red cup"}, "'b' is open at the bottom"),
        ("goal: [[insde, a, table]]", {}, "did you mean 'inside'"),
        ("goal: [[on, a]]", {}, "'on' takes two ids"),
        ("goal: [on, a, table]", {}, r"goal\[0\]: write a relation as"),
        ("goal: [[on, a, a]]", {}, "on both sides"),
        ("goal: [[on, {shape: block, color: blue}, table]]", {}, "no object matches 'any blue block'"),
        ("", {}, "'goal' is missing"),
        ("goals: []", {}, "did you mean 'goal'"),
        (GOAL, {"b": "pink block"}, r"objects\[1\].color: 'pink' is not known"),
        (GOAL, {"table": "red tray"}, "'table' is taken"),
        (GOAL, {"b": "red block 50 10"}, r"objects\[1\].position: .* reach .* give metres"),
        (GOAL, {"b": "red block 0.5 nan"}, "finite number"),
        (GOAL, {"b": "red block 0.5"}, r"as \[x, y\]"),
        (GOAL, {"b": "red block 0.5 0", "c": "red block 0.5 0.01"}, "'c' overlaps 'b'; put them 0.05 m"),
        (GOAL, {f"t{number}": "red tray" for number in range(7)}, "objects: too many"),
        (GOAL + "disturbances: [{when: [on, a, table], move: z, to: table}]", {}, r"\[0\].move: no object"),
        (
            GOAL + "disturbances: [{when: [on, a, table], move: a, to: a}]",
            {},
            r"\[0\].to: 'a' is what it moves",
        ),
        (GOAL + "show: [shuffle]", {}, "needs two to six cups"),
        (GOAL + "show: [dance]", {}, "a step is one of"),
        (GOAL + "scene: {lights: true}", {}, "did you mean 'light'"),
        (GOAL + "vary: [{names: [x, z], from: [1]}]", {}, "raise 'repeats'"),
        ("goal: [[on, $whoo, table]]\nvary: [{names: [who], from: [a]}]", {}, "did you mean 'who'"),
        ("goal: {one_of: []}", {}, "takes a list of choices"),
        ("goal: [[next_to, a]]", {}, "'next_to' takes two ids"),
        ("goal: [[left_of, a, table]]", {}, "'table' is the table itself"),
        ("goal: [[at_start, a, z]]", {}, "no object has the id 'z'"),
        ("tasks: []", {}, "tasks: .*at least 1"),
        ("tasks:", {}, "'instruction' is missing; give one, or a list of 'tasks'"),
        ("tasks: [Go.]", {}, r"tasks\[0\]: expected keys such as 'instruction"),
        (f"tasks: [{'{instruction: Go.}, ' * 201}]", {}, "tasks: .*at most 200"),
        (FIRST + "- {goal: []}", {}, r"'tasks\[1\].instruction' is missing"),
        (FIRST + GOAL, {}, "each task has its own 'goal'"),
        (FIRST + "instruction: Go.", {}, "each task has its own 'instruction'"),
        (FIRST + "  restart: true", {}, r"tasks\[0\].restart: .*a later one"),
        (FIRST + "  changes: [{tip: a}]", {}, r"tasks\[0\].changes: .*a later one"),
        (SECOND + "  restarts: true", {}, r"'tasks\[1\].restarts'; did you mean 'restart'"),
        (SECOND + "  goal: [[at_start, z]]", {}, r"tasks\[1\].goal\[0\]: no object"),
        (SECOND + "  changes: [{move: a}]", {}, r"tasks\[1\].changes\[0\]: 'to' is missing"),
        (SECOND + "  changes: [{move: a, to: z}]", {}, r"tasks\[1\].changes\[0\].to: no object"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_mend(scenario_of, text, objects, message):
    with pytest.raises(RobomemError, match=rf"mine\.yaml: .*{message}"):
        scenario_of(text, a="red block", **objects)


def test_an_unknown_name_gets_the_nearest_built_in():
    with pytest.raises(RobomemError, match="did you mean 'shell-game'"):
        load_scenario("shell_game", 0)
