"""The simulated world, where there is one."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt

from robomem.records import Record


class SimulationConfig(Record):
    """The `simulation` section. Only the world reads it; the stack's copy has the `clock` alone."""

    clock: Literal["paced", "stepped"] = "paced"
    world: str = "mujoco"
    scenario: str = ""
    seed: NonNegativeInt = 0
    vary_scene: bool = False
    split: Literal["train", "val", "test"] | None = None  # of RoboMME; by default val
    # A `planner.task_note` for each scenario.
    task_notes: dict[str, Annotated[str, Field(max_length=10_000)]] = Field(default_factory=dict)
