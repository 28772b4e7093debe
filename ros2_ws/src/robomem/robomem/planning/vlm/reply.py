"""The form of the model's reply. `system_prompt.py` tells the model of it in words."""

from functools import cache, reduce
from operator import or_
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeInt, create_model, model_validator

from robomem.models import schema_of
from robomem.planning.vlm.goals import MAX_STEPS
from robomem.planning.vlm.offer import Offer
from robomem.records.queries import ModelQuery
from robomem.skills.parameters import MAX_POINTS, Aim, Parameters, ReplyPart

_MAX_QUERIES = 4
_TO_INSPECT = frozenset({"ranges", "pictures", "queries"})


class Range(ReplyPart):
    first: NonNegativeInt
    last: NonNegativeInt


RuleText = Annotated[str, Field(max_length=500), AfterValidator(lambda text: " ".join(text.split()))]


class PlannerReply(ReplyPart):
    """A model's reply: its note, its outcome, and the skills or the things to inspect."""

    note: Annotated[str, Field(max_length=8000)]
    outcome: Literal["act", "inspect", "done", "ask", "refuse"]
    skills: tuple[Parameters, ...] = ()  # `reply_type` says which
    watch: Annotated[tuple[Aim, ...], Field(max_length=MAX_POINTS)] = ()
    ranges: Annotated[tuple[Range, ...], Field(max_length=MAX_POINTS)] = ()  # of the demonstration
    pictures: tuple[int, ...] = ()  # shown earlier
    queries: Annotated[tuple[ModelQuery, ...], Field(max_length=_MAX_QUERIES)] = ()  # to the memory
    new_rules: Annotated[tuple[RuleText, ...], Field(max_length=MAX_POINTS)] = ()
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


@cache
def reply_type(offer: Offer) -> type[PlannerReply]:
    """Return the `PlannerReply` that takes the skills and goals on offer."""
    choices = (
        create_model(choice.name, __base__=choice.parameters, skill=_one_of(choice.name))
        for choice in (*offer.skills, *offer.goals)
    )
    step: Any = Annotated[reduce(or_, choices), Field(discriminator="skill")]
    return create_model(
        "PlannerReply", __base__=PlannerReply, skills=(tuple[step, ...], Field((), max_length=MAX_STEPS))
    )


def schema_for(offer: Offer) -> dict[str, Any]:
    """Return the reply's schema, with only the fields and outcomes that are on offer."""
    fields: dict[str, Any] = {
        name: (field.annotation, field)
        for name, field in reply_type(offer).model_fields.items()
        if name in ("note", "outcome", "skills", *offer.options)
    }
    if not offer.options & _TO_INSPECT:
        fields["outcome"] = _one_of("act", "done", "ask", "refuse")
    return schema_of(create_model("PlannerReply", **fields))


def _one_of(*words: str) -> Any:
    return Literal[words], ...
