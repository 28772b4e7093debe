"""The one YAML file that describes a robot, its cameras, and how the stack is to behave."""

from pathlib import Path
from typing import Annotated, Literal, Self

import yaml
from pydantic import Field, NonNegativeInt, PositiveFloat, model_validator

from robomem.files import read_yaml, validate
from robomem.records import Name, Record, Vector

Topic = Annotated[str, Field(pattern=r"^/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*$")]


class Box(Record):
    min: Vector
    max: Vector

    @model_validator(mode="after")
    def _has_volume(self) -> Self:
        if any(low >= high for low, high in zip(self.min, self.max, strict=True)):
            raise ValueError("each of min must be below max")
        return self


class GripperConfig(Record):
    joint: Name
    trajectory_topic: Topic
    closed_position: float
    open_position: float
    open_width_m: PositiveFloat
    fingertip_m: float = 0.01  # how far the fingers reach past the tool link

    @model_validator(mode="after")
    def _has_travel(self) -> Self:
        if self.open_position == self.closed_position:
            raise ValueError("open_position and closed_position must differ")
        return self

    def width_at(self, position: float) -> float:
        travel = self.open_position - self.closed_position
        return (position - self.closed_position) / travel * self.open_width_m

    def position_for(self, width_m: float) -> float:
        travel = self.open_position - self.closed_position
        return self.closed_position + min(width_m / self.open_width_m, 1.0) * travel


class RobotConfig(Record):
    urdf: str  # its root link is the base frame
    tool_link: Name  # between the fingertips; z points out of the hand, and the fingers open along y
    joints: Annotated[tuple[Name, ...], Field(min_length=1)]
    home: tuple[float, ...]  # leaves the cameras a clear view
    joint_states_topic: Topic
    trajectory_topic: Topic
    gripper: GripperConfig
    workspace: Box  # of the tool; its floor is the table
    speed_fraction: Annotated[float, Field(gt=0, le=1)] = 0.25  # of the URDF's joint speed limits
    approach_speed_m_s: PositiveFloat = 0.1
    stale_after_s: PositiveFloat = 2.0

    @model_validator(mode="after")
    def _home_fits(self) -> Self:
        if len(self.home) != len(self.joints):
            raise ValueError(f"home has {len(self.home)} values for {len(self.joints)} joints")
        return self


class CameraConfig(Record):
    name: Name
    color_topic: Topic
    depth_topic: Topic  # aligned to the colour image
    info_topic: Topic
    pose_topic: Topic  # of the optical frame, in the robot's base frame


class SupervisorConfig(Record):
    max_retries: NonNegativeInt = 2  # of one subgoal, before review
    max_repairs: NonNegativeInt = 4  # of one goal, before review
    dependencies: Literal["explicit", "recompute", "direct-only"] = "explicit"


class PlannerConfig(Record):
    kind: Literal["rules"] = "rules"
    memory: Literal["full", "none"] = "full"


class SimulationConfig(Record):
    """Only the world reads `scenario`, `seed` and `vary_scene`; the stack's copy has none of them."""

    clock: Literal["paced", "stepped"] = "paced"
    scenario: str = ""
    seed: NonNegativeInt = 0
    vary_scene: bool = False


class Config(Record):
    robot: RobotConfig
    cameras: Annotated[tuple[CameraConfig, ...], Field(min_length=1)]  # the first is fixed and sees it all
    supervisor: SupervisorConfig = SupervisorConfig()
    planner: PlannerConfig = PlannerConfig()
    simulation: SimulationConfig | None = None
    network: Literal["localhost", "subnet"] = "localhost"

    @model_validator(mode="after")
    def _cameras_differ(self) -> Self:
        if len({camera.name for camera in self.cameras}) < len(self.cameras):
            raise ValueError("two cameras have the same name")
        return self

    @property
    def stepped(self) -> bool:
        return self.simulation is not None and self.simulation.clock == "stepped"

    def save(self, path: Path) -> None:
        path.write_text(yaml.safe_dump(self.model_dump(mode="json"), sort_keys=False), encoding="utf-8")


def load_config(path: Path) -> Config:
    """Files that the config names are found from its own folder."""
    config = validate(Config, read_yaml(path), str(path))
    folder = path.resolve().parent
    if not config.robot.urdf.startswith("package://"):
        config = config.but(robot=config.robot.but(urdf=str(folder / config.robot.urdf)))
    if config.simulation and (scenario := folder / config.simulation.scenario).is_file():
        config = config.but(simulation=config.simulation.but(scenario=str(scenario)))
    return config
