"""What the executor needs from a way of running skills."""

from typing import Protocol

from robomem.records import Skill


class BackEnd(Protocol):
    """It moves the arm only through the `GuardedArm` that it was built with."""

    @property
    def chunks(self) -> int:
        """How many the last run asked of a learned policy, whether or not it ended well."""

    def run(self, skill: Skill) -> None:
        """Returns when the skill is over; raises `SkillFaultError` if it ends early."""
