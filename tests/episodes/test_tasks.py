"""Whole tasks through the library: from pixels to motion, and back."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml

from rig import Rig, panda
from robomem.config import PlannerConfig, SupervisorConfig
from robomem.errors import RobomemError
from robomem.records import Delta, FrameSet, Proposition
from robomem.skills import placements
from robomem_sim.scenario import load_scenario
from robomem_sim.world import RobotSpec
from robomem_sim.worlds.mujoco import MujocoWorld
from stack import until

SCENARIOS = [
    pytest.param(path, marks=() if path.stem in ("same-colour", "stack") else pytest.mark.heavy)
    for path in sorted(Path(__file__).with_name("scenarios").glob("*.yaml"))
]
TAKEN_OUT = [{"when": ["inside", "red", "bowl"], "move": "red", "to": "table"}]


@pytest.mark.parametrize("scenario", ["recall-order", "shell-game", "count", *SCENARIOS], ids=str)
def test_it_succeeds_and_repairs_only_what_was_disturbed(tmp_path, scenario):
    with Rig(tmp_path, scenario, seed=7) as rig:
        rig.run()
        rig.assert_success()
        assert len(rig.history("repair_queued")) == rig.world.score().disturbances_fired


def four_blocks(folder, seed):
    blocks = [{"id": color, "shape": "block", "color": color} for color in ("red", "blue", "green", "yellow")]
    others = [("bowl", "white"), ("tray", "grey"), ("cup", "purple")]
    objects = [*blocks, *({"id": shape, "shape": shape, "color": color} for shape, color in others)]
    scenario = {"objects": objects, "tasks": [{"instruction": "Wait."}]}
    (path := folder / "table.yaml").write_text(yaml.safe_dump(scenario))
    return Rig(folder, path, seed)


@pytest.mark.heavy
def test_a_stack_in_a_trays_corner_keeps_its_height_so_that_only_its_top_is_picked(tmp_path, monkeypatch):
    def corners_first(scene, target, *others):
        spots, _ = spots_on(scene, target, *others)
        return spots, 0.1 * np.hypot(*(spots - target.position[:2]).T)

    spots_on = placements._spots_on
    monkeypatch.setattr(placements, "_spots_on", corners_first)
    with four_blocks(tmp_path, 1753) as rig:
        for text in ("red block on the tray", "blue block on the red block", "blue block on the table"):
            assert rig.run(f"Put the {text}.").status == "succeeded"
        heights = {name: body.bottom for name, body in rig.world.bodies().items()}
        assert (heights["red"], heights["blue"]) == pytest.approx((0.008, 0), abs=0.002)


@pytest.mark.heavy
def test_the_arm_rises_again_from_a_tray_near_its_base(tmp_path):
    with four_blocks(tmp_path, 1752) as rig:
        for color in ("blue", "yellow"):
            assert rig.run(f"Put the {color} block on the tray.").status == "succeeded"
            assert not any("reach" in event.summary for event in rig.history())


@pytest.mark.heavy
def test_a_thing_is_set_aside_only_where_the_arm_can_go_straight_down(tmp_path):
    with Rig(tmp_path, "day", 1704, vary_scene=True) as rig:
        assert rig.run_tasks() is None


@pytest.mark.heavy
def test_a_block_is_put_clear_of_a_trays_corner_so_that_its_pick_leaves_the_tray_in_place(tmp_path):
    with Rig(tmp_path, "count", 1843, vary_scene=True) as rig:
        rig.run()
        rig.assert_success()
        tray = rig.world.bodies()["tray"]
        assert math.dist(rig.world.bodies()["block"].middle[:2], tray.middle[:2]) < 0.09
        assert rig.history("external_disturbance") == []


@pytest.mark.heavy
def test_an_arm_that_passes_over_the_bowl_is_waited_for_and_nothing_is_heaped(tmp_path):
    with Rig(tmp_path, "recall-order", 1703, vary_scene=True) as rig:
        rig.run()
        rig.assert_success()
        assert any("in the way above" in event.summary for event in rig.history("skill_failed"))


@pytest.mark.heavy
def test_a_cups_wall_is_no_glimpse_of_a_block_of_its_hue(tmp_path):
    with Rig(tmp_path, "shell-game", seed=349) as rig:
        assert {thing.color for thing in rig.scenario.objects} == {"white", "black"}
        rig.run()
        rig.assert_success()


def test_a_repair_can_be_traced_to_the_frames_that_caused_it(table):
    rig = table("red bowl", disturbances=TAKEN_OUT)
    task = rig.run()
    rig.assert_success()
    (disturbance,) = rig.history("external_disturbance")
    assert task.subgoals[-1].trigger_event_id == disturbance.event_id
    (fallen,) = [f for f in rig.memory.facts(include_inactive=True) if f.goal and f.status != "active"]
    assert rig.memory.why(fallen.fact_id).felled_by.evidence_ids == (disturbance.event_id,)
    stamps_ns = [rig.memory.frame(frame_id).stamp_ns for frame_id in disturbance.evidence_refs]
    assert max(stamps_ns) - min(stamps_ns) >= 250_000_000


@pytest.mark.parametrize(("dependencies", "status"), [("recompute", "succeeded"), ("direct-only", "failed")])
@pytest.mark.heavy
def test_dependency_controls(table, dependencies, status):
    config = panda(supervisor=SupervisorConfig(dependencies=dependencies))
    rig = table("red bowl", config, disturbances=TAKEN_OUT)
    assert rig.run().status == status
    assert rig.world.score().success == bool(rig.history("repair_queued")) == (status == "succeeded")


def test_a_goal_that_the_plan_undoes_is_not_repaired(table):
    instruction = "Put the red block in the bowl, then take it out."
    rig = table("red bowl", instruction=instruction, goal=[["on", "red", "table"]])
    rig.run()
    rig.assert_success()
    assert len(rig.history("skill_completed")) == 4
    assert not rig.history("repair_queued")


@pytest.mark.parametrize(
    "instruction", ["Put the purple block in the bowl", "Put the block in the bowl", "Juggle"]
)
def test_nothing_moves_on_an_instruction_that_cannot_be_grounded(table, instruction):
    rig = table("red blue bowl")
    task = rig.run(instruction)
    assert task.status in ("failed", "review")
    assert "red block" in task.reason
    assert not rig.history("skill_started")


@pytest.mark.parametrize("instruction", [" \n", "go " * 5000], ids=["empty", "long"])
def test_an_empty_or_overlong_instruction_starts_no_task(table, instruction):
    rig = table("red bowl")
    with pytest.raises(RobomemError, match="the instruction is"):
        rig.start(instruction)
    assert rig.task.status == "idle"


def behind_a_hand(frame):
    rgb, depth_m = frame.rgb.copy(), frame.depth_m.copy()
    rgb[:, 110:], depth_m[:, 110:] = (224, 172, 140), 0.25
    return replace(frame, rgb=rgb, depth_m=depth_m)


def test_a_hand_in_front_of_the_cameras_changes_no_fact(table):
    rig = table("red bowl")
    rig.run()
    before = rig.state().facts
    rig.tamper = lambda frames: FrameSet(tuple(map(behind_a_hand, frames.frames)), frames.joints)
    for _ in range(30):
        rig.driver.wait()
    assert {entity.state for entity in rig.observer.entities} == {"hidden"}
    assert rig.state().facts == before


def test_a_gap_in_the_frames_during_a_shuffle_makes_it_ask(tmp_path):
    with Rig(tmp_path, "shell-game", seed=3) as rig:
        rig.tamper = lambda frames: None if 7.0 < rig.world.time_s < 8.5 else frames
        assert rig.run().status == "review"
        assert not rig.history("skill_started")
        (doubt,) = [fact for fact in rig.state().facts if fact.value == "unresolved"]
        assert doubt.predicate == "covered_by"

        # The operator knows that the block ends in slot `seed` modulo the number of cups.
        cups = sorted((e for e in rig.observer.entities if e.shape == "cup"), key=lambda e: e.position[1])
        stated = Proposition.of("covered_by", doubt.subject_entity_id, cups[3 % len(cups)].entity_id)
        rig.tell("state", Delta(fact=stated, after="true"))
        rig.play()
        rig.assert_success()


@pytest.mark.parametrize("restart", [False, True])
def test_a_block_covered_in_one_task_is_fetched_in_the_next(table, restart):
    rig = table("red cup", goal=[["held_by", "red", "arm"]])
    assert rig.run("Cover the red block with the cup.").status == "succeeded"
    if restart:  # frames are missed, but one cup cannot be taken for another
        rig.restart_observer()
        rig.restart_supervisor()
    rig.run("Fetch the red block.")
    rig.assert_success()


def test_a_fresh_task_does_not_know_what_was_covered(table):
    rig = table("red cup", goal=[["covered_by", "red", "cup"]])
    rig.run("Cover the red block with the cup.")
    assert rig.run("Fetch the red block.", remember=False).status in ("review", "failed")
    assert not rig.history("skill_started")


def test_a_dozing_observer_keeps_look_alike_covers_apart_and_wakes_for_a_shuffle(tmp_path):
    with Rig(tmp_path, "shell-game", 2) as rig:
        read, unread = rig.observer._read, []
        rig.observer._read = lambda frames, **how: (unread.clear(), read(frames, **how))
        rig.driver.listeners.append(unread.append)
        for begin in (rig.world.start_show, lambda: None):
            rig.driver.wait()
            until(lambda: len(unread) > 20, "it to doze", rig.driver.wait)
            begin()
            until(lambda: rig.world.score().show_over, "the show", rig.driver.wait)
        rig.run(rig.scenario.instruction)
        rig.assert_success()


def test_a_block_that_falls_from_fingers_that_stay_apart_keeps_its_id(table):
    rig = table("red bowl", goal=[["inside", "red", "bowl"]])
    rig.start("Put the red block in the bowl.")
    rig.play(until=lambda: rig.history("skill_completed"))
    rig.driver.grip(rig.driver.read().positions[rig.config.robot.gripper.joint] + 0.003, 0.01)
    for _ in range(10):
        rig.driver.wait()
    rig.play()
    rig.assert_success()
    assert [entity.shape for entity in rig.observer.entities].count("block") == 1


@pytest.mark.heavy
def test_half_hidden_things_are_neither_doubled_nor_sunk_into_their_tray(tmp_path):
    with Rig(tmp_path, "revise", 2, vary_scene=True) as rig:
        rig.run()
        rig.assert_success()
        assert len(rig.history("external_disturbance")) == 1


def test_a_grasp_that_no_frame_showed_is_known_afterwards(table):
    rig = table("red bowl", goal=[["inside", "red", "bowl"]])
    rig.start("Put the red block in the bowl.")
    rig.tamper = lambda frames: None if rig.task.attempt and not rig.history("skill_ended") else frames
    rig.play()
    rig.assert_success()
    assert not rig.history("skill_failed")


@pytest.mark.parametrize(("patience_s", "status"), [(1, "succeeded"), (0, "failed")])
def test_a_patient_planner_draws_the_arm_back_before_it_gives_a_thing_up(table, patience_s, status):
    rig = table("red bowl", config=panda(planner=PlannerConfig(patience_s=patience_s)))
    rig.tamper = lambda frames: (
        frames
        if rig.history("skill_started")
        else FrameSet(tuple(map(behind_a_hand, frames.frames)), frames.joints)
    )
    assert rig.run().status == status
    assert [event.action_type for event in rig.history("skill_started")][:1] == ["retract"] * patience_s


def test_a_thing_that_is_not_there_is_given_up_after_one_drawing_back(table):
    rig = table("red bowl", config=panda(planner=PlannerConfig(patience_s=1)))
    assert 'cannot find "the green block"' in rig.run("Pick up the green block.").reason
    assert [event.action_type for event in rig.history("skill_started")] == ["retract"]


@pytest.mark.parametrize("strength", [0.7, 1.3])
def test_white_grey_and_black_are_told_apart_in_the_dimmest_and_brightest_light(tmp_path, strength):
    class Lit(Rig):
        def make_world(self, name, seed, _):
            scenario = load_scenario(name, seed)
            scenario = replace(scenario, scene=replace(scenario.scene, light_strength=strength))
            return scenario, MujocoWorld(scenario, RobotSpec.of(self.config.robot))

    labels = ["black block", "grey block", "grey bowl", "white block", "white bowl"]
    objects = [{"id": n.replace(" ", "_"), "color": n.split()[0], "shape": n.split()[1]} for n in labels]
    scenario = {"instruction": "Look.", "objects": objects, "goal": [["inside", "grey_block", "grey_bowl"]]}
    (tmp_path / "lit.yaml").write_text(yaml.safe_dump(scenario))
    with Lit(tmp_path, tmp_path / "lit.yaml") as rig:
        for _ in range(5):
            rig.driver.wait()
        assert sorted(entity.label for entity in rig.observer.entities) == labels


@pytest.mark.parametrize("seed", [3, 6])
@pytest.mark.heavy
def test_a_block_that_slides_in_a_carried_bowl_is_not_taken_for_gone(tmp_path, seed):
    with Rig(tmp_path, "revise", seed) as rig:
        model = rig.world._model
        loose = (model.body_dofnum == 6) & (model.body_mass < 0.1)  # the blocks and the bowl
        model.geom_friction[loose[model.geom_bodyid], 0] = 0.02
        rig.run()
        rig.assert_success()
        assert len(rig.history("external_disturbance")) == 1
