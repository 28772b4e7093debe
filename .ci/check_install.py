"""Checks that the robomem this Python imports is a complete copy of the checkout's packages."""

import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from ament_index_python.packages import get_package_prefix, get_package_share_path
from rclpy.type_support import check_for_type_support

import robomem_bringup

ROOT = Path(__file__).resolve().parents[1]
WORKSPACE = ROOT / "ros2_ws" / "src"


def check_copy(source: Path, installed: Path) -> None:
    assert not installed.samefile(source), f"{source} is used in place, not installed"
    for file in source.rglob("*"):
        if file.is_file() and "__pycache__" not in file.parts:
            assert (installed / file.relative_to(source)).is_file(), f"{file} is not in {installed}"


def check_system_python() -> None:
    """Do what a launch file does, in the Python that the venv was made from, as apt's `ros2` does."""
    program = """
import pathlib, sys, pydantic, robomem.config, robomem_bringup, robomem_sim.catalog
from robomem_ros.launching import graph
assert pydantic.__file__.startswith(sys.argv[1]), f"{pydantic.__file__} is not the venv's"
config = robomem.config.load_config(robomem_bringup.simulated_panda("mujoco"))
graph.describe(robomem_sim.catalog.fitted(config), pathlib.Path())
"""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys._base_executable, "-c", program, sys.prefix], cwd=folder, check=True, timeout=60)


def main() -> None:
    os.environ.setdefault("AMENT_PREFIX_PATH", sys.prefix)
    for package in WORKSPACE.iterdir():
        get_package_prefix(package.name)
        if (package / package.name).is_dir():
            check_copy(package / package.name, Path(importlib.import_module(package.name).__path__[0]))
        for kind in ("msg", "srv", "action"):
            for definition in package.glob(f"{kind}/*.{kind}"):
                module = importlib.import_module(f"{package.name}.{kind}")
                check_for_type_support(getattr(module, definition.stem))

    check_copy(ROOT / "config", robomem_bringup.config_dir())
    check_copy(ROOT / "launch", get_package_share_path("robomem_bringup") / "launch")
    for name, executable in (("robomem_ros", "nodes"), ("robomem_sim", "world")):
        path = Path(get_package_prefix(name), "lib", name, executable)
        assert os.access(path, os.X_OK), f"{path} is not executable"
        assert callable(importlib.import_module(f"{name}.main").main)
    subprocess.run(["robomem", "--help"], check=True, stdout=subprocess.DEVNULL, timeout=60)
    if "COLCON_PREFIX_PATH" in os.environ:
        check_system_python()
    print("the install is complete")


if __name__ == "__main__":
    main()
