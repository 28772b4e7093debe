"""`wait`: keeps the arm still for a time, until a time, or until something changes near a point.

The supervisor makes plain waits of the last two.
"""

from typing import Annotated, Self

from pydantic import Field, model_validator

from robomem.records import Pose, Skill, Target
from robomem.records.skills import SINCE_START
from robomem.skills.definition import GroundingError, Plan, Script, SkillDefinition
from robomem.skills.parameters import Aim, Parameters

_LONGEST_S = 60


class WaitParameters(Parameters):
    example = '"duration_s": 2'

    duration_s: Annotated[float, Field(ge=0, le=_LONGEST_S)] | None = None
    until_s: float | None = None
    until_change: Aim | None = None

    @model_validator(mode="after")
    def _has_one_end(self) -> Self:
        if (self.duration_s is None) == (self.until_s is None):
            raise ValueError("give one of duration_s and until_s")
        return self


class Wait(SkillDefinition):
    kind = "wait"
    is_aimed = False
    description = (
        'or "until_s", a time on the log\'s clock. Add "until_change": T to end it once the picture changes '
        "near T; if it never does, the rest is dropped. After a wait the arm stays where it is, and the next "
        "skill starts, or you are asked, at once. So end with a wait of 0 to look from there."
    )
    parameters = WaitParameters

    def add_to(self, plan: Plan, given: WaitParameters) -> None:
        if given.until_s is None:
            skill, text = Skill(kind=self.kind, duration_s=given.duration_s), f"wait {given.duration_s:g} s"
        elif plan.elapsed_s < given.until_s <= plan.elapsed_s + _LONGEST_S:
            skill = Skill(kind=self.kind, duration_s=given.until_s, text=SINCE_START)
            text = f"wait until {given.until_s:g} s"
        else:
            raise GroundingError(f"until_s must be in the {_LONGEST_S} s after {plan.elapsed_s:.1f} s")
        if given.until_change is not None:
            skill = skill.but(target=Target(pose=Pose(position=plan.position(given.until_change))))
            text += " for a change"
        plan.add(text, skill)

    def script(self, arm: Script, skill: Skill) -> None:
        arm.hold(skill.duration_s)
