"""Whole episodes through the VLM planner, over HTTP, against scripts that see only the request."""

import math
import re

import pytest

from robomem.models.transcript import read_calls
from robomem.records import Usage
from scripted_models import (
    HOUSEHOLD,
    captioned,
    count_rounds,
    fill,
    follow_cue,
    listed,
    plan_revise,
    put,
    reply,
)

TWO_BLOCKS = {
    "instruction": "Put the red block and the blue block in the yellow bowl.",
    "disturbances": [{"when": ["inside", "blue", "bowl"], "move": "red", "to": "table"}],
    "goal": [["inside", "red", "bowl"], ["inside", "blue", "bowl"]],
}


def test_one_call_plans_a_task_and_its_repair_costs_none_and_it_replays(served):
    rig = served(plan_revise, "revise", 1, model={"api": "responses"})
    rig.run()
    rig.assert_success()
    assert len(rig.history("repair_queued")) == len(rig.requests) == 1
    (call,) = read_calls(rig.folder)
    stored = [
        part if isinstance(part, str) else (rig.folder / "model" / part.picture).read_bytes()
        for part in call.parts
    ]
    assert (call.system, stored) == (rig.requests[0].system, rig.requests[0].parts)

    again = served(["never asked"], "revise", 1, replay=str(rig.folder))
    again.run()
    again.assert_success()
    assert again.requests == []
    assert [event.summary for event in again.history()] == [event.summary for event in rig.history()]


def test_patterned_things_that_were_pointed_at_are_repaired_without_the_model(served, scenario_file):
    scenario = scenario_file("box can basket", **HOUSEHOLD)
    rig = served(fill, scenario)
    rig.run()
    rig.assert_success()
    (repair,) = rig.history("repair_queued")
    assert repair.entity_ids == (rig.id_of("red box"), rig.id_of("green basket"))
    assert len(rig.requests) == 1


def test_loglook_mends_only_by_asking_and_its_prompt_only_grows(served, scenario_file):
    rig = served(fill, scenario_file("red blue bowl", **TWO_BLOCKS), memory="loglook")
    rig.run()
    rig.assert_success()
    assert not rig.history("repair_queued")
    assert len(rig.requests) == 4
    assert Usage.of(rig.history()).images == sum(len(asked.pictures) for asked in rig.requests)
    last = rig.requests[-1]
    assert not re.search(r"Facts|Goals|block_\d", last.text)
    assert len(re.findall(r"s (pick|place): gripper \d+ mm, tool at", last.text)) == 6
    assert all(f'"{note.summary}"' in last.text for note in rig.history("note")[:-1])
    for before, after in zip(rig.requests, rig.requests[1:], strict=False):
        stable = [part for part in before.parts if str(part).startswith(("Task", "Log", "Your note"))]
        assert (before.system, stable) == (after.system, after.parts[: len(stable)])
        assert captioned(after, r"^[\d.]+ s:"), "the hand came near the watched bowl"


@pytest.mark.parametrize("memory", ["loglook", "note-only"])
@pytest.mark.heavy
def test_rounds_are_counted_from_the_log(served, scenario_file, memory):
    scenario = scenario_file(
        "red tray button",
        instruction="Put the red block on the green tray 2 times, then press the purple button.",
        history=[{"relation": ["on", "red", "tray"], "times": 2}, ["pressed", "button"]],
    )
    rig = served(count_rounds, scenario, memory=memory)
    rig.run()
    rig.assert_success()
    recorded = sum(len(captioned(asked, r"^[\d.]+ s:")) for asked in rig.requests)
    assert (recorded > 20) if memory == "note-only" else (recorded == 0), "nothing was watched"
    assert rig.requests[-1].text.count("Your note") == (1 if memory == "note-only" else 4)


def test_a_demonstration_is_skimmed_then_inspected(served, scenario_file):
    scenario = scenario_file(
        "red blue bowl",
        instruction="Put the block of the card's colour in the bowl.",
        show=[{"cue": "blue"}],
        goal=[["inside", "blue", "bowl"]],
    )
    rig = served(follow_cue, scenario, memory="loglook")
    rig.run()
    rig.assert_success()
    skim, closer, none = ([int(m[1]) for m, _ in captioned(asked, r"frame (\d+)")] for asked in rig.requests)
    assert (skim[:2], len(skim)) == ([0, 16], 3), "before the card, with it, and after it"
    assert (closer, none) == ([12, 14], [])


def test_a_claim_to_be_done_with_nothing_to_show_goes_to_review(served):
    rig = served([reply("done", note="It is all done.")])
    assert rig.run().status == "review"
    assert "did nothing that the cameras can check" in rig.task.reason


def test_a_model_that_is_done_is_asked_again_when_another_thing_is_moved(served, scenario_file):
    def only_red(asked):
        red, bowl = (listed(asked.text, label)[0] for label in ("red block", "yellow bowl"))
        return (
            reply("ask", note="Blue is in too.")
            if "Your note" in asked.text
            else reply("done", put(red, bowl))
        )

    meddling = [{"when": ["inside", "red", "bowl"], "move": "blue", "to": "bowl"}]
    rig = served(only_red, scenario_file("red blue bowl", **TWO_BLOCKS | {"disturbances": meddling}))
    assert rig.run("Red alone goes in the bowl.").reason == "Blue is in too."


def test_a_claim_to_be_done_is_checked_against_the_scene(served, scenario_file):
    def never_looks_back(asked):
        return reply("done") if asked.text.count("s place") == 2 else fill(asked)

    rig = served(never_looks_back, scenario_file("red blue bowl", **TWO_BLOCKS), memory="loglook")
    assert rig.run().status == "failed"
    assert "nothing supports inside" in rig.task.reason


def test_a_rule_is_applied_and_the_thing_goes_back_to_a_place_from_a_query(served):
    def script(asked):
        task, block = re.match(r"Task: (.*)", asked.text)[1], listed(asked.text, "red block")[0]
        if "belong" in task:
            return reply("done", new_rules=[task])
        if task == "Tidy up.":
            place = re.search(r'rule_1: ".* in the (.+)"', asked.text)[1]
            return reply("done", put(block, listed(asked.text, place)[0]))
        if not re.search("Answer 1: .*I moved the red block", asked.text):
            return reply("inspect", queries=[{"kind": "history", "thing": block}])
        return reply("done", {"skill": "put_back", "moves": [{"target": block, "to": f"{block}@1"}]})

    rig = served(script)
    start = rig.world.bodies()["red"].middle[:2]
    assert rig.run("Red things belong in the yellow bowl").status == "succeeded"
    assert rig.task.subgoals == ()
    rig.run("Tidy up.")
    rig.assert_success()
    assert rig.run("Put it back.").status == "succeeded"
    assert math.dist(rig.world.bodies()["red"].middle[:2], start) < 0.03
    assert [event.source for event in rig.history("note")] == ["vlm", "vlm", "rules"]
    assert rig.memory.check() == []


@pytest.mark.heavy
def test_a_thing_that_is_taken_from_its_spot_goes_there_again(served, scenario_file):
    def script(asked):
        red, bowl = (listed(asked.text, label)[0] for label in ("red block", "yellow bowl"))
        skill = {"skill": "put_beside", "target": red, "side": "next_to", "other": bowl}
        return reply("done") if "Your note" in asked.text else reply("done", skill)

    goal = ["next_to", "red", "bowl"]
    disturbance = {"when": goal, "move": "red", "to": "table"}
    rig = served(script, scenario_file(goal=[goal], disturbances=[disturbance]))
    rig.run("Put the red block next to the yellow bowl.")
    rig.assert_success()
    assert [subgoal.text for subgoal in rig.task.subgoals] == [
        "Put the red block next to the yellow bowl"
    ] * 2
