"""`gripper`: opens or closes the fingers to a width."""

from robomem.records import Skill
from robomem.skills.definition import Script, SkillDefinition


class Gripper(SkillDefinition):
    kind = "gripper"
    is_aimed = False

    def script(self, arm: Script, skill: Skill) -> None:
        arm.grip(skill.width_m)
