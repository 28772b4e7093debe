"""`wait`: keeps the arm still for a time."""

from robomem.records import Skill
from robomem.skills.definition import Script, SkillDefinition


class Wait(SkillDefinition):
    kind = "wait"
    is_aimed = False

    def script(self, arm: Script, skill: Skill) -> None:
        arm.hold(skill.duration_s)
