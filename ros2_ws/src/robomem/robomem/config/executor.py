"""Which back end runs each skill."""

from typing import Literal

from pydantic import Field

from robomem.records import Record

BackEndName = Literal["direct", "moveit", "moveit_py", "openpi", "g05"]

POLICIES = ("openpi", "g05")
_EXACT_SKILLS = ("wait", "retract", "move", "gripper")  # a policy cannot be told these in words


class ExecutorConfig(Record):
    kind: BackEndName = "direct"
    skills: dict[str, BackEndName] = Field(default_factory=dict)  # by skill kind, where not `kind`

    def back_end_for(self, skill_kind: str) -> BackEndName:
        name = self.skills.get(skill_kind, self.kind)
        return "direct" if name in POLICIES and skill_kind in _EXACT_SKILLS else name

    @property
    def back_ends(self) -> frozenset[BackEndName]:
        """All that the config names."""
        return frozenset([self.kind, *self.skills.values()])
