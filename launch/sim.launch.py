"""The stack and a simulated world: ros2 launch robomem_bringup sim.launch.py scenario:=shell-game"""

from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import LogInfo, OpaqueFunction
from launch_ros.actions import Node

from robomem.config import SimulationConfig, load_config
from robomem.files import validate
from robomem_bringup import launching, simulated_panda
from robomem_sim.catalog import fitted, prepare


def generate_launch_description() -> LaunchDescription:
    arguments = launching.arguments(
        ("config", "", "The robot's YAML file. By default, the Panda of that world."),
        ("world", "mujoco", "mujoco, gazebo, maniskill or robomme."),
        ("scenario", "", "A built-in name, a YAML file or a task. By default revise, or StackCube-v1."),
        ("seed", "0", "Draws the layout and all else that varies."),
        (
            "clock",
            "",
            "paced: real time. stepped: as the stack moves or holds. By default the world's.",
        ),
    )
    return LaunchDescription([*arguments, OpaqueFunction(function=_nodes)])


def _nodes(context: LaunchContext) -> list[LogInfo | Node]:
    given = context.launch_configurations
    panda = load_config(simulated_panda(given["world"]))
    assert panda.simulation
    settings = {"scenario": panda.simulation.scenario or "revise", "clock": panda.simulation.clock}
    settings |= {name: given[name] for name in ("world", "scenario", "seed", "clock") if given[name]}
    simulation = validate(SimulationConfig, settings, "arguments")
    instruction = prepare(simulation).instruction
    config = fitted(
        (load_config(Path(given["config"])) if given["config"] else panda).but(simulation=simulation)
    )
    folder = launching.folder_of(given)
    greeting = LogInfo(msg=f'Writing to {folder}. Give it a task: robomem do "{instruction}"')
    return [greeting, *launching.nodes(config, folder, given)]
