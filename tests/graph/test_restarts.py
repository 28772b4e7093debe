"""Nodes are killed in mid-task, and the task goes on from the database."""

import os
import random
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from rig import panda
from robomem.config import SimulationConfig
from robomem.memory import MemoryReader
from robomem_eval.client import ScoringClient
from robomem_eval.episode import Episode
from robomem_ros.client import Client
from robomem_ros.launching.graph import NODES, describe
from robomem_ros.launching.processes import Processes
from stack import until

pytestmark = pytest.mark.graph


def play(folder, scenario, seed, victims, moments):
    """Kills one victim at each of the moments, which count events that start or end a skill."""
    config = panda().but(simulation=SimulationConfig(clock="stepped", scenario=scenario, seed=seed))
    victims, started, count = list(victims), [], iter(range(10_000))

    def on_event(event, _):
        if event.event_type in ("skill_started", "skill_ended") and next(count) in moments and victims:
            os.kill(started[0].pids[victims.pop()], signal.SIGKILL)

    result = Episode(config, composed=False).run(folder, lambda _, tended: started.append(tended), on_event)
    assert not result.false_success, result.cause
    with MemoryReader(folder / "memory.db") as memory:
        assert memory.check() == []
        return result, victims, [event.event_type for event in memory.events()]


@pytest.mark.heavy
def test_each_node_is_killed_once_and_the_task_still_succeeds(tmp_path):
    result, spared, events = play(tmp_path, "revise", 5, NODES, {0, 3, 6, 9, 12, 15})
    assert (result.success, spared) == (True, []), result.cause
    assert "task_resumed" in events


def ports_of(pid):
    """The shared-memory ports that a process listens on."""
    locks = (os.path.realpath(link) for link in Path(f"/proc/{pid}/fd").iterdir())
    ports = (re.fullmatch(r"(/dev/shm/fastrtps_port(\d+))_el", lock) for lock in locks)
    return [Path(port[1]) for port in ports if port and int(port[2]) >= 7400]


def test_nodes_that_go_deaf_before_a_task_are_restarted_and_it_begins_once(tmp_path, domain):
    config, nodes = panda(), ("memory", "supervisor")
    with Processes(describe(config, tmp_path, nodes=nodes)[:-1], tmp_path, domain=domain) as processes:
        first = processes.pids
        with ScoringClient(config, domain) as client:
            until(lambda: client.ready, "the nodes")
        for pid in first.values():
            for port in ports_of(pid):
                port.unlink()
        with ScoringClient(config, domain) as client:
            rollout_id = client.begin(processes, "Put the red block in the bowl.")
            assert [event.event_type for event in client.events(rollout_id)].count("task_started") == 1
        assert not set(first.values()) & set(processes.pids.values())
    for node in nodes:
        assert "has lost this process's shared-memory port" in (tmp_path / f"logs/{node}.log").read_text()


def test_a_task_that_was_sent_to_a_dead_supervisor_begins_once_it_is_back(tmp_path, domain):
    described = describe(panda(), tmp_path, nodes=("memory", "supervisor"))[:-1]
    with (
        Processes(described, tmp_path, domain=domain) as processes,
        Client(domain=domain, timeout_s=40) as client,
    ):
        until(lambda: client.ready, "the nodes")
        os.kill(processes.pids["supervisor"], signal.SIGKILL)
        with ThreadPoolExecutor() as pool:
            started = pool.submit(client.start, "Put the red block in the bowl.")
            until(lambda: processes.restart_dead(), "the restart")
            events = client.events(started.result())
        assert [event.event_type for event in events].count("task_started") == 1


@pytest.mark.heavy
@pytest.mark.parametrize("seed", range(8))
def test_a_count_is_right_or_asked_about(tmp_path, seed):
    draw = random.Random(seed)
    result, _, _ = play(tmp_path, "count", seed, draw.sample(NODES, 6), set(draw.sample(range(16), 6)))
    assert result.success or (result.status == "review" and "cannot tell whether" in result.cause)
