"""Describes the processes of a stack, for `robomem up`, episodes and the launch files alike."""

import json
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from platform import python_version

from robomem import __version__
from robomem.config import Config, SimulationConfig
from robomem.errors import RobomemError
from robomem.recording.video_stamps import VIDEOS
from robomem_ros.drivers.arms.description import with_urdf

NAMESPACE = "/robomem"
NODES = ("memory", "camera", "observer", "planner", "executor", "supervisor")
DATABASE, VIDEO, REPORT = "memory.db", "episode.mp4", "report.html"
LOGS, BAG = "logs", "bag"
CONFIG, VERSION = "config.yaml", "version.txt"
# Holds a process's config as JSON, so that a restart does not depend on a file that may have changed since.
STARTED_CONFIG = "ROBOMEM_STARTED_CONFIG"


@dataclass(frozen=True)
class Process:
    """A process to start in the run's folder, by `ros2 run PACKAGE EXECUTABLE` or `python -m PACKAGE`."""

    name: str
    package: str
    executable: str
    arguments: tuple[str, ...]
    respawn: bool = True  # the stack's nodes take up their work again; a world cannot
    environment: Mapping[str, str] = field(default_factory=dict, compare=False)


def new_folder() -> Path:
    """Create a folder under ./runs, named by the time, and return it."""
    stem = time.strftime("%Y%m%d-%H%M%S")
    for count in range(1, 1000):
        folder = Path("runs", stem if count == 1 else f"{stem}-{count}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        except OSError as error:
            raise RobomemError(
                f"cannot make {folder}: {error.strerror}; choose a folder with --out"
            ) from error
        return folder
    raise RobomemError("cannot make a folder under ./runs; choose one with --out")


def checked_namespace(namespace: str) -> str:
    """Return the namespace in the form `/name`. Raise if ROS would not take it."""
    if not re.fullmatch(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*/?", namespace, re.ASCII):
        raise RobomemError(f"'{namespace}' is not a ROS namespace; use letters, digits, _ and /")
    return f"/{namespace.strip('/')}"


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Create the folder, and turn an `OSError` in the block into a `RobomemError` that names it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise RobomemError(f"cannot write to {folder}: {error.strerror}") from error


def describe(
    config: Config,
    folder: Path,
    *,
    composed: bool = False,
    video: str = VIDEOS,
    bag: bool = False,
    nodes: Sequence[str] = NODES,
    spread: bool = False,
) -> list[Process]:
    """Write the stack's config into the folder, and return the processes to start there.

    `composed` puts the nodes in one process. A Python process uses one core, so `spread` splits a composed,
    simulated stack into two. The saved config names no scenario and no seed.
    """
    simulation = config.simulation
    blind = config.but(simulation=simulation and SimulationConfig(clock=simulation.clock))
    with writing_to(folder):
        environment = _saved(with_urdf(blind, folder), folder)
        (folder / VERSION).write_text(f"robomem {__version__}\nPython {python_version()}\n")
    groups: dict[str, tuple[str, ...]] = {name: (name,) for name in nodes}
    if composed:  # on hardware, nothing may hold the executor up
        apart = {name: group for name, group in groups.items() if name == "executor" and not simulation}
        if spread and simulation:
            apart = {"camera-executor": tuple(name for name in nodes if name in ("camera", "executor"))}
        rest = (name for name in nodes if not any(name in group for group in apart.values()))
        groups = {"stack": tuple(rest), **apart}
    if "executor" in nodes and "moveit_py" in config.executor.back_ends:
        groups["moveit_py"] = ("moveit_py",)
    if bag:  # never composed: a slow disk must hold nothing up
        groups["recorder"] = ("recorder",)
    options = ("--config", CONFIG, "--db", DATABASE, *(("--video", video) if video else ()))
    processes = [
        Process(name, "robomem_ros", "nodes", (*group, *options), environment=environment)
        for name, group in groups.items()
    ]
    if simulation:
        scenario = (
            str(Path(simulation.scenario).resolve())
            if Path(simulation.scenario).is_file()
            else simulation.scenario
        )
        world = ["--config", CONFIG, f"--scenario={scenario}", f"--seed={simulation.seed}"]
        world += [f"--world={simulation.world}", *(["--vary-scene"] if simulation.vary_scene else [])]
        world += [f"--split={simulation.split}"] if simulation.split else []
        processes.append(
            Process("world", "robomem_sim", "world", tuple(world), respawn=False, environment=environment)
        )
    return processes


def describe_memory(config_file: Path) -> list[Process]:
    """Return the processes that serve the folder's database: the memory, and the planner for `ask`."""
    options = ("--config", str(config_file), "--db", DATABASE)
    return [Process(name, "robomem_ros", "nodes", (name, *options)) for name in ("memory", "planner")]


def describe_replay(config: Config, folder: Path, bag: Path) -> list[Process]:
    """Write the config into the folder, and return the one process that replays the bag.

    The player takes the camera node's place and publishes the clock. The process ends with the bag.
    """
    with writing_to(folder):
        environment = _saved(config, folder)
    options = ("--config", CONFIG, "--db", DATABASE, "--bag", str(bag.resolve()))
    arguments = ("memory", "observer", "player", *options, "--ros-args", "-p", "use_sim_time:=true", "--")
    return [Process("replay", "robomem_ros", "nodes", arguments, respawn=False, environment=environment)]


def _saved(config: Config, folder: Path) -> dict[str, str]:
    """Write the config into the folder, and return the environment that gives it to a process."""
    config.save(folder / CONFIG)
    return {STARTED_CONFIG: json.dumps(config.model_dump(mode="json"))}
