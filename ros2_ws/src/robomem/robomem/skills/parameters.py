"""The parts of which a skill's parameters are made, as a model gives them."""

from typing import Annotated, Any, ClassVar

from pydantic import Discriminator, Field, Tag, model_validator

from robomem.records import Record
from robomem.records.predicates import OWN_PLACEMENTS
from robomem.skills.registry import by_predicate

MAX_POINTS = 16


class ReplyPart(Record):
    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, given: Any) -> Any:
        return (
            {k: value for k, value in given.items() if value is not None}
            if isinstance(given, dict)
            else given
        )


class Pixel(ReplyPart):
    view: str = ""  # the lead camera's, if empty
    x: float
    y: float
    label: Annotated[str, Field(max_length=80)] = ""


# A thing's id, the table, or a point in a view.
Aim = Annotated[
    Annotated[str, Tag("id")] | Annotated[Pixel, Tag("point")],
    Discriminator(lambda given: "id" if isinstance(given, str) else "point"),
]
Yaw = Annotated[float, Field(ge=-180, le=180)]


def relations() -> list[str]:
    """Return the predicates that a model may expect: the placements, and the skills' own."""
    return [*sorted(OWN_PLACEMENTS), *by_predicate()]


class Expectation(ReplyPart):
    subject: Aim
    relation: Annotated[str, Field(json_schema_extra=lambda schema: schema.update(enum=[*relations()]))]
    object: Aim | None = None


Expectations = Annotated[tuple[Expectation, ...], Field(max_length=MAX_POINTS)]


class Parameters(ReplyPart):
    """One skill of a model's reply."""

    example: ClassVar[str]  # its fields as the model is shown them; T stands for an `Aim`

    skill: str


class Targeted(Parameters):
    example: ClassVar[str] = '"target": T'

    target: Aim

    @property
    def aims(self) -> tuple[Aim, ...]:
        """The target, and then any places that the skill goes on to."""
        return (self.target,)
