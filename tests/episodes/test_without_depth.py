"""The whole loop, with cameras that measure no depth."""

import json
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from model_server import ModelServer
from policy_rig import PolicyRig, with_policy, word_policy_server
from rig import Rig, color_panda
from robomem.config import ModelConfig, PerceptionConfig
from robomem.records import Attempt, Pose, Skill, Target
from robomem_bringup import config_dir

AGREES = {"reason": "It is there.", "outcome": "success"}


def test_two_views_give_each_things_place_and_size(tmp_path):
    with Rig(tmp_path, "revise", 2, config=color_panda(), vary_scene=True) as rig:
        rig.driver.wait()
        entities = {entity.label: entity for entity in rig.observer.entities}
        assert len(entities) == len(rig.world.bodies())
        for body in rig.world.bodies().values():
            entity, size = entities[f"{body.thing.color} {body.thing.shape}"], body.thing.size
            # A Panda's fingers open 9 mm wider than a thing on each side.
            assert entity.position[:2] == pytest.approx(body.middle[:2], abs=0.005)
            assert entity.size == pytest.approx((*[2 * size.half_width] * 2, size.height), abs=0.008)
            assert entity.is_container == (body.thing.shape == "bowl")


def test_a_block_that_is_taken_out_of_the_bowl_is_put_back(table):
    taken = [{"when": ["inside", "red", "bowl"], "move": "red", "to": "table"}]
    rig = table("red bowl", config=color_panda(), disturbances=taken)
    rig.run()
    rig.assert_success()
    assert len(rig.history("repair_queued")) == 1
    assert (
        max(d.confidence for e in rig.history() for d in e.predicate_deltas if d.fact.predicate == "on") < 1
    )


def test_a_point_that_shows_no_known_thing_is_gripped_blindly(table):
    rig = table("red bowl", config=color_panda())
    skill = rig.ground(Skill(kind="pick", target=Target(pose=Pose(position=(0.6, -0.3, 0.0))))).skill
    assert (skill.target.entity_id, skill.width_m) == ("", rig.config.robot.gripper.open_width_m)
    assert not rig.execute(Attempt(attempt_id="a", skill=skill), lambda: True).error_code


def hide_red_in_the_bowl(rig, cameras):
    """Paint the block in the bowl's colour once it is let go, as if it had sunk. Return when that began."""

    def tamper(frames):
        if rig.world.bodies()["red"].middle[1] < 0 or rig.world.joints()["panda_finger_joint1"] < 0.02:
            return frames
        hidden = [frame for frame in frames.frames if frame.camera in cameras]
        painted = {frame: np.where(frame.rgb[..., 1:2] < 50, (150, 110, 100), frame.rgb) for frame in hidden}
        shown = (replace(f, rgb=painted[f].astype(np.uint8)) if f in painted else f for f in frames.frames)
        return replace(frames, frames=tuple(shown))

    rig.tamper = tamper


@pytest.mark.heavy
def test_what_is_not_seen_in_a_container_is_looked_for_from_the_wrist_and_then_asked_about(table):
    rig = table("red bowl", config=color_panda())
    hide_red_in_the_bowl(rig, ("front", "wrist"))
    task = rig.run()
    assert task.status == "review"
    assert "whether the red block went in, or fell behind" in task.reason
    assert "Looks closer at the white bowl" in [event.summary for event in rig.history("skill_started")]
    assert not [fact for fact in rig.state().facts if (fact.predicate, fact.value) == ("inside", "true")]


@pytest.mark.heavy
@pytest.mark.parametrize(("outcome", "status"), [("success", "succeeded"), ("failure", "review")])
def test_a_verifier_decides_between_in_and_behind(table, outcome, status):
    with ModelServer([AGREES, AGREES | {"outcome": outcome}]) as server:
        perception = PerceptionConfig(verifier=ModelConfig(name="scripted", base_url=server.url))
        rig = table("red bowl", config=color_panda(perception=perception))
        hide_red_in_the_bowl(rig, ("front", "wrist"))
        assert rig.run().status == status


@pytest.mark.heavy
@pytest.mark.parametrize("task", ["revise", "recall-order", "shell-game"])
def test_with_a_policy(tmp_path, task):
    with word_policy_server("droid_franka") as server:
        config = with_policy(server.url, "droid_franka").but(cameras=color_panda().cameras)
        with PolicyRig(tmp_path, task, 0, config=config) as rig:
            rig.run()
            rig.assert_success()
            assert len(rig.history("repair_queued")) == rig.world.score().disturbances_fired


@pytest.mark.heavy
@pytest.mark.graph
@pytest.mark.timeout(600)
@pytest.mark.parametrize("task", ["revise", "shell-game"])
def test_over_the_ros_graph(tmp_path, task):
    words = ["--config", config_dir() / "panda_color_sim.yaml", "--scenario", task, "--seeds", "5", "--json"]
    done = subprocess.run(
        ["robomem", "eval", *words], cwd=tmp_path, capture_output=True, text=True, timeout=580
    )
    assert json.loads(done.stdout)["successes"] == 1, done.stderr


@pytest.mark.heavy
@pytest.mark.parametrize("cameras", [2, 1])
def test_a_block_behind_the_bowl_is_not_in_it(tmp_path, cameras):
    (scenario := tmp_path / "scenario.yaml").write_text(
        """
        instruction: Put the red block in the bowl.
        objects:
          - {id: bowl, shape: bowl, color: white, position: [0.55, 0.0]}
          - {id: red, shape: block, color: red, position: [0.454, 0.0]}
        goal: [[inside, red, bowl]]
        """
    )
    with Rig(tmp_path, scenario, config=color_panda()) as rig:
        rig.tamper = lambda frames: replace(frames, frames=frames.frames[:cameras])
        for _ in range(20):
            rig.driver.wait()
        assert (
            rig.observer.support_of(next(e.entity_id for e in rig.observer.entities if e.color == "red"))
            == "table"
        )
