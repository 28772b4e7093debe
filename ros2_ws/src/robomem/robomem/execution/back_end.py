"""What the executor needs from a way of running skills."""

from typing import Protocol

from robomem.records import Skill


class BackEnd(Protocol):
    """A way of running skills. It moves the arm only through the `GuardedArm` that it was built with."""

    @property
    def chunks(self) -> int:
        """How many chunks of actions the last run asked of a learned policy, whether or not it ended well."""

    def run(self, skill: Skill) -> None:
        """Carry a skill out and return when it is over, or raise `SkillFaultError` if it ends early."""
