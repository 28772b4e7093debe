"""The stack and a simulated world: ros2 launch robomem_bringup sim.launch.py scenario:=shell-game"""

from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from robomem.config import SimulationConfig, load_config
from robomem.files import validate
from robomem_bringup import config_dir
from robomem_ros import graph
from robomem_sim.scenario import load_scenario

_ARGUMENTS = (
    ("config", str(config_dir() / "panda_sim.yaml"), "The robot's YAML file."),
    ("scenario", "revise", "A built-in name or a YAML file."),
    ("seed", "0", "Draws the layout and all else that varies."),
    ("clock", "paced", "paced: real time. stepped: only when the stack moves or holds."),
    ("namespace", graph.NAMESPACE, "The stack's ROS namespace."),
    ("composed", "false", "true: run the nodes in one process."),
    ("out", "", "The folder to write to; by default a new one under ./runs."),
)


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=value, description=text) for name, value, text in _ARGUMENTS
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_nodes)])


def _nodes(context: LaunchContext) -> list[LogInfo | Node]:
    given = context.launch_configurations
    simulation = validate(
        SimulationConfig, {name: given[name] for name in ("scenario", "seed", "clock")}, "arguments"
    )
    instruction = load_scenario(simulation.scenario, simulation.seed).instruction
    config = load_config(Path(given["config"])).but(simulation=simulation)
    folder = Path(given["out"]) if given["out"] else graph.new_folder()
    nodes = [
        Node(
            package=process.package,
            executable=process.executable,
            exec_name=process.name,
            namespace=graph.checked_namespace(given["namespace"]),
            arguments=list(process.arguments),
            cwd=str(folder),
            output="screen",
            respawn=process.respawn,
            respawn_delay=1.0,
            on_exit=None if process.respawn else Shutdown(),
        )
        for process in graph.describe(config, folder, composed=given["composed"].lower() == "true")
    ]
    return [LogInfo(msg=f'Writing to {folder}. Give it a task: robomem do "{instruction}"'), *nodes]
