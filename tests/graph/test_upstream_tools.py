"""Upstream's own `ros2` command as the launcher and the client."""

import shutil
from pathlib import Path

import pytest

from rig import panda
from robomem_ros.client import Client
from stack import Command, bystander, processes_in, until
from upstream import environment_with

pytestmark = pytest.mark.graph


def test_ros2_launch_action_and_topic_echo(tmp_path, domain, one_block):
    environment = environment_with("ros2launch", "launch_ros", "ros2topic", "ros2action")

    def ros2(*words):
        return Command(tmp_path, domain, "ros2", *words, environment=environment)

    arguments = (f"scenario:={one_block.name}", "clock:=stepped", "out:=run")
    with ros2("launch", "robomem_bringup", "sim.launch.py", *arguments) as launch:
        launch.wait_for("Give it a task")
        goal = "{instruction: put the red block in the bowl}"
        with ros2(
            "action", "send_goal", "/robomem/run_task", "robomem_interfaces/action/RunTask", goal
        ) as task:
            assert (task.wait(), "SUCCEEDED" in task.output) == (0, True), task.output
        with ros2("topic", "echo", "--no-daemon", "--spin-time", "3", "--once", "/robomem/facts") as echo:
            echo.wait_for("predicate: goal_met")
        assert launch.interrupt() == 0
    assert "Succeeded" in next(tmp_path.glob("run/logs/memory*")).read_text()
    assert "Traceback" not in launch.output
    assert processes_in(tmp_path) == []


def test_rqt_loads_the_plugin_with_its_arguments(tmp_path, domain):
    environment = environment_with("rqt_gui", "rqt_gui_py", "PyQt5.QtWidgets")
    environment |= {"QT_QPA_PLATFORM": "offscreen", "XDG_CONFIG_HOME": str(tmp_path)}
    words = ("rqt", "--standalone", "robomem_rqt", "--args", "--namespace", "/left")
    with (
        bystander(domain) as (node, spin),
        Command(tmp_path, domain, *words, environment=environment) as rqt,
    ):
        until(
            lambda: rqt.process.poll() is not None or node.count_subscribers("/left/queue"),
            "the plugin",
            spin,
        )
        assert rqt.process.poll() is None, rqt.output
    assert "Traceback" not in rqt.output


def test_the_memory_alone_serves_a_database_and_opens_rqt(tmp_path, domain):
    environment = environment_with("ros2launch", "launch_ros", "rqt_gui", "PyQt5.QtWidgets")
    environment |= {"QT_QPA_PLATFORM": "offscreen", "XDG_CONFIG_HOME": str(tmp_path)}
    shutil.copy(Path(__file__).parents[1] / "memory/format-1.db", tmp_path / "memory.db")
    words = (
        "ros2",
        "launch",
        "robomem_bringup",
        "memory.launch.py",
        "out:=.",
        "namespace:=left",
        "rqt:=true",
    )
    with Command(tmp_path, domain, *words, environment=environment) as launch:
        with bystander(domain) as (node, spin):
            until(lambda: node.count_subscribers("/left/queue"), "the plugin", spin)
        with Client("left", domain=domain, timeout_s=60) as client:
            assert len(client.events()) == 23
    assert "Traceback" not in launch.output
    assert processes_in(tmp_path) == []


def test_with_a_config_the_memory_watches_and_cannot_command(tmp_path, domain):
    environment = environment_with("ros2launch", "launch_ros")
    panda().but(simulation=None).save(tmp_path / "arm.yaml")
    words = (
        "ros2",
        "launch",
        "robomem_bringup",
        "memory.launch.py",
        "config:=arm.yaml",
        "use_sim_time:=true",
    )
    with Command(tmp_path, domain, *words, environment=environment), bystander(domain) as (node, spin):
        expected = {"camera", "observer", "memory"}
        until(lambda: expected <= set(node.get_node_names()), "the nodes", spin)
        until(lambda: node.count_subscribers("/clock"), "the clock's subscriber", spin)
        assert [info.node_name for info in node.get_subscriptions_info_by_topic("/clock")] == ["memory"]
        assert node.count_publishers("/robomem/arm_controller/joint_trajectory") == 0
