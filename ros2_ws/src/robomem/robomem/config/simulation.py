"""The simulated world, where there is one."""

from typing import Literal

from pydantic import NonNegativeInt

from robomem.records import Record


class SimulationConfig(Record):
    """Only the world reads these; the stack's copy has the `clock` alone."""

    clock: Literal["paced", "stepped"] = "paced"
    world: str = "mujoco"
    scenario: str = ""
    seed: NonNegativeInt = 0
    vary_scene: bool = False
