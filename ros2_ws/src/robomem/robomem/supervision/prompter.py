"""Words the instructions for a learned policy. A policy never stops by itself, so it is run in rounds."""

from collections.abc import Collection
from dataclasses import dataclass

from robomem.config import Config, ExecutorConfig
from robomem.config.executor import POLICIES
from robomem.config.policy import Wording, protocol_of
from robomem.records import Proposition, Scene, Skill, Subgoal
from robomem.supervision.wording import look_alikes, outcomes_for, words_for


@dataclass(frozen=True)
class PolicyInstruction:
    """One instruction to a policy, over all its rounds."""

    subgoal: Subgoal  # as it stood before the first round
    skill: Skill  # worded; its postconditions end the course
    skills_folded: int  # 1 if a pick has been folded into this skill, its place
    mistakes: frozenset[Proposition]  # each would show that the policy took a look-alike
    chunks: int = 0


@dataclass(frozen=True)
class PolicyPrompter:
    """Turns a subgoal's next skill into an instruction for a learned policy."""

    executor: ExecutorConfig
    wording: Wording
    max_chunks: int

    @classmethod
    def of(cls, config: Config) -> "PolicyPrompter | None":
        protocol = protocol_of(config.executor)
        if protocol is None or config.policy is None:
            return None
        return cls(config.executor, config.policy.mapping_for(protocol).wording, config.policy.max_chunks)

    def takes(self, skill: Skill) -> bool:
        return self.executor.back_end_for(skill.kind) in POLICIES

    def instruction_for(
        self, subgoal: Subgoal, grounded: Skill, scene: Scene, beliefs: Collection[Proposition]
    ) -> PolicyInstruction:
        """Word the subgoal's next skill, which is `grounded`.

        A pick may be joined with the place after it.
        """
        skills = [grounded, *subgoal.skills[subgoal.skills_done + 1 :][:1]]
        if not self._folds(skills, beliefs):
            skills = [grounded]
        entities = {entity.entity_id: entity for entity in scene.entities}
        skill = skills[-1].but(text=words_for(skills, self.wording, entities, beliefs))
        others = look_alikes(skill.subject_id, entities)
        mistakes = frozenset(outcome for other in others for outcome in outcomes_for(other, skill))
        return PolicyInstruction(subgoal, skill, len(skills) - 1, mistakes.difference(beliefs))

    def _folds(self, skills: list[Skill], beliefs: Collection[Proposition]) -> bool:
        """Whether a pick and its place become one instruction.

        They do not if the outcome holds already, as a policy that did nothing would then be verified.
        """
        return (
            self.wording.pick_and_place is not None
            and [skill.kind for skill in skills] == ["pick", "place"]
            and self.takes(skills[1])
            and not all(outcome in beliefs for outcome in skills[1].postconditions)
        )
