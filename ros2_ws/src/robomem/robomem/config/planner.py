"""Which planner decides, and what it is shown."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from robomem import plugins
from robomem.config.model import ModelConfig
from robomem.config.plugin_names import installed
from robomem.config.units import at_most
from robomem.records import Record

Part = Literal["log", "notes", "watches", "skim"]


class PlannerConfig(Record):
    """The `planner` section. All keys but `kind`, `memory` and `patience_s` are for the `vlm` planner."""

    kind: Annotated[str, installed("planner", ("rules", "vlm"), plugins.PLANNERS)] = "rules"
    memory: Literal["full", "loglook", "note-only", "none"] = "full"
    # For this long `rules` watches for a missing thing, before it refuses.
    patience_s: Annotated[NonNegativeFloat, at_most(600, "s")] = 0.0
    without: tuple[Part, ...] = ()  # each falls back to what `note-only` has in its place
    task_note: Annotated[str, Field(max_length=10_000)] = ""
    time_limit_s: PositiveFloat | None = None  # of a task; the model is told what is left, and nothing more
    model: ModelConfig = ModelConfig()
    replay: str = ""  # an earlier run's folder, whose replies take the model's place
    points: Literal["auto", "pixels", "thousandths"] = "auto"
    image_width: Annotated[int, Field(ge=64, le=4096)] = 640
    skim_stride: PositiveInt = 8
    inspect_stride: PositiveInt = 2
    inspect_frames: PositiveInt = 24  # at most, a request
    watch_frames: PositiveInt = 32  # at most, a decision
    crop_watches: bool = False
    fixed_stride: PositiveInt = 8  # without watches or skim
    max_frames: PositiveInt = 160  # of a skim or a fixed stride, which widens to fit
    max_retries: NonNegativeInt = 2  # of one decision, before review
    max_calls: PositiveInt = 50  # of one task, before review
    max_tokens: PositiveInt = 500_000

    @model_validator(mode="after")
    def _suits_the_planner(self) -> Self:
        if self.kind != "vlm" and (self.memory in ("loglook", "note-only") or self.without or self.replay):
            raise ValueError("`loglook`, `note-only`, `without` and `replay` need a model; add --planner vlm")
        return self

    @property
    def repairs(self) -> bool:
        """Whether the supervisor repairs a broken goal without asking the planner."""
        return self.kind != "vlm" or self.memory == "full"

    def has(self, part: Part) -> bool:
        """Whether a model is given this part of the memory."""
        return self.memory in ("full", "loglook") and part not in self.without
