"""`robomem calibrate` as a user runs it: on a bag, on a running stack, and with bad input."""

import json
import os
import subprocess

import pytest
import yaml

from posed_arm import PosedArm, error_of
from rig import panda
from robomem.config import CameraConfig, SimulationConfig
from robomem.records import Pose
from robomem.robot.transforms import from_pose
from stack import Command, running, until

SIMULATION = SimulationConfig(clock="stepped", scenario="revise", seed=5, vary_scene=True)


def robomem(folder, *words, domain=None):
    environment = os.environ | ({} if domain is None else {"ROS_DOMAIN_ID": str(domain)})
    return subprocess.run(
        ["robomem", *map(str, words)],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
        timeout=900,
    )


@pytest.fixture
def truth(tmp_path):
    """Writes guess.yaml, whose poses are 10 cm and 10 degrees off."""
    with PosedArm(panda(), SIMULATION.seed) as arm:
        arm.guessed().save(tmp_path / "guess.yaml")
        return arm.truth


def assert_found(cameras, truth):
    assert [camera["name"] for camera in cameras] == ["front", "wrist"]
    for camera in cameras:
        error_mm, error_deg = error_of(from_pose(Pose(**camera["pose"])), truth[camera["name"]])
        print(f"{camera['name']}: {error_mm:.1f} mm, {error_deg:.2f} degrees")
        assert error_mm < 5 and error_deg < 0.5


@pytest.mark.heavy
def test_a_bag_that_is_not_there_is_named(tmp_path):
    panda().save(tmp_path / "arm.yaml")
    done = robomem(tmp_path, "calibrate", "--config", "arm.yaml", "--bag", "lost", "--json")
    assert (done.returncode, done.stdout, done.stderr) == (2, "", "robomem: lost: no such file or folder\n")


@pytest.mark.heavy
@pytest.mark.graph
@pytest.mark.timeout(1800)
def test_the_bag_of_a_task_gives_yaml_that_fits_the_config(tmp_path, truth):
    recorded = robomem(tmp_path, "demo", "--bag", "--vary-scene", "--seed", SIMULATION.seed, "--out", "run")
    assert recorded.returncode == 0, recorded.stderr
    done = robomem(tmp_path, "calibrate", "--config", "guess.yaml", "--bag", "run")
    assert done.returncode == 0, done.stderr
    cameras = yaml.safe_load(done.stdout)["cameras"]
    assert_found(cameras, truth)
    assert CameraConfig(color_topic="c", info_topic="i", **cameras[1]).link == "panda_hand_tcp"
    assert (tmp_path / "calibration.png").is_file()


@pytest.mark.heavy
@pytest.mark.graph
@pytest.mark.timeout(1800)
def test_the_arm_moves_only_with_the_flag_and_obeys_a_stop(tmp_path, truth):
    words = ("calibrate", "--config", "guess.yaml", "--json")
    with running(panda().but(simulation=SIMULATION), tmp_path / "run") as (client, _, domain):
        listened = robomem(tmp_path, *words, "--wait", 2, domain=domain)
        assert (listened.returncode, "only one pose" in listened.stderr) == (2, True), listened.stderr

        with Command(tmp_path, domain, "robomem", *words, "--move") as stopped:
            stopped.wait_for("Pose 1 of")
            client.stop()
            assert stopped.wait() == 2
        assert "stopped by the operator" in stopped.output and "Pose 4" not in stopped.output
        client.answer("continue")

        toured = robomem(tmp_path, *words, "--move", domain=domain)
        assert toured.returncode == 0, toured.stderr
        assert_found(json.loads(toured.stdout)["cameras"], truth)

        client.start("Put the block in the bowl.", watch_first=True)
        until(lambda: client.task.status == "watching", "the task")
        refused = robomem(tmp_path, *words, "--move", domain=domain)
        assert (refused.returncode, "has a task" in refused.stderr) == (2, True), refused.stderr
