"""`move`: takes the tool through given poses."""

from robomem.records import Skill
from robomem.skills.definition import GIVE_M, Script, SkillDefinition


class Move(SkillDefinition):
    kind = "move"
    is_aimed = False

    def has_poses(self, skill: Skill) -> bool:
        return bool(skill.waypoints or skill.target.pose)

    def script(self, arm: Script, skill: Skill) -> None:
        poses = [*skill.waypoints, *filter(None, [skill.target.pose])]
        arm.move(poses)
        arm.settle(poses[-1], GIVE_M)
