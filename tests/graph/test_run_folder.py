"""A refusal changes nothing in a run's folder, and a running stack keeps the config that it started with."""

import os
import signal
import sys

import pytest

from rig import panda
from robomem.errors import RobomemError
from robomem.memory import Memory
from robomem_cli import main
from robomem_cli.commands import up
from robomem_eval.folders import anonymized
from robomem_ros.bags import replay
from robomem_ros.client import Client
from robomem_ros.launching import graph
from robomem_ros.launching.folders import locked_folder
from robomem_ros.launching.processes import Processes
from stack import until

pytestmark = pytest.mark.graph


def files(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def run(tmp_path):
    """A dry run's folder."""
    config = panda()
    graph.describe(config.but(executor=config.executor.but(dry_run=True)), tmp_path / "run")
    return tmp_path / "run"


@pytest.fixture
def refusal(domain, monkeypatch, capsys):
    """Runs a command that must be refused, and returns its line."""
    monkeypatch.setenv("ROS_DOMAIN_ID", str(domain))
    monkeypatch.setattr(up, "_DISCOVERY_S", 0)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def refused(*words):
        monkeypatch.setattr(sys, "argv", ["robomem", *map(str, words)])
        with pytest.raises(SystemExit) as ending:
            main.main()
        assert ending.value.code == 2
        return capsys.readouterr().err

    return refused


def starts_nothing(_):
    raise RobomemError("a node refuses")


@pytest.mark.parametrize("command", ["up", "demo"])
@pytest.mark.parametrize("by_hand", [False, True], ids=["a stack", "a node started by hand"])
def test_a_folder_in_use_is_refused_untouched(run, refusal, monkeypatch, command, by_hand):
    monkeypatch.setattr(Processes, "__enter__", starts_nothing)
    Memory(run / graph.DATABASE).close()
    with Memory(run / graph.DATABASE) if by_hand else locked_folder(run):
        before = files(run)
        assert ("another writer" if by_hand else "a stack is running") in refusal(command, "--out", run)
        assert files(run) == before


def test_a_replay_and_a_sweep_leave_a_folder_in_use_alone(run, monkeypatch):
    monkeypatch.setattr(replay.reader, "check", lambda *_: None)
    before = files(run.parent)
    for use in (replay.prepared(run / "bag", panda(), run), anonymized(run, run.parent)):
        with locked_folder(run), pytest.raises(RobomemError, match="a stack is running"), use:
            pass
    assert files(run.parent) == before


def test_a_start_that_is_refused_leaves_the_earlier_run_as_it_was(run, refusal, monkeypatch):
    monkeypatch.setattr(Processes, "__enter__", starts_nothing)
    Memory(run / graph.DATABASE).close()
    before = files(run)
    assert "a node refuses" in refusal("up", "--out", run)
    config = panda()
    config.but(robot=config.robot.but(urdf="", urdf_topic="/urdf")).save(run.parent / "arm.yaml")
    assert "give robot.urdf" in refusal("demo", "--config", run.parent / "arm.yaml", "--out", run)
    assert files(run) == before


def test_a_restarted_node_has_the_config_that_it_started_with(tmp_path, domain):
    described = graph.describe(panda(), tmp_path, nodes=("memory",))[:1]
    with Processes(described, tmp_path, domain=domain) as processes:
        os.kill(processes.pids["memory"], signal.SIGKILL)
        (tmp_path / graph.CONFIG).write_text("half: [edited")
        until(processes.restart_dead, "the restart")
        with Client(domain=domain) as client:
            until(lambda: not processes.restart_dead() and client._task, "the memory")
