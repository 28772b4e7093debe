"""The simulated world, where there is one."""

from typing import Literal

from pydantic import NonNegativeInt

from robomem.records import Record


class SimulationConfig(Record):
    """Only the world reads `scenario`, `seed` and `vary_scene`; the stack's copy has none of them."""

    clock: Literal["paced", "stepped"] = "paced"
    scenario: str = ""
    seed: NonNegativeInt = 0
    vary_scene: bool = False
