"""The `world` executable: a simulated world behind a real driver's topics."""

import argparse

from robomem.config import Config
from robomem.errors import RobomemError
from robomem_ros.launching.runner import run
from robomem_ros.nodes.base import StackNode
from robomem_sim.catalog import WORLDS, world_kind


def main() -> None:
    parser = argparse.ArgumentParser(prog="world", description="Run a simulated world.")
    parser.add_argument("--world", choices=WORLDS, default="mujoco")
    parser.add_argument("--scenario", required=True, help="a built-in name or a YAML file")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--split", choices=("train", "val", "test"), help="of RoboMME")
    parser.add_argument("--vary-scene", action="store_true", help="vary light, table, camera pose and noise")
    run(parser, _build)


def _build(arguments: argparse.Namespace, config: Config) -> list[StackNode]:
    if config.simulation is None:
        raise RobomemError(f"{arguments.config} is for a real arm; a world needs a `simulation` section")
    simulation = config.simulation.but(
        world=arguments.world,
        scenario=arguments.scenario,
        seed=arguments.seed,
        split=arguments.split,
        vary_scene=arguments.vary_scene,
    )
    return [world_kind(simulation).node(config, simulation)]
