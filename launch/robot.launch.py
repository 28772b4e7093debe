"""The stack for an arm whose drivers run: ros2 launch robomem_bringup robot.launch.py config:=my_arm.yaml"""

from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import LogInfo, OpaqueFunction
from launch_ros.actions import Node

from robomem.config import load_config
from robomem.errors import RobomemError
from robomem_bringup import launching


def generate_launch_description() -> LaunchDescription:
    arguments = launching.arguments(("config", None, "The robot's YAML file."), launching.SIM_TIME)
    return LaunchDescription([*arguments, OpaqueFunction(function=_nodes)])


def _nodes(context: LaunchContext) -> list[LogInfo | Node]:
    given = context.launch_configurations
    config = load_config(Path(given["config"]))
    if config.simulation:
        raise RobomemError(f"{given['config']} is for a simulation; launch sim.launch.py")
    folder = launching.folder_of(given)
    greeting = LogInfo(msg=f'Writing to {folder}. Give it a task: robomem do "INSTRUCTION"')
    return [greeting, *launching.nodes(config, folder, given)]
