"""Whole episodes in the optional worlds, over the ROS graph."""

import re

import pytest

from installed import require
from knowing_model import answers_for, knowing
from model_server import ModelServer
from pointed_policy import GRASP_Z_M, PointedPolicy
from policy_server import PolicyServer
from robomem.config import PolicyConfig, load_config
from robomem_bringup import config_dir
from robomem_ros.client import Client
from robomem_ros.launching.network import private_domain
from robomem_sim.worlds.maniskill.tasks import ROBOMME_TASKS
from stack import Command, processes_in
from upstream import environment_with

pytestmark = [pytest.mark.heavy, pytest.mark.graph, pytest.mark.timeout(900)]


def model_at(server):
    return {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "unused", "ROBOMEM_MODEL": "scripted"}


def test_gazebo_plays_a_scenario_file_with_its_disturbance(evaluate):
    result = evaluate("gazebo", "revise", 0)
    assert (result["success"], result["disturbances_fired"], result["repairs"]) == (True, 1, 1)


def test_a_stock_maniskill_task_is_judged_by_its_own_check(evaluate):
    result = evaluate("maniskill", "StackCube-v1", 0)
    assert (result["success"], result["status"]) == (True, "succeeded")


def test_the_benchmarks_own_planner_moves_the_arm(evaluate):
    assert evaluate("robomme", "PickXtimes", 1, "--executor", "benchmark")["status"] == "solved"


@pytest.mark.parametrize("task", ROBOMME_TASKS)
def test_the_skills_suffice_for_a_model_that_knows_the_answers(evaluate, tmp_path, task):
    episode = 2 if task == "InsertPeg" else 1  # in episode 1 another peg lies on the way to the hole
    (notes := tmp_path / "notes.yaml").write_text(f"{task}: Mind the order.\n")
    with ModelServer(knowing(answers_for(task, episode))) as server:
        result = evaluate(
            "robomme", task, episode, "--planner", "vlm", "--task-notes", notes, **model_at(server)
        )
    assert (result["status"], result["task_note"]) == ("solved", True), result["cause"]
    assert "Mind the order." in server.requests[0].text
    assert not any(task in asked.text + asked.system for asked in server.requests)
    stacks_files = (path for name in ("config.yaml", "memory.db*") for path in tmp_path.glob(f"out/*/{name}"))
    assert [task.encode() in path.read_bytes() for path in stacks_files][:2] == [False, False]


def test_the_models_point_reaches_openpi_as_the_grounded_subgoal(evaluate, tmp_path):
    answers, config = answers_for("VideoUnmask", 1), load_config(config_dir() / "panda_maniskill.yaml")
    script = PointedPolicy(config.robot, answers["projection"])
    with ModelServer(knowing(answers)) as model, PolicyServer("openpi", script) as policy:
        config.but(policy=PolicyConfig.model_validate({"url": policy.url, "mapping": "robomme"})).save(
            file := tmp_path / "config.yaml"
        )
        words = ("--config", file, "--planner", "vlm", "--executor", "openpi")
        result = evaluate("robomme", "VideoUnmask", 1, *words, **model_at(model))
    pointed = answers["replies"][0][0]["target"]
    sent = re.fullmatch(
        r"pick up the container at <(\d+), (\d+)>", policy.observations[0]["grounded_subgoal"]
    )
    # The model points at the top, and the policy is sent the grasp, which is straight below it.
    truth = script.spot(pointed["x"], pointed["y"], answers["tops_m"]["container"])
    assert script.spot(int(sent[2]) + 0.5, int(sent[1]) + 0.5, GRASP_Z_M) == pytest.approx(truth, abs=0.01)
    assert result["status"] == "solved"


@pytest.mark.parametrize("world", ["gazebo", "maniskill"])
def test_ros2_launch_takes_a_world(tmp_path, world):
    require(world)
    environment = environment_with("ros2launch", "launch_ros")
    words = ("ros2", "launch", "robomem_bringup", "sim.launch.py", f"world:={world}", "out:=run")
    with (
        private_domain() as domain,
        Command(tmp_path, domain, *words, environment=environment) as launch,
        Client(domain=domain, timeout_s=60) as client,
    ):
        client.start("Pick up the red block.")  # a stepped world stands still until then
        launch.wait_for("Sees ")
        assert launch.interrupt() == 0
    assert processes_in(tmp_path) == []
