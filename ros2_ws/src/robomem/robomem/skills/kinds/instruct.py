"""`instruct`: has a learned policy do what some words say. It has no script."""

from typing import Annotated

from pydantic import Field

from robomem.records import Skill, Target
from robomem.skills.definition import Plan, SkillDefinition
from robomem.skills.parameters import Expectations, Parameters


class InstructParameters(Parameters):
    example = '"text": "wipe the plate", "expect": [E]'

    text: Annotated[str, Field(min_length=1, max_length=500)]
    expect: Expectations = ()


class Instruct(SkillDefinition):
    kind = "instruct"
    is_aimed = False
    description = "for a learned policy."
    parameters = InstructParameters

    def add_to(self, plan: Plan, given: InstructParameters) -> None:
        expected = plan.expected(given.expect)
        target = Target(entity_id=expected[0].subject if expected else "")
        plan.held = None  # unless it is expected to end with something in the hand
        plan.add(given.text, Skill(kind=self.kind, text=given.text, target=target, postconditions=expected))
        plan.lose_track()
