"""The rules planner: decides from a grammar and the memory, with no model."""

from robomem.planning.rules import universals
from robomem.planning.rules.beliefs import Beliefs, describe
from robomem.planning.rules.grammar import parse
from robomem.planning.rules.grounding import Grounder
from robomem.planning.rules.names import Names
from robomem.planning.rules.objections import MAX_CHARACTERS, CannotError, MissingError, UnsureError
from robomem.planning.rules.schedule import schedule
from robomem.records import SECOND_NS, Decision, Situation, Subgoal
from robomem.records.decisions import DRAW_BACK

_STEPS_IN_NOTE = 5


class RulesPlanner:
    """With `remember=False` it knows only the current view and guesses: the baseline for the memory."""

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
            if goals := universals.stated_in(situation.events):
                return self._check(goals, situation, decision)
            subgoals, grounder = self._plan(situation)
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
        note, memo = _summary(subgoals, grounder.guessed), universals.memo_for(grounder.universal_goals)
        return decision.but(outcome="act", note=note, subgoals=subgoals, memo=memo)

    def _check(
        self, goals: list[universals.UniversalGoal], situation: Situation, blank: Decision
    ) -> Decision:
        """Once the plan has run: repair what the final scene leaves of its universal goals."""
        try:
            steps = universals.steps_left(goals, situation, self._remember)
        except CannotError as error:
            return blank.but(outcome="ask", note=str(error))
        if not steps:
            return blank.but(outcome="done", note=f'Nothing is left to do for "{goals[-1].text}".')
        repairs = tuple(step.subgoal().but(origin="repair") for step in steps)
        return blank.but(outcome="act", note=f"That is not all. {_summary(repairs, False)}", subgoals=repairs)

    def _plan(self, situation: Situation) -> tuple[tuple[Subgoal, ...], Grounder]:
        if (length := len(situation.instruction)) > MAX_CHARACTERS:
            raise CannotError(f"The instruction has {length:,} characters; the limit is {MAX_CHARACTERS:,}.")
        grounder = Grounder(Beliefs(situation, self._remember))
        commands = parse(situation.instruction, Names(situation.entities))
        steps = schedule(grounder.ground(commands), Beliefs(situation, self._remember))
        if not steps:
            raise CannotError("The instruction asks for no motion.")
        return tuple(step.subgoal() for step in steps), grounder


def _waited_s(situation: Situation) -> float:
    """Since this planner was first asked."""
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
