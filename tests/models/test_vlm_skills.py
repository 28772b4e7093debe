"""Each skill and each kind of looking, from the model's reply to the world."""

import math
import re
from dataclasses import replace

import cv2
import pytest

from oracle import Oracle
from rig import Rig
from robomem.recording.evidence import from_jpeg
from robomem.robot.pinhole import depth_of_plane, pixel_of
from scripted_models import HOUSEHOLD, captioned, put, reply
from vlm_rig import VlmRig, vlm_config

COLORS = {"box": "red", "can": "blue", "basket": "green"}
UNPLACED = [{"id": name, "shape": name, "color": color} for name, color in COLORS.items()]
WAIT = {"skill": "wait", "duration_s": 0.2}


def in_view(rig, position):
    column, row = pixel_of(rig.recording.current().frames[0], position)
    return {"x": 2 * column + 1, "y": 2 * row + 1}


def pointing(served, scenario, *plans, **planner):
    """Each plan makes one reply, given the rig and a function that points at a thing."""
    oracle, left = Oracle(), list(plans)
    oracle.rig = served(lambda _: left.pop(0)(oracle.rig, oracle.point), scenario, **planner)
    return oracle.rig


def done(*_):
    return reply("done")


@pytest.mark.parametrize("name", ["red", "box"])
def test_a_push_ends_where_it_was_sent_and_is_measured(served, scenario_file, name):
    def push(rig, point):
        return reply("act", {"skill": "push", "target": point(name), "to": in_view(rig, (0.5, -0.08, 0))})

    rig = pointing(served, scenario_file(name, goal=[["on", name, "table"]]), push, done)
    rig.run()
    rig.assert_success()
    assert math.dist(rig.world.bodies()[name].middle[:2], (0.5, -0.08)) < 0.035
    assert [event.action_type for event in rig.history("skill_completed")] == ["push"]
    assert rig.world.joints()[rig.config.robot.gripper.joint] > 0.035


def test_a_push_that_moves_nothing_fails(served, scenario_file):
    def push(rig, point):
        return reply("act", {"skill": "push", "target": point("red"), "to": in_view(rig, (0.5, -0.08, 0))})

    rig = pointing(served, scenario_file(), push, done, memory="loglook")
    run = rig.executor.run
    rig.executor.run = lambda attempt, *rest: run(
        attempt.but(skill=attempt.skill.but(kind="wait")) if attempt.skill.kind == "push" else attempt, *rest
    )
    assert "but this did not work: Push the red block" in rig.run().reason
    assert re.search(r"Did not work: the red block is 1\d\d mm from its goal", rig.requests[1].text)


def test_an_action_is_carried_out_though_its_outcome_holds_and_a_goal_is_not(served, scenario_file):
    goal = {"skill": "put", "target": "block_1", "to": "table"}
    scenario = scenario_file("red", goal=[["on", "red", "table"]])
    rig = served([reply("done", goal, put("block_1", "table"), goal)], scenario)
    rig.run()
    rig.assert_success()
    begun = rig.history("subgoal_met", "subgoal_started")
    assert [event.event_type for event in begun] == ["subgoal_met", "subgoal_started", "subgoal_met"]
    assert [event.action_type for event in rig.history("skill_completed")] == ["pick", "place"]


def test_a_grasp_is_at_the_point_and_yaw_that_are_given(served, scenario_file):
    def by_its_end(rig, _):
        (box,) = rig.observer.entities
        (x, y, _), yaw = box.position, math.remainder(box.yaw, math.pi)
        asked.extend([x + 0.02 * math.cos(yaw), y + 0.02 * math.sin(yaw), yaw])
        pick = {"skill": "pick", "target": in_view(rig, (*asked[:2], 0.04)), "yaw_deg": math.degrees(yaw)}
        return reply("done", pick)

    asked = []
    rig = pointing(served, scenario_file("box", goal=[["held_by", "box", "arm"]]), by_its_end)
    rig.run()
    rig.assert_success()
    measured = rig.history("skill_ended")[0].metadata
    x, y, _, _ = map(float, measured["tool_orientation"].split())
    assert math.dist(map(float, measured["tool_position_m"].split()[:2]), asked[:2]) < 0.008
    assert math.remainder(2 * math.atan2(y, x) - asked[2], math.tau) == pytest.approx(0, abs=0.03)


def test_free_motions_are_logged_as_measured(served):
    above = {"above": "bowl_1", "height_m": 0.2, "x_m": -0.03, "y_m": 0.02, "yaw_deg": 30, "tilt_deg": 20}
    skills = [{"skill": "move", "waypoints": [above]}, {"skill": "gripper", "width_m": 0.03}, WAIT]
    rig = served([reply("done", *skills), reply("refuse")])
    rig.run()
    assert "gripper: gripper 30 mm, tool at 0.47 0.12 0.24 m" in rig.requests[1].text
    *_, z, w = map(float, rig.history("skill_ended")[0].metadata["tool_orientation"].split())
    assert math.degrees(2 * math.asin(math.hypot(z, w))) == pytest.approx(20, abs=1)


def test_without_depth_a_point_means_the_thing_on_its_ray(served, scenario_file):
    def fetch(rig, _):
        return reply("act", put(in_view(rig, (0.45, -0.2, 0.03)), in_view(rig, (0.5, 0.1, 0))))

    def flatten(frames):
        flat = (replace(frame, depth_m=depth_of_plane(frame, 0), has_depth=False) for frame in frames.frames)
        return replace(frames, frames=tuple(flat))

    rig = pointing(served, scenario_file(), fetch, done)
    rig.tamper = flatten
    rig.run()
    rig.assert_success()


def test_pointing_again_finds_the_same_thing_even_after_a_restart(served, scenario_file):
    def look_at_all(_, point):
        return reply("act", *(put(point(name), point("basket")) for name in ("box", "can")))

    rig = pointing(served, scenario_file("box can basket", goal=[["on", "box", "table"]]), look_at_all)
    rig.start()
    rig.play(until=lambda: rig.task.subgoals)
    known = {entity.label: entity for entity in rig.state().entities}
    assert len(rig.state().entities) == len(known) == 3
    rig.restart_observer()
    for _ in range(8):
        rig.driver.wait()
    for body in rig.world.bodies().values():
        entity, size = known[f"{body.thing.color} {body.thing.shape}"], body.thing.size
        assert entity.position[:2] == pytest.approx(body.middle[:2], abs=0.006)
        assert entity.size == pytest.approx(
            (2 * size.half_length, 2 * size.half_width, size.height), abs=0.01
        )
        assert (entity.is_container, entity.circular) == (bool(size.holds), size.round)
        again = rig.observer.point((*body.middle[:2], size.floor or size.height), "another name")
        assert (again.entity_id, again.label, again.state) == (entity.entity_id, entity.label, "visible")


def test_a_met_goal_is_watched_and_an_earlier_picture_comes_back(served, scenario_file):
    scenario = scenario_file(disturbances=[{"when": ["inside", "red", "bowl"], "move": "red", "to": "table"}])
    look_back = reply("inspect", pictures=[1])
    rig = served([reply("act", put("block_1", "bowl_1")), look_back, reply("done")], scenario)
    decide, decisions = rig.planner.decide, []
    rig.decide = lambda situation: decisions.append(decide(situation)) or decisions[-1]
    rig.run()
    rig.assert_success()
    first, second, third = rig.requests
    assert "no longer in the yellow bowl" in second.text
    assert "Goals met: inside(block_1, bowl_1)" in second.text
    assert decisions[1].watches[0].pose.position[:2] == pytest.approx((0.5, 0.1), abs=0.01)
    ((_, again),) = captioned(third, "picture 1 again")
    then, again = from_jpeg(first.pictures[0]), from_jpeg(again)
    assert again.shape == (240, 320, 3)
    assert cv2.absdiff(cv2.resize(then, (320, 240), interpolation=cv2.INTER_AREA), again).mean() < 2


@pytest.mark.parametrize(
    ("settings", "actions", "notes", "strided"),
    [
        ({"memory": "loglook"}, 10, 2, False),
        ({"memory": "loglook", "without": ("log",)}, 8, 2, False),
        ({"memory": "loglook", "without": ("notes",)}, 10, 1, False),
        ({"memory": "loglook", "without": ("watches",)}, 10, 2, True),
        ({"memory": "note-only"}, 8, 1, True),
        ({"memory": "none"}, 0, 0, False),
    ],
)
def test_each_switch_takes_away_one_part(served, settings, actions, notes, strided):
    rig = served([reply("act", *[WAIT] * 5)] * 2 + [reply("refuse")], task_note="Be gentle.", **settings)
    rig.run()
    last = rig.requests[2]
    assert "Task note: Be gentle." in last.text
    assert (last.text.count(" s wait: "), last.text.count("Your note")) == (actions, notes)
    assert bool(captioned(last, r"^[\d.]+ s:")) == strided


def test_an_amendment_reaches_the_model(served):
    rig = served([reply("ask", note="Which bowl?"), reply("refuse")])
    assert rig.run().reason == "Which bowl?"
    rig.tell("amend", instruction="The yellow one.")
    rig.play()
    assert "The operator amends the task: The yellow one." in rig.requests[1].text


@pytest.mark.parametrize("seed", [2, 8, 52])
def test_a_basket_is_one_container_though_its_floor_has_other_colours(tmp_path, scenario_file, seed):
    with Rig(tmp_path, scenario_file(**HOUSEHOLD, objects=UNPLACED), seed, vary_scene=True) as rig:
        for _ in range(5):
            rig.driver.wait()
        assert sorted(thing.shape for thing in rig.observer.entities) == ["container", "object", "object"]


@pytest.mark.heavy
@pytest.mark.parametrize("vary_scene", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_household_things_are_repaired_wherever_they_stand(tmp_path, scenario_file, seed, vary_scene):
    oracle, scenario = Oracle(), scenario_file(**HOUSEHOLD, objects=UNPLACED)
    with VlmRig(tmp_path, vlm_config(), scenario, seed, model=oracle, vary_scene=vary_scene) as rig:
        oracle.rig = rig
        rig.run()
        rig.assert_success()
        assert rig.history("repair_queued")
