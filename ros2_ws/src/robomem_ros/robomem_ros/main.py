"""The `nodes` executable: runs the named nodes in one process."""

import argparse
from importlib import import_module
from pathlib import Path

from robomem.config import Config
from robomem_ros.launching.graph import BAG, NODES
from robomem_ros.launching.runner import run
from robomem_ros.nodes.base import StackNode


def main() -> None:
    parser = argparse.ArgumentParser(prog="nodes", description="Run one or more of robomem's nodes.")
    parser.add_argument("nodes", nargs="+", choices=(*NODES, "moveit_py", "recorder", "player"))
    parser.add_argument("--db", type=Path, default=Path("memory.db"), help="the memory node's database")
    parser.add_argument("--video", type=Path, help="an MP4 file to write, or a folder for one a task")
    parser.add_argument("--bag", type=Path, default=Path(BAG), help="the rosbag2 for the player to read")
    run(parser, _build)


def _build(arguments: argparse.Namespace, config: Config) -> list[StackNode]:
    folder = [arguments.db.parent]
    files = {"camera": [arguments.video], "planner": folder, "observer": folder, "player": [arguments.bag]}
    files["memory"] = [arguments.db, arguments.video]
    # Imported by name, so that a process loads only what its own nodes need.
    return [
        getattr(import_module(f"robomem_ros.nodes.{name}"), f"{name.title().replace('_', '')}Node")(
            config, *files.get(name, [])
        )
        for name in arguments.nodes
    ]
