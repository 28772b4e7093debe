"""The rules planner: decides from a grammar and the memory, with no model."""

from robomem.planning.rules import conversation, final_check
from robomem.planning.rules.beliefs import Beliefs, describe
from robomem.planning.rules.errors import (
    MAX_CHARACTERS,
    CannotError,
    ClosedDrawerError,
    MissingError,
    UnsureError,
)
from robomem.planning.rules.standing import rule_changes
from robomem.planning.rules.steps import Step
from robomem.records import SECOND_NS, Decision, Situation, Subgoal
from robomem.records.decisions import DRAW_BACK
from robomem.skills.kinds.open import Open

_STEPS_IN_NOTE = 5


class RulesPlanner:
    """A `Planner` that needs no model.

    With `remember=False` it knows only the current view and guesses, as a baseline for the memory.
    """

    def __init__(self, remember: bool = True, patience_s: float = 0.0) -> None:
        self._remember = remember
        self._patience_s = patience_s

    def decide(self, situation: Situation) -> Decision:
        decision = Decision(
            rollout_id=situation.rollout_id,
            stamp_ns=situation.stamp_ns,
            planner="rules",
            outcome="refuse",
            note="",
        )
        try:
            is_planned = final_check.is_due(situation.events)
            return self._check(situation, decision) if is_planned else self._plan(situation, decision)
        except ClosedDrawerError as error:
            note = f"I will open the {error.drawer.label}, and see what is in it."
            opening = Step("perform", error.drawer, skill=Open()).subgoal()
            return decision.but(outcome="act", note=note, subgoals=(opening,), memo=final_check.SEARCH_MEMO)
        except CannotError as error:
            if isinstance(error, MissingError) and self._patience_s:
                if _waited_s(situation) < self._patience_s:
                    return decision.but(outcome="inspect", note=f"{error} I will keep watching.")
                if not any(event.action_type == "retract" for event in situation.events):
                    note = f"{error} I will draw back and look again."
                    return decision.but(outcome="inspect", note=note, memo={DRAW_BACK: "true"})
            return decision.but(note=f"{error} {_inventory(Beliefs(situation, self._remember))}")
        except UnsureError as error:
            return decision.but(outcome="ask", note=str(error))

    def _check(self, situation: Situation, blank: Decision) -> Decision:
        """Decide on the final scene: `done`, or the subgoals for what is left of the goals."""
        try:
            subgoals = final_check.work_left(situation, self._remember)
        except CannotError as error:
            return blank.but(outcome="ask", note=str(error))
        if not subgoals:
            return blank.but(outcome="done", note="The final scene leaves nothing to do.")
        return blank.but(
            outcome="act", note=f"That is not all. {_summary(subgoals, False)}", subgoals=subgoals
        )

    def _plan(self, situation: Situation, blank: Decision) -> Decision:
        if (length := len(situation.instruction)) > MAX_CHARACTERS:
            raise CannotError(f"The instruction has {length:,} characters; the limit is {MAX_CHARACTERS:,}.")
        past = situation.past
        rules = rule_changes(situation.instruction, situation.entities, past)
        remarks, memo = [f"{remark}." for remark in rules.remarks], rules.memo
        if remarks and not rules.order:
            return blank.but(outcome="done", note=" ".join(remarks), memo=memo)
        situation = situation.but(past=past.but(rules=rules.in_force(past.rules)))
        plan = conversation.plan(rules.order, situation, self._remember)
        remarks += [f"{remark}." for remark in plan.remarks]
        if not plan.steps:
            return blank.but(outcome="done", note=" ".join([*remarks, "I move nothing."]), memo=memo)
        subgoals = tuple(step.subgoal() for step in plan.steps)
        note = " ".join([*remarks, _summary(subgoals, plan.context.guessed)])
        return blank.but(
            outcome="act",
            note=note,
            subgoals=subgoals,
            memo=memo | final_check.memo_for(plan.goals, situation.events),
        )


def _waited_s(situation: Situation) -> float:
    """Return how long ago this planner was first asked in this task."""
    asked_ns = [event.timestamp_ns for event in situation.events if event.source == "rules"]
    return max(situation.stamp_ns - asked_ns[0], 0) / SECOND_NS if asked_ns else 0.0


def _inventory(beliefs: Beliefs) -> str:
    hidden = [entity for entity in beliefs.entities if entity.state == "hidden"]
    seen = describe(entity for entity in beliefs.entities if entity.state != "hidden")
    return f"I see {seen}" + (f", and remember {describe(hidden)} out of sight." if hidden else ".")


def _summary(subgoals: tuple[Subgoal, ...], guessed: bool) -> str:
    texts = [subgoal.text[0].lower() + subgoal.text[1:] for subgoal in subgoals]
    if len(texts) > _STEPS_IN_NOTE:
        plan = f"take {len(texts)} steps: first {texts[0]}, and last {texts[-1]}"
    else:
        plan = ", then ".join(texts)
    return f"With no memory to go by I guessed, and will {plan}." if guessed else f"I will {plan}."
