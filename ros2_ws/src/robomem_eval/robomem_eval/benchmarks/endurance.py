"""Measures how the RAM and the database of one stack grow over an hour of tasks."""

import resource
import sqlite3
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import yaml

from robomem.config import SimulationConfig, load_config
from robomem.errors import RobomemError
from robomem_bringup import config_dir
from robomem_eval.benchmarks.result import BenchmarkResult
from robomem_eval.client import ScoringClient
from robomem_ros.launching import graph
from robomem_ros.launching.network import private_domain
from robomem_ros.launching.processes import Processes

_WARM_UP_S = 400.0  # the recording is full after 300
_WATCHING_S = 60.0
_PATIENCE_S = 600.0  # for one task
_SIZE_KB = "SELECT page_count * page_size / 1e3 FROM pragma_page_count, pragma_page_size"  # its log too
_TASKS = (
    "Put the red block in the bowl.",
    "Put the red block on the tray.",
    "Put the red block on the table.",
)
_SCENARIO = {
    "instruction": _TASKS[0],
    "objects": [
        {"id": "red", "shape": "block", "color": "red"},
        {"id": "bowl", "shape": "bowl", "color": "white"},
        {"id": "tray", "shape": "tray", "color": "blue"},
    ],
    "goal": [["inside", "red", "bowl"]],
}


@dataclass(frozen=True)
class _Sample:
    robot_s: float
    resident_mb: float
    database_kb: float
    events: int
    pid: int


def run(minutes: int) -> list[BenchmarkResult]:
    with TemporaryDirectory(prefix="robomem-bench-") as scratch:
        (scenario := Path(scratch, "scenario.yaml")).write_text(yaml.safe_dump(_SCENARIO))
        *samples, watched = _play(scenario, Path(scratch, "run"), minutes * 60.0)
    warm = [sample for sample in samples if sample.robot_s >= _WARM_UP_S]
    tenth = max(len(warm) // 10, 1)
    first, middle, last = warm[0], warm[len(warm) // 2], warm[-1]
    return [
        BenchmarkResult(
            name=f"the nodes' memory after {minutes} minutes",
            value=median(sample.resident_mb for sample in warm[-tenth:]),
            unit="MB",
            baseline_name="after the warm-up",
            baseline=median(sample.resident_mb for sample in warm[:tenth]),
            max_ratio=1.1,
        ),
        BenchmarkResult(
            name="database, for each event of the second half",
            value=(last.database_kb - middle.database_kb) / (last.events - middle.events),
            unit="kB",
            baseline_name="of the first",
            baseline=(middle.database_kb - first.database_kb) / (middle.events - first.events),
            max_ratio=1.1,
        ),
        BenchmarkResult(
            name="database, for a minute of frames without events",
            value=60 * (watched.database_kb - last.database_kb) / (watched.robot_s - last.robot_s),
            unit="kB",
            baseline_name="a minute of work",
            baseline=60 * (last.database_kb - first.database_kb) / (last.robot_s - first.robot_s),
            max_ratio=0.1,
        ),
    ]


def _play(scenario: Path, folder: Path, duration_s: float) -> list[_Sample]:
    """Run tasks for so long. Return a sample after each, and a last one after a minute of watching."""
    simulation = SimulationConfig(clock="stepped", scenario=str(scenario))
    config = load_config(config_dir() / "panda_sim.yaml").but(simulation=simulation)
    described = graph.describe(config, folder, composed=True, video="")
    with (
        private_domain() as domain,
        Processes(described, folder, domain=domain) as processes,
        ScoringClient(config, domain) as client,
    ):

        def sample(events: int) -> _Sample:
            pid = processes.pids["stack"]
            pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
            with closing(sqlite3.connect(folder / graph.DATABASE)) as database:
                (database_kb,) = database.execute(_SIZE_KB).fetchone()
            resident_mb = pages * resource.getpagesize() / 1e6
            return _Sample(client.score().elapsed_s, resident_mb, database_kb, events, pid)

        def attend() -> None:
            restarted = processes.restart_dead() or (samples and samples[0].pid != processes.pids["stack"])
            if restarted or client.task.status == "review" or time.monotonic() > deadline:
                raise RobomemError(f"the stack gave out after {len(samples)} tasks: {client.task.reason}")

        samples, events = list[_Sample](), 0
        while not samples or samples[-1].robot_s < duration_s:
            deadline = time.monotonic() + _PATIENCE_S
            rollout_id = client.begin(processes, _TASKS[len(samples) % len(_TASKS)])
            events += len(list(client.follow(rollout_id, attend)))
            samples.append(sample(events))
        client.begin(processes, _TASKS[0], watch_first=True)
        while client.score().elapsed_s < samples[-1].robot_s + _WATCHING_S:
            time.sleep(1)
            attend()
        return [*samples, sample(events)]
