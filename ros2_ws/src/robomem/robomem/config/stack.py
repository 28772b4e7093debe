"""The whole file: all sections, and the checks that span them."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import AfterValidator, Field, model_validator

from robomem.config.cameras import CameraConfig, RecordingConfig
from robomem.config.executor import ExecutorConfig
from robomem.config.perception import PerceptionConfig
from robomem.config.planner import PlannerConfig
from robomem.config.policy import PolicyConfig, check_policy
from robomem.config.robot import RobotConfig
from robomem.config.simulation import SimulationConfig
from robomem.config.storage import StorageConfig
from robomem.config.supervisor import SupervisorConfig
from robomem.config.units import check_magnitude, refuse_stray_booleans
from robomem.files import read_yaml, validate
from robomem.records import Record

_CAMERA_AWAY_M = 20


def _posed_in_metres(camera: CameraConfig) -> CameraConfig:
    mend = "pose.position in metres, not millimetres or centimetres"
    check_magnitude(camera.pose.position if camera.pose else (), _CAMERA_AWAY_M, "m", mend)
    return camera


_Camera = Annotated[CameraConfig, AfterValidator(_posed_in_metres)]


class Config(Record):
    robot: RobotConfig
    cameras: Annotated[tuple[_Camera, ...], Field(min_length=1)]  # the first is fixed and sees it all
    supervisor: SupervisorConfig = SupervisorConfig()
    planner: PlannerConfig = PlannerConfig()
    perception: PerceptionConfig = PerceptionConfig()
    recording: RecordingConfig = RecordingConfig()
    storage: StorageConfig = StorageConfig()
    executor: ExecutorConfig = ExecutorConfig()
    policy: PolicyConfig | None = None
    simulation: SimulationConfig | None = None
    network: Literal["localhost", "subnet"] = "localhost"

    @model_validator(mode="before")
    @classmethod
    def _booleans_are_switches(cls, data: Any) -> Any:
        refuse_stray_booleans(data, cls)
        return data

    @model_validator(mode="after")
    def _cameras_differ(self) -> Self:
        if len({camera.name for camera in self.cameras}) < len(self.cameras):
            raise ValueError("two cameras have the same name")
        return self

    @model_validator(mode="after")
    def _policy_fits(self) -> Self:
        check_policy(self.policy, self.executor, [camera.name for camera in self.cameras])
        return self

    @model_validator(mode="after")
    def _benchmark_is_simulated(self) -> Self:
        if "benchmark" in self.executor.back_ends and not self.simulation:
            raise ValueError("the `benchmark` executor is a simulator's; choose another for a real arm")
        return self

    @property
    def stepped(self) -> bool:
        return self.simulation is not None and self.simulation.clock == "stepped"

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_text(yaml.safe_dump(self.model_dump(mode="json"), sort_keys=False), encoding="utf-8")


def load_config(path: str | os.PathLike[str], *, with_vlm: bool = False) -> Config:
    """Read and check a config file.

    Paths in it are taken from the file's own folder. `with_vlm` selects the `vlm` planner before the file's
    `planner` section is checked.
    """
    path = Path(path)
    document = read_yaml(path)
    if with_vlm and isinstance(document.get("planner"), dict):  # its other keys may need that kind
        document["planner"]["kind"] = "vlm"
    config = validate(Config, document, str(path))
    folder = path.resolve().parent
    config = config.but(
        robot=config.robot.with_files_from(folder), executor=config.executor.with_files_from(folder)
    )
    if config.simulation and (scenario := folder / config.simulation.scenario).is_file():
        config = config.but(simulation=config.simulation.but(scenario=str(scenario)))
    return config
