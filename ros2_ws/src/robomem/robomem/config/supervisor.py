"""How hard the supervisor tries before it asks."""

from typing import Literal

from pydantic import NonNegativeInt

from robomem.records import Record


class SupervisorConfig(Record):
    max_retries: NonNegativeInt = 2  # of one subgoal, before review
    max_repairs: NonNegativeInt = 4  # of one goal, before review
    approve_each_skill: bool = False  # pause before each, until an operator continues
    dependencies: Literal["explicit", "recompute", "direct-only"] = "explicit"
