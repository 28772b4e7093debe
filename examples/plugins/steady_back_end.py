"""A back end for an arm that sways. Choose it with `executor: {kind: direct, skills: {place: steady}}`."""

from robomem.execution import BackEnd, GuardedArm
from robomem.records import Skill, Target

SETTLE_S = 1.0


class Steady:
    """Comes to rest above the target before it goes down."""

    chunks = 0  # it asks nothing of a learned policy

    def __init__(self, arm: GuardedArm, direct: BackEnd) -> None:
        self._arm, self._direct = arm, direct

    def run(self, skill: Skill) -> None:
        if skill.kind in ("pick", "place", "press"):
            self._direct.run(skill.but(kind="move", target=Target()))
            self._arm.hold(SETTLE_S)
        self._direct.run(skill)
