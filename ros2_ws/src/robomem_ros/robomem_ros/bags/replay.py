"""Sets up the replay of a bag through the camera, observer and memory nodes. No arm can move in it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from robomem.config import Config, SimulationConfig, load_config
from robomem.errors import RobomemError
from robomem_ros.bags import reader
from robomem_ros.drivers.sensors import sensor_topics
from robomem_ros.launching import graph
from robomem_ros.launching.folders import locked_folder, setting_aside

SUMMARY_FILE = "replay.json"  # written once the observer has taken the last frame


def bag_in(path: Path) -> Path:
    """Return the bag in a run's folder, or the path itself if it is not such a folder."""
    return path / graph.BAG if (path / graph.DATABASE).is_file() and (path / graph.BAG).is_dir() else path


def config_for(bag: Path, given: Path | None, default: Path) -> Config:
    """Load the given config, or else that of the run which recorded the bag, or else the default."""
    run = bag.resolve().parents[0 if bag.is_dir() else min(1, len(bag.resolve().parents) - 1)]
    is_run = (run / graph.DATABASE).is_file() and (run / graph.CONFIG).is_file()
    return load_config(given or (run / graph.CONFIG if is_run else default))


@contextmanager
def prepared(bag: Path, config: Config, out: Path | None) -> Iterator[tuple[Path, list[graph.Process]]]:
    """Check the bag against the config and lock a folder. Yield that, and the processes to start there."""
    urdf = checked_urdf(bag, config)
    with empty_folder(out) as folder:
        with setting_aside(folder):
            processes = graph.describe_replay(offline_config(config, urdf, folder), folder, bag)
        yield folder, processes


@contextmanager
def empty_folder(out: Path | None) -> Iterator[Path]:
    """Lock and yield the given folder or a new one, which must hold no memory yet."""
    folder = out or graph.new_folder()
    with locked_folder(folder):
        if (folder / graph.DATABASE).exists():
            raise RobomemError(f"{folder} holds a memory already; choose another folder to write to")
        yield folder


def checked_urdf(bag: Path, config: Config) -> str | None:
    """Check that the bag has the config's topics. Return the URDF, if the config takes it from a topic."""
    reader.check(bag, sensor_topics(config))
    return config.robot.urdf_topic and reader.read_text(bag, config.robot.urdf_topic, "robot.urdf_topic")


def offline_config(config: Config, urdf: str | None, folder: Path) -> Config:
    """Return the config adapted to reading a bag: nothing goes stale, and the bag's URDF is a file."""
    robot = config.robot.but(stale_after_s=sys.float_info.max)  # a bag waits for the stack
    if urdf:
        with graph.writing_to(folder):
            (file := folder.resolve() / "robot.urdf").write_text(urdf, encoding="utf-8")
        robot = robot.but(urdf=str(file), urdf_topic=None)
    simulation = config.simulation and SimulationConfig(clock="paced")
    return config.but(robot=robot, simulation=simulation, network="localhost")
