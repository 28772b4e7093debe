"""The table of simulated worlds. A simulator is imported only in the process that runs it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from robomem.config import Config, SimulationConfig
from robomem.errors import RobomemError
from robomem.files import suggest
from robomem_ros.nodes.base import StackNode
from robomem_sim.driver import WorldNode
from robomem_sim.scenario import Scenario, load_scenario
from robomem_sim.world import RobotSpec, World


@dataclass(frozen=True)
class WorldKind:
    prepare: Callable[[SimulationConfig], Scenario]  # before anything starts: refuses what cannot run
    node: Callable[[Config, SimulationConfig], StackNode]  # in the world's own process


def _scenario_file(simulation: SimulationConfig) -> Scenario:
    return load_scenario(simulation.scenario, simulation.seed, vary_scene=simulation.vary_scene)


def _playing_files(
    build: Callable[[Scenario, RobotSpec], World], config: Config, simulation: SimulationConfig
) -> StackNode:
    return WorldNode(config, _scenario_file(simulation), build)


def _mujoco(scenario: Scenario, robot: RobotSpec) -> World:
    from robomem_sim.worlds.mujoco import MujocoWorld

    return MujocoWorld(scenario, robot)


WORLDS = {
    "mujoco": WorldKind(_scenario_file, partial(_playing_files, _mujoco)),
}


def world_kind(simulation: SimulationConfig) -> WorldKind:
    if simulation.world not in WORLDS:
        raise RobomemError(f"there is no world '{simulation.world}'; {suggest(simulation.world, WORLDS)}")
    return WORLDS[simulation.world]


def prepare(simulation: SimulationConfig) -> Scenario:
    return world_kind(simulation).prepare(simulation)
