"""What each preset sends, and what the arm makes of the answer."""

import json

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from droid_controller import droid_travel
from policy_bench import still
from robomem.execution.policy.actions import timed
from robomem.records import SkillError, Target
from robomem.robot.transforms import pointing_down

RED, BLUE, BLACK = [255, 0, 0], [0, 0, 255], [0, 0, 0]


def sent(bench, *arguments, **fields):
    assert bench.run(*arguments, **fields).error_code == SkillError.NONE
    return bench.server.observations[0]


def test_droid_gets_padded_images_and_a_gripper_that_counts_closing(bench):
    droid = bench("droid")
    droid.finger = 0.03
    request = sent(droid)
    assert request.pop("prompt") == "wipe the table"
    assert request.pop("observation/joint_position") == pytest.approx(droid.home)
    assert request.pop("observation/gripper_position") == pytest.approx([0.25])
    for key, color in (("observation/exterior_image_1_left", RED), ("observation/wrist_image_left", BLUE)):
        image = request.pop(key)
        assert (image.shape, image.dtype) == ((224, 224, 3), np.uint8)
        assert image[:, 100].tolist() == [BLACK] * 28 + [color] * 168 + [BLACK] * 28
    assert not request


def test_droid_runs_eight_clipped_steps(bench):
    chunk = np.zeros((15, 8))
    chunk[:, 0], chunk[:, 6], chunk[4:, 7] = 0.1, -7.0, 0.6
    droid = bench("droid", lambda _: chunk)
    assert droid.run().chunks == 1
    assert droid.q - droid.home == pytest.approx([0.068, 0, 0, 0, 0, 0, -0.68])
    assert droid.grips == [0.04, 0.0]


def test_droid_moves_the_arm_about_as_far_as_droids_own_controller_would(bench):
    chunk = np.zeros((15, 8))
    chunk[:, :7] = 0.2
    droid = bench("droid", lambda _: chunk)
    droid.run()
    theirs = [droid_travel(droid.robot, [0.2 * joint] * 8) @ joint for joint in np.eye(7)]
    ratios = (droid.q - droid.home) / theirs
    assert (ratios > 1 / 1.5).all() and (ratios < 1.5).all(), ratios


def test_droid_jointpos_runs_eight_absolute_steps(bench):
    def turn(request):
        chunk = np.tile([*request["observation/joint_position"], 1.0], (15, 1))
        chunk[:, 0] = 0.01 * np.arange(1, 16)
        return chunk

    droid = bench("droid_jointpos", turn)
    droid.run()
    assert (droid.q - droid.home, droid.grips) == (pytest.approx([0.08, *[0] * 6], abs=1e-6), [0.0])


def test_robomme_is_reset_and_gets_its_subgoal_with_row_before_column(bench):
    robomme = bench("robomme")
    request = sent(robomme, "pick up the cube", target=Target(pose=pointing_down((0.5, 0.2, 0.0), 0.0)))
    assert robomme.server.requests[0] == {"reset": True}
    assert request["prompt"] == request["simple_subgoal"] == "pick up the cube"
    assert request["grounded_subgoal"] == "pick up the cube at <128, 80>"  # column 100 of 320
    assert request["observation/image"].shape == (256, 256, 3)
    assert request["observation/state"] == pytest.approx([*robomme.home, 0.04])


def test_robomme_runs_sixteen_absolute_steps_and_closes_at_minus_one(bench):
    def turn(request):
        chunk = still(request)
        chunk[:, 0], chunk[10:, 7] = 0.01 * np.arange(1, 21), -1
        return chunk

    robomme = bench("robomme", turn)
    robomme.run()
    assert (robomme.q[0], robomme.grips) == (pytest.approx(0.16), [0.04, 0.0])


def test_droid_franka_gets_channels_first_and_is_asked_for_each_step(bench):
    franka = bench("droid_franka", check_every_chunks=2)
    franka.finger = 0.01
    request = sent(franka, "follow the [PLAN] on the card")
    assert [sorted(one) for one in franka.server.requests] == [
        ["__reset__"],
        *[["embodiment_type", "frequency", "images", "state", "task"], *[[]] * 15] * 2,
    ]
    assert request["task"] == "follow the [plan] on the card"
    assert (request["embodiment_type"], request["frequency"]) == ("Droid_Franka", 15)
    assert {key: (image.shape, image[:, 0, 0].tolist()) for key, image in request["images"].items()} == {
        "exterior_image": ((3, 240, 320), RED),
        "wrist_image": ((3, 240, 320), BLUE),
        "dummy_wrist_right": ((3, 224, 224), BLACK),
    }
    assert request["state"]["right_gripper"] == pytest.approx([0.25])


@pytest.mark.parametrize("preset", ["droid_franka", "robomme"])
def test_each_skill_begins_with_a_reset(bench, preset):
    both = bench(preset)
    both.run("wipe the table")
    both.run("wipe the plate")
    told = [r.get("task") or r.get("prompt") or "reset" for r in both.server.requests if r]
    assert told == ["reset", "wipe the table", "reset", "wipe the plate"]


@pytest.mark.parametrize("arm_key", ["right_arm", "joint_position"])
def test_a_part_that_g05_leaves_out_is_held(bench, arm_key):
    chunks = [
        lambda state: {"right_gripper": np.zeros((16, 1))},
        lambda state: {arm_key: np.tile(state["right_arm"] + 0.1, (16, 1))},
        lambda state: {"left_arm": np.ones((16, 6))},
    ]
    franka = bench("droid_franka", lambda request: chunks.pop(0)(request["state"]), check_every_chunks=3)
    assert franka.run().chunks == 3
    assert (franka.q - franka.home, franka.grips) == (pytest.approx([0.1] * 7, abs=1e-6), [0.0])


def test_r1_lite_has_a_gripper_from_0_to_100_and_a_ramp_is_one_command(bench):
    ramp = np.array([*np.linspace(90, 25, 8), *[25] * 8])[:, None]
    r1 = bench("r1_lite", lambda request: still(request) | {"right_gripper": ramp})
    request = sent(r1)
    assert list(request["images"]) == ["head_rgb", "right_wrist_rgb", "left_wrist_rgb"]
    state = {part: vector.tolist() for part, vector in request["state"].items() if part != "right_arm"}
    assert state == {"left_arm": [0] * 6, "left_gripper": [0], "right_gripper": [100]}
    assert r1.grips == [pytest.approx(0.01)]


def test_a_fine_tune_needs_only_config(bench):
    mapping = {
        "protocol": "openpi",
        "cameras": {"hand": "wrist"},
        "state": {"proprio": ["gripper", "torso", 1.5, "joints"]},
        "actions": {"actions": ["unused", "gripper", "joints"]},
        "joint_unit_rad": np.pi / 180,
        "rate_hz": 30,
        "gripper_state": {"open": 80, "closed": 0},
        "gripper_action": {"open": 0, "closed": 255},
        "binary_gripper": False,
    }
    tuned = bench(model=lambda r: np.array([[9, 51, *(r["proprio"][3:] + 5)]]), mapping=mapping)
    request = sent(tuned)
    assert (list(request), request["hand"][0, 0].tolist()) == (["hand", "proprio", "prompt"], BLUE)
    assert request["proprio"] == pytest.approx([80, 0.3, 1.5, *np.degrees(tuned.home)])
    assert np.degrees(tuned.q - tuned.home) == pytest.approx([5] * 7, abs=1e-4)
    assert tuned.grips == [pytest.approx(0.032)]


def test_a_state_with_an_unknown_joint_lists_the_known_ones(bench):
    result = bench(change={"state": {"state": ["elbow"]}}).run()
    assert result.error_code == SkillError.UNSUPPORTED
    assert "'elbow'; choose from panda_joint1" in result.message


@settings(max_examples=50, derandomize=True, deadline=None)
@given(arrays(float, st.tuples(st.integers(2, 20), st.just(3)), elements=st.floats(-0.25, 0.25)))
def test_a_chunk_is_slowed_to_the_arms_speed_and_never_hurried_or_bent(moves):
    path, max_speed = moves.cumsum(axis=0), np.array([0.5, 1.0, 2.0])
    trajectory = timed(path, 15, max_speed)
    durations = np.diff(trajectory.times_s)
    assert (trajectory.positions == path).all()
    assert durations.min() >= 1 / 15 - 1e-9
    assert (np.abs(moves[1:]) <= np.outer(durations, max_speed) + 1e-9).all()


def test_the_newest_exchanges_are_kept_within_their_limit(bench, tmp_path):
    (folder := tmp_path / "policy").mkdir()
    (folder / "notes.txt").write_text("mine")
    for _ in range(2):  # the second executor goes on from the first one's files
        bench(check_every_chunks=5, keep_mb=0.02).run()
    assert 10_000 < sum(path.stat().st_size for path in folder.glob("0*")) <= 20_000
    assert (folder / "notes.txt").exists() and not (folder / "000001.json").exists()
    exchange = json.loads((folder / "000010.json").read_text())
    assert (exchange["instruction"], np.shape([s["actions"] for s in exchange["actions"]])) == (
        "wipe the table",
        (15, 8),
    )
    image = cv2.imread(str(folder / exchange["images"]["observation/exterior_image_1_left"]))
    assert image[112, 112, ::-1] == pytest.approx(RED, abs=3)
