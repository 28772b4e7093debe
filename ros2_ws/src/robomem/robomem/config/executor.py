"""Which back end runs each skill."""

from typing import Literal

from pydantic import Field

from robomem.records import Record

BackEndName = Literal["direct", "moveit", "moveit_py", "openpi", "g05"]


class ExecutorConfig(Record):
    kind: BackEndName = "direct"
    skills: dict[str, BackEndName] = Field(default_factory=dict)  # by skill kind, where not `kind`

    def back_end_for(self, skill_kind: str) -> BackEndName:
        return self.skills.get(skill_kind, self.kind)
