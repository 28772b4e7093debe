"""Which planner decides, and what it is shown."""

from typing import Literal

from robomem.records import Record


class PlannerConfig(Record):
    kind: Literal["rules"] = "rules"
    memory: Literal["full", "none"] = "full"
