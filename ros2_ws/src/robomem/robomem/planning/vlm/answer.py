"""The form of the model's reply. `brief.py` tells the model of it in words."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Discriminator, Field, NonNegativeInt, Tag, model_validator

from robomem.records import Record
from robomem.records.queries import ModelQuery

_MAX_SKILLS, _MAX_POINTS, _MAX_QUERIES = 200, 16, 4


class _Part(Record):
    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, given: Any) -> Any:
        return (
            {k: value for k, value in given.items() if value is not None}
            if isinstance(given, dict)
            else given
        )


class Pixel(_Part):
    view: str = ""  # the lead camera's, if empty
    x: float
    y: float
    label: Annotated[str, Field(max_length=80)] = ""


Aim = Annotated[
    Annotated[str, Tag("id")] | Annotated[Pixel, Tag("point")],
    Discriminator(lambda given: "id" if isinstance(given, str) else "point"),
]


class Expectation(_Part):
    subject: Aim
    relation: Literal["inside", "on", "covered_by", "held_by", "pressed"]
    object: Aim | None = None


Expectations = Annotated[tuple[Expectation, ...], Field(max_length=_MAX_POINTS)]


class Pick(_Part):
    skill: Literal["pick"]
    target: Aim


class Place(_Part):
    skill: Literal["place"]
    target: Aim
    expect: Literal["inside", "on", "over"] = "on"
    counted: bool = False


class Put(_Part):
    skill: Literal["put"]
    target: Aim
    to: Aim
    expect: Literal["inside", "on", "over"] = "on"


class Return(_Part):
    target: Aim
    to: str  # a remembered place, such as block_1@first


class PutBack(_Part):
    skill: Literal["put_back"]
    moves: Annotated[tuple[Return, ...], Field(min_length=1, max_length=_MAX_SKILLS)]


class Swap(_Part):
    skill: Literal["swap"]
    target: Aim
    other: Aim


class PutBeside(_Part):
    skill: Literal["put_beside"]
    target: Aim
    side: Literal["next_to", "left_of", "right_of", "in_front_of", "behind"]
    other: Aim


class Press(_Part):
    skill: Literal["press"]
    target: Aim


class Push(_Part):
    skill: Literal["push"]
    target: Aim
    to: Aim
    expect: Expectations = ()


class Waypoint(_Part):
    above: Aim
    height_m: Annotated[float, Field(ge=0)]
    yaw_deg: Annotated[float, Field(ge=-180, le=180)] = 0.0
    tilt_deg: Annotated[float, Field(ge=-90, le=90)] = 0.0


class Move(_Part):
    skill: Literal["move"]
    waypoints: Annotated[tuple[Waypoint, ...], Field(min_length=1, max_length=_MAX_POINTS)]


class Gripper(_Part):
    skill: Literal["gripper"]
    width_m: Annotated[float, Field(ge=0)]


class Wait(_Part):
    skill: Literal["wait"]
    duration_s: Annotated[float, Field(gt=0, le=60)]


class Instruct(_Part):
    skill: Literal["instruct"]
    text: Annotated[str, Field(min_length=1, max_length=500)]
    expect: Expectations = ()


Command = Annotated[
    Pick | Place | Put | PutBack | Swap | PutBeside | Press | Push | Move | Gripper | Wait | Instruct,
    Field(discriminator="skill"),
]


class Range(_Part):
    first: NonNegativeInt
    last: NonNegativeInt


RuleText = Annotated[str, Field(max_length=500), AfterValidator(lambda text: " ".join(text.split()))]


class Answer(_Part):
    note: Annotated[str, Field(max_length=8000)]
    outcome: Literal["act", "inspect", "done", "ask", "refuse"]
    skills: Annotated[tuple[Command, ...], Field(max_length=_MAX_SKILLS)] = ()
    watch: Annotated[tuple[Aim, ...], Field(max_length=_MAX_POINTS)] = ()
    ranges: Annotated[tuple[Range, ...], Field(max_length=_MAX_POINTS)] = ()  # of the demonstration
    pictures: tuple[int, ...] = ()  # shown earlier
    queries: Annotated[tuple[ModelQuery, ...], Field(max_length=_MAX_QUERIES)] = ()  # to the memory
    new_rules: Annotated[tuple[RuleText, ...], Field(max_length=_MAX_POINTS)] = ()
    withdrawn_rules: tuple[str, ...] = ()  # their ids

    @model_validator(mode="after")
    def _fits_its_outcome(self) -> Self:
        if self.outcome == "act" and not self.skills:
            raise ValueError('"act" needs at least one skill')
        if self.skills and self.outcome not in ("act", "done"):
            raise ValueError(f'"{self.outcome}" takes no skills')
        if (self.outcome == "inspect") != bool(self.ranges or self.pictures or self.queries):
            raise ValueError('"inspect" needs something to look at, and no other outcome takes that')
        if (self.new_rules or self.withdrawn_rules) and self.outcome not in ("act", "done"):
            raise ValueError(f'"{self.outcome}" changes no rules')
        if not all(self.new_rules):
            raise ValueError("a new rule is empty")
        return self
