"""Upstream's own `ros2` command as the launcher and the client."""

import pytest

from robomem_ros.network import private_domain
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
            task.wait_for("SUCCEEDED")
        with ros2("topic", "echo", "--no-daemon", "--spin-time", "3", "--once", "/robomem/facts") as echo:
            echo.wait_for("predicate: goal_met")
        assert launch.interrupt() == 0
    assert "Traceback" not in launch.output
    assert processes_in(tmp_path) == []


def test_rqt_loads_the_plugin_with_its_arguments(tmp_path):
    environment = environment_with("rqt_gui", "rqt_gui_py", "PyQt5.QtWidgets")
    environment |= {"QT_QPA_PLATFORM": "offscreen", "XDG_CONFIG_HOME": str(tmp_path)}
    words = ("rqt", "--standalone", "robomem_rqt", "--args", "--namespace", "/left")
    with (
        private_domain() as domain,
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
