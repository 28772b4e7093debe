"""What the launch files share. Importing it needs ROS's `launch` and `launch_ros`."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from launch.actions import DeclareLaunchArgument, Shutdown
from launch_ros.actions import Node

from robomem.config import Config
from robomem_ros import graph

_SHARED = (
    ("namespace", graph.NAMESPACE, "The stack's ROS namespace."),
    ("composed", "false", "true: run the nodes in one process."),
    ("bag", "false", "true: record the sensors and the public topics as a rosbag2."),
    ("out", "", "The folder to write to; by default a new one under ./runs."),
)


def arguments(*own: tuple[str, str | None, str]) -> list[DeclareLaunchArgument]:
    """Each is a name, a default or None, and a description."""
    return [
        DeclareLaunchArgument(name, default_value=value, description=text)
        for name, value, text in (*own, *_SHARED)
    ]


def folder_of(given: Mapping[str, str]) -> Path:
    return Path(given["out"]) if given["out"] else graph.new_folder()


def nodes(config: Config, folder: Path, given: Mapping[str, str]) -> list[Node]:
    flags = {name: given[name].lower() == "true" for name in ("composed", "bag")}
    return started(graph.describe(config, folder, **flags), folder, given["namespace"])


def started(processes: Iterable[graph.Process], folder: Path, namespace: str) -> list[Node]:
    return [
        Node(
            package=process.package,
            executable=process.executable,
            exec_name=process.name,
            namespace=graph.checked_namespace(namespace),
            arguments=list(process.arguments),
            cwd=str(folder),
            output="screen",
            respawn=process.respawn,
            respawn_delay=1.0,
            on_exit=None if process.respawn else Shutdown(),
        )
        for process in processes
    ]
