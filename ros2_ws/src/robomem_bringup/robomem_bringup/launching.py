"""What the launch files share. Importing it needs ROS's `launch` and `launch_ros`."""

import atexit
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import TypeVar

from launch.actions import DeclareLaunchArgument, Shutdown
from launch.logging import launch_config
from launch_ros.actions import Node

from robomem.config import Config
from robomem.errors import RobomemError
from robomem_ros.launching import graph
from robomem_ros.launching.folders import locked_folder, setting_aside

T = TypeVar("T")

RQT = ("rqt", "false", "true: open the memory in rqt.")
SIM_TIME = ("use_sim_time", "false", "true: stamp events from /clock.")
_SHARED = (
    ("namespace", graph.NAMESPACE, "The stack's ROS namespace."),
    ("composed", "false", "true: run the nodes in one process."),
    ("bag", "false", "true: record the sensors and the public topics as a rosbag2."),
    RQT,
    ("out", "", "The folder to write to; by default a new one under ./runs."),
)


def arguments(*own: tuple[str, str | None, str]) -> list[DeclareLaunchArgument]:
    """Declare a launch file's own arguments and the shared ones. Each is (name, default, description)."""
    return [
        DeclareLaunchArgument(name, default_value=value, description=text)
        for name, value, text in (*own, *_SHARED)
    ]


def folder_of(given: Mapping[str, str]) -> Path:
    """Check the shared arguments, and return the folder to write to, locked until the launch ends."""
    check(given, "composed", "bag")
    folder = Path(given["out"]) if given["out"] else graph.new_folder()
    held(locked_folder(folder))
    return folder


def check(given: Mapping[str, str], *switches: str) -> None:
    """Raise if one of these switches, or an argument of `started`, is bad. Call it before any write."""
    graph.checked_namespace(given["namespace"])
    for name in (*switches, "rqt", "use_sim_time"):
        _is_on(given, name)


def held(claim: AbstractContextManager[T]) -> T:
    """Enter a context that lasts until the launch ends, and return its value."""
    claims = ExitStack()
    atexit.register(claims.close)
    return claims.enter_context(claim)


def nodes(
    config: Config, folder: Path, given: Mapping[str, str], only: Sequence[str] = graph.NODES
) -> list[Node]:
    """Write the config into the folder, and return the launch actions for the stack's nodes."""
    composed, bag = _is_on(given, "composed"), _is_on(given, "bag")
    with setting_aside(folder):
        return started(graph.describe(config, folder, composed=composed, bag=bag, nodes=only), folder, given)


def started(processes: Iterable[graph.Process], folder: Path, given: Mapping[str, str]) -> list[Node]:
    """Return a launch action for each process, and one for rqt if it is asked for."""
    namespace = graph.checked_namespace(given["namespace"])
    # launch warns that its own log stays where it began. The nodes' logs do go to the folder.
    with graph.writing_to(folder / graph.LOGS), warnings.catch_warnings(action="ignore"):
        launch_config.log_dir = str((folder / graph.LOGS).resolve())
    sim_time = ["-p", "use_sim_time:=true"] if _is_on(given, "use_sim_time") else []
    window = ["--force-discover", "--standalone", "robomem_rqt", "--args", "--namespace", namespace]
    rqt = [Node(package="rqt_gui", executable="rqt_gui", arguments=window)] if _is_on(given, "rqt") else []
    return rqt + [
        Node(
            package=process.package,
            executable=process.executable,
            exec_name=process.name,
            namespace=namespace,
            arguments=list(process.arguments),
            cwd=str(folder),
            additional_env=dict(process.environment),
            ros_arguments=["--disable-external-lib-logs", *sim_time],
            output={"both": {"screen", "own_log"}},
            respawn=process.respawn,
            respawn_delay=1.0,
            on_exit=None if process.respawn else Shutdown(),
        )
        for process in processes
    ]


def _is_on(given: Mapping[str, str], name: str) -> bool:
    value = given.get(name, "false").lower()
    if value not in ("true", "false", "1", "0"):
        raise RobomemError(f"{name} is true or false, not '{value}'")
    return value in ("true", "1")
