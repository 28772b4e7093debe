"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from robomem.config import Config, SimulationConfig, load_config
from robomem.errors import RobomemError
from robomem.files import read_yaml, validate
from robomem_bringup import simulated_panda

ConfigFile = Annotated[
    Path | None, typer.Option("--config", help="The robot's YAML file. [default: a simulated Panda]")
]
World = Annotated[
    str | None,
    typer.Option(metavar="mujoco|gazebo|maniskill|robomme", help="The simulator. [default: the config's]"),
]
Split = Annotated[Literal["train", "val", "test"] | None, typer.Option(help="Of RoboMME. [default: val]")]
TaskNotes = Annotated[
    Path | None, typer.Option(help="A YAML file that maps tasks to text. Only the text is sent to the model.")
]
Scenario = Annotated[
    str | None, typer.Option(help="A built-in name, a YAML file or a task. [default: revise]")
]
Seed = Annotated[
    int | None, typer.Option(min=0, help="Draws the layout and all else that varies. [default: 0]")
]
Out = Annotated[Path | None, typer.Option(help="The folder to write to. [default: a new one under ./runs]")]
Namespace = Annotated[str, typer.Option(help="The stack's ROS namespace.")]
Paced = Annotated[
    bool, typer.Option("--paced", help="Run the world in real time, instead of in step with the stack.")
]
VaryScene = Annotated[
    bool, typer.Option("--vary-scene", help="Vary light, table, camera pose and noise, and add a passer-by.")
]
Separate = Annotated[bool, typer.Option("--separate", help="Give each node its own process.")]
Bag = Annotated[bool, typer.Option("--bag", help="Record the sensors and the public topics as a rosbag2.")]
Planner = Annotated[str | None, typer.Option(metavar="rules|vlm|PLUGIN", help="[default: the config's]")]
Memory = Annotated[
    str | None, typer.Option(metavar="full|loglook|note-only|none", help="What the planner is shown.")
]
Replay = Annotated[
    Path | None,
    typer.Option(
        resolve_path=True, help="An earlier `vlm` run's folder, whose replies take the model's place."
    ),
]
Executor = Annotated[
    str | None,
    typer.Option(metavar="direct|moveit|moveit_py|openpi|g05|benchmark", help="[default: the config's]"),
]


def with_overrides(config: Config, **sections: dict[str, Any]) -> Config:
    """Return the config with the command line's settings, which are validated as a file's are."""
    document = config.model_dump(mode="json")
    for section, settings in sections.items():
        document[section] |= {name: value for name, value in settings.items() if value is not None}
    return validate(Config, document, "the command line")


def task_notes(file: Path | None) -> dict[str, str] | None:
    return validate(SimulationConfig, {"task_notes": read_yaml(file)}, str(file)).task_notes if file else None


def config_from(file: Path | None, planner: str | None = None, **simulation: Any) -> Config:
    """Load the config, by default a simulated Panda's, and apply the command line's simulation settings."""
    config = load_config(file or simulated_panda(simulation.get("world")), with_vlm=planner == "vlm")
    changes = {name: value for name, value in simulation.items() if value is not None and value is not False}
    if config.simulation is None:
        if changes:
            raise RobomemError(f"{file} is for a real arm; add a `simulation` section to simulate it")
        return config
    settings: SimulationConfig = config.simulation.but(**changes)
    return config.but(simulation=settings.but(scenario=settings.scenario or "revise"))
