"""The memory, and nothing that moves an arm: ros2 launch robomem_bringup memory.launch.py out:=RUN"""

from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import LogInfo, OpaqueFunction
from launch_ros.actions import Node

from robomem.config import PlannerConfig, load_config
from robomem.errors import RobomemError
from robomem_bringup import config_dir, launching
from robomem_ros.launching import graph


def generate_launch_description() -> LaunchDescription:
    arguments = launching.arguments(
        ("config", "", "A robot's YAML file, to watch through its cameras. Without it: queries alone."),
        launching.SIM_TIME,
    )
    return LaunchDescription([*arguments, OpaqueFunction(function=_nodes)])


def _nodes(context: LaunchContext) -> list[LogInfo | Node]:
    given = context.launch_configurations
    config = load_config(Path(given["config"])) if given["config"] else None
    if config and config.simulation:
        raise RobomemError(f"{given['config']} is for a simulation; launch sim.launch.py")
    folder = launching.folder_of(given)
    if config:
        config = config.but(planner=PlannerConfig())  # it only reads questions here, and needs no model's key
        nodes = launching.nodes(config, folder, given, only=("memory", "camera", "observer", "planner"))
    else:
        nodes = launching.started(graph.describe_memory(config_dir() / "panda_sim.yaml"), folder, given)
    return [LogInfo(msg=f"The memory is {folder / graph.DATABASE}."), *nodes]
