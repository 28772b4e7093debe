"""Which tasks there are, where their simulator is installed, and which robot each has."""

import os
import sys
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from robomem.config import Config, SimulationConfig
from robomem.config.robot import Attachment, Box
from robomem.errors import RobomemError
from robomem.files import suggest
from robomem.records import Pose
from robomem_sim.worlds.maniskill.messages import STEP_LIMIT, STEP_S, TaskSpec
from robomem_sim.worlds.maniskill.process import HOME

ROBOMME_TASKS = (
    *("BinFill", "PickXtimes", "SwingXtimes", "StopCube"),
    *("VideoUnmask", "VideoUnmaskSwap", "ButtonUnmask", "ButtonUnmaskSwap"),
    *("PickHighlight", "VideoRepick", "VideoPlaceButton", "VideoPlaceOrder"),
    *("MoveCube", "InsertPeg", "PatternLock", "RouteStick"),
)
_EPISODES = {"train": 100, "val": 50, "test": 50}
_WITH_STICK = ("PatternLock", "RouteStick")
_STICK = Attachment(link="panda_hand", box=Box(min=(-0.008, -0.008, 0.05), max=(0.008, 0.008, 0.15)))
_STICK_TIP = Pose(position=(0.0, 0.0, 0.0466), orientation=(0.0, 0.0, 0.0, 1.0))  # past the gripper's tool
_MISSING = {
    "maniskill": "ManiSkill is not installed; run `./run setup maniskill`, or set ROBOMEM_MANISKILL_PYTHON",
    "robomme": "RoboMME is not installed; follow the README of github.com/RoboMME/robomme_benchmark, "
    "then set ROBOMEM_ROBOMME_PYTHON to its .venv/bin/python",
}


@dataclass(frozen=True)
class UnstartedTask:
    """Stands in for a ManiSkill task until it runs, as only then are its instruction and show known."""

    name: str
    seed: int
    instruction: str = "INSTRUCTION"
    has_show: bool = False


def prepare(simulation: SimulationConfig) -> UnstartedTask:
    spec = spec_of(simulation)
    if simulation.vary_scene:
        raise RobomemError(f"{spec.world} makes its own scenes; leave --vary-scene out")
    if spec.world == "robomme":
        _check_episode(spec, simulation)
    elif spec.seed >= 2**32:
        raise RobomemError(f"ManiSkill's seeds end at {2**32 - 1:,}")
    python_for(spec.world)
    return UnstartedTask(spec.task, spec.seed)


def spec_of(simulation: SimulationConfig) -> TaskSpec:
    return TaskSpec(simulation.world, simulation.scenario, simulation.seed, simulation.split or "val")


def python_for(world: str) -> Path:
    variable = f"ROBOMEM_{world.upper()}_PYTHON"
    if given := os.environ.get(variable):
        python = Path(given).expanduser()
        if not (python.is_absolute() and python.is_file() and os.access(python, os.X_OK)):
            raise RobomemError(f"{variable} must be the whole path of a Python interpreter, not '{given}'")
        return python
    if world == "maniskill" and (HOME / "bin/python").exists():
        return HOME / "bin/python"
    if find_spec("mani_skill" if world == "maniskill" else world):
        return Path(sys.executable)
    raise RobomemError(_MISSING[world])


def equip(config: Config) -> Config:
    """Add the time limit. Where the robot has a stick in place of fingers, its tip is the tool."""
    config = config.but(planner=config.planner.but(time_limit_s=STEP_LIMIT * STEP_S))
    if not config.simulation or config.simulation.scenario not in _WITH_STICK:
        return config
    robot = config.robot
    gripper, attachments = robot.gripper.but(fingertip_m=0.0), (*robot.attachments, _STICK)
    robot = robot.but(tool_offset=_STICK_TIP, gripper=gripper, attachments=attachments)
    return config.but(robot=robot.but(fixed_tool="a stick, 16 mm thick and 10 cm long"))


def _check_episode(spec: TaskSpec, simulation: SimulationConfig) -> None:
    for task in (spec.task, *simulation.task_notes):
        if task not in ROBOMME_TASKS:
            raise RobomemError(f"RoboMME has no task '{task}'; {suggest(task, ROBOMME_TASKS)}")
    if spec.seed >= (count := _EPISODES[spec.split]):
        raise RobomemError(f"RoboMME's {spec.split} split has episodes 0 to {count - 1}, not {spec.seed}")
    if simulation.clock == "paced":
        raise RobomemError("RoboMME counts steps, so it cannot be paced; leave --paced out")
