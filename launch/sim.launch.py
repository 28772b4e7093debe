"""The stack and a simulated world: ros2 launch robomem_bringup sim.launch.py scenario:=shell-game"""

from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import LogInfo, OpaqueFunction
from launch_ros.actions import Node

from robomem.config import SimulationConfig, load_config
from robomem.files import validate
from robomem_bringup import config_dir, launching
from robomem_sim.catalog import prepare


def generate_launch_description() -> LaunchDescription:
    arguments = launching.arguments(
        ("config", str(config_dir() / "panda_sim.yaml"), "The robot's YAML file."),
        ("world", "mujoco", "The simulator."),
        ("scenario", "revise", "A built-in name or a YAML file."),
        ("seed", "0", "Draws the layout and all else that varies."),
        ("clock", "paced", "paced: real time. stepped: only when the stack moves or holds."),
    )
    return LaunchDescription([*arguments, OpaqueFunction(function=_nodes)])


def _nodes(context: LaunchContext) -> list[LogInfo | Node]:
    given = context.launch_configurations
    simulation = validate(
        SimulationConfig, {name: given[name] for name in ("world", "scenario", "seed", "clock")}, "arguments"
    )
    instruction = prepare(simulation).instruction
    config = load_config(Path(given["config"])).but(simulation=simulation)
    folder = launching.folder_of(given)
    greeting = LogInfo(msg=f'Writing to {folder}. Give it a task: robomem do "{instruction}"')
    return [greeting, *launching.nodes(config, folder, given)]
