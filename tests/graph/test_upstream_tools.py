"""Upstream's own `ros2` command as the launcher and the client."""

import pytest

from stack import Command, processes_in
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
