"""A planner that knows one task: "gather". Choose it with `planner: {kind: gather}`."""

from robomem.config import Config
from robomem.records import Decision, Proposition, Situation, Skill, Subgoal


class Gather:
    """Puts every small thing in the largest container. The supervisor verifies and repairs the plan."""

    def __init__(self, config: Config) -> None:
        self._widest_m = config.robot.gripper.open_width_m

    def decide(self, situation: Situation) -> Decision:
        refusal = Decision(rollout_id=situation.rollout_id, planner="gather", outcome="refuse", note="")
        seen = [entity for entity in situation.entities if entity.state == "visible"]
        containers = [entity for entity in seen if entity.is_container]
        if situation.instruction.casefold() != "gather" or not containers:
            return refusal.but(note='I know only "gather", and need a container for it.')
        bowl, subgoals = max(containers, key=lambda entity: entity.radius_m), []
        for thing in (entity for entity in seen if max(entity.size[:2]) < self._widest_m):
            inside = Proposition.of("inside", thing.entity_id, bowl.entity_id)
            skills = (Skill.pick(thing.entity_id), Skill.place(thing.entity_id, bowl.entity_id, inside))
            subgoals.append(Subgoal(text=f"Put the {thing.label} in the {bowl.label}", skills=skills))
        return refusal.but(outcome="act", note=f"I gather {len(subgoals)} things.", subgoals=tuple(subgoals))
