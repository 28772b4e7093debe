"""The table of simulated worlds. A simulator is imported only in the process that runs it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from robomem.config import Config, SimulationConfig
from robomem.errors import RobomemError
from robomem.files import suggest
from robomem_sim.area import USUAL_AREA, Area
from robomem_sim.scenario import Scenario, load_scenario
from robomem_sim.worlds.gazebo.process import installation
from robomem_sim.worlds.maniskill import tasks

if TYPE_CHECKING:
    from robomem_ros.nodes.base import StackNode
    from robomem_sim.world import RobotSpec, World


@dataclass(frozen=True)
class WorldKind:
    """One row of the table: how a simulator's task is checked, and how its node is built."""

    prepare: Callable[[SimulationConfig, Area], Scenario | tasks.UnstartedTask]  # refuses what cannot run
    node: Callable[[Config, SimulationConfig], StackNode]  # in the world's own process
    equip: Callable[[Config], Config] = lambda config: config  # for a task that has a robot of its own
    has_planner: bool = False  # for the `benchmark` executor


def _scenario_file(simulation: SimulationConfig, area: Area) -> Scenario:
    return load_scenario(simulation.scenario, simulation.seed, vary_scene=simulation.vary_scene, area=area)


def _playing(build: Callable[[Scenario, RobotSpec], World], scenario: Scenario, config: Config) -> StackNode:
    from robomem_sim.node import WorldNode

    return WorldNode(config, partial(build, scenario), has_show=scenario.has_show, tasks=scenario.tasks)


def _mujoco(scenario: Scenario, robot: RobotSpec) -> World:
    from robomem_sim.worlds.mujoco import MujocoWorld

    return MujocoWorld(scenario, robot)


def _gazebo(scenario: Scenario, robot: RobotSpec) -> World:
    from robomem_sim.worlds.gazebo.simulation import GazeboWorld

    return GazeboWorld(scenario, robot)


def _scenario_for_gazebo(simulation: SimulationConfig, area: Area) -> Scenario:
    scenario = _scenario_file(simulation, area)
    if meshes := [thing.id for thing in scenario.objects if thing.mesh]:
        raise RobomemError(f"'{meshes[0]}' is a mesh, which Gazebo does not take; use --world mujoco")
    if drawers := [thing.id for thing in scenario.objects if thing.shape == "drawer"]:
        raise RobomemError(f"'{drawers[0]}' is a drawer, which Gazebo does not take; use --world mujoco")
    return scenario


def _gazebo_node(config: Config, simulation: SimulationConfig) -> StackNode:
    return _playing(_gazebo, _scenario_for_gazebo(simulation, Area.of(config.robot)), config)


def _mujoco_node(config: Config, simulation: SimulationConfig) -> StackNode:
    return _playing(_mujoco, _scenario_file(simulation, Area.of(config.robot)), config)


def _for_gazebo(simulation: SimulationConfig, area: Area) -> Scenario:
    scenario = _scenario_for_gazebo(simulation, area)
    installation()
    return scenario


def _task(simulation: SimulationConfig, _: Area) -> tasks.UnstartedTask:
    return tasks.prepare(simulation)


def _maniskill(config: Config, simulation: SimulationConfig) -> StackNode:
    from robomem_sim.worlds.maniskill.node import ManiSkillNode

    return ManiSkillNode(config, tasks.spec_of(simulation), tasks.python_for(simulation.world))


WORLDS = {
    "mujoco": WorldKind(_scenario_file, _mujoco_node),
    "gazebo": WorldKind(_for_gazebo, _gazebo_node),
    "maniskill": WorldKind(_task, _maniskill, has_planner=True),
    "robomme": WorldKind(_task, _maniskill, tasks.equip, has_planner=True),
}


def world_kind(simulation: SimulationConfig) -> WorldKind:
    if simulation.world not in WORLDS:
        raise RobomemError(f"there is no world '{simulation.world}'; {suggest(simulation.world, WORLDS)}")
    return WORLDS[simulation.world]


def expanded(simulation: SimulationConfig, scenarios: list[str]) -> list[str]:
    return list(tasks.ROBOMME_TASKS) if (simulation.world, scenarios) == ("robomme", ["all"]) else scenarios


def prepare(simulation: SimulationConfig, area: Area = USUAL_AREA) -> Scenario | tasks.UnstartedTask:
    """Check that the world can run the scenario before anything starts, and return the scenario."""
    kind = world_kind(simulation)
    if simulation.split and simulation.world != "robomme":
        raise RobomemError("only RoboMME has splits; add --world robomme, or leave --split out")
    return kind.prepare(simulation, area)


def fitted(config: Config) -> Config:
    """Return the config with the task's own robot, and with the scenario's note for the planner."""
    assert config.simulation is not None
    simulation, kind = config.simulation, world_kind(config.simulation)
    if "benchmark" in config.executor.back_ends and not kind.has_planner:
        raise RobomemError(f"{simulation.world} has no motion planner of its own; choose another --executor")
    if simulation.task_notes and config.planner.kind != "vlm":
        raise RobomemError("only a model reads task notes; add --planner vlm")
    note = simulation.task_notes.get(simulation.scenario, config.planner.task_note)
    return kind.equip(config.but(planner=config.planner.but(task_note=note)))
