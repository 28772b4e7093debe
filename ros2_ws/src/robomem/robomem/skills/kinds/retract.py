"""`retract`: takes the arm out of the cameras' way."""

from robomem.records import Skill
from robomem.skills.definition import Script, SkillDefinition


class Retract(SkillDefinition):
    kind = "retract"
    is_aimed = False

    def script(self, arm: Script, skill: Skill) -> None:
        arm.retract()
