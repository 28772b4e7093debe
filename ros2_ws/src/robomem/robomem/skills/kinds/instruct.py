"""`instruct`: has a learned policy do what some words say. It has no script."""

from robomem.skills.definition import SkillDefinition


class Instruct(SkillDefinition):
    kind = "instruct"
    is_aimed = False
