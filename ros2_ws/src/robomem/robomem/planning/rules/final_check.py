"""Checks on the final scene what no fact can show: "all the cans", "next to the bowl", "where it was"."""

from collections.abc import Sequence
from itertools import takewhile

from pydantic import TypeAdapter

from robomem.planning.rules import spot_goals, universals
from robomem.planning.rules.beliefs import Beliefs
from robomem.planning.rules.errors import UnsureError
from robomem.planning.rules.spot_goals import SpotGoal
from robomem.planning.rules.universals import UniversalGoal
from robomem.records import TABLE, Event, Situation, Subgoal
from robomem.records.decisions import FINAL_CHECK, SURVEY

Goal = UniversalGoal | SpotGoal

_GOALS = TypeAdapter(list[Goal])
_SEARCH = "search"  # in the memo of a decision that only opens a drawer, to see what is in it
SEARCH_MEMO = {FINAL_CHECK: "[]", _SEARCH: "true"}
_MAX_NOTES = 5  # of the planner in a row: the plan, and then the rounds of mending it


def memo_for(goals: list[Goal], events: Sequence[Event]) -> dict[str, str]:
    """Return what a decision must carry, so that the supervisor has these goals checked at the end."""
    has_searched = any(_SEARCH in event.metadata for event in events)  # then it asks at the end in any case
    memo = {FINAL_CHECK: _GOALS.dump_json(goals).decode()} if goals or has_searched else {}
    is_wide = any(isinstance(goal, UniversalGoal) and goal.source_id in ("", TABLE) for goal in goals)
    return memo | ({SURVEY: "true"} if is_wide else {})


def is_due(events: Sequence[Event]) -> bool:
    """Whether the task already has a plan with such goals, so that the planner is now asked for the check."""
    return any(FINAL_CHECK in event.metadata and _SEARCH not in event.metadata for event in events)


def work_left(situation: Situation, remember: bool) -> tuple[Subgoal, ...]:
    """Return what the final scene still calls for. Raises `UnsureError` where that is not clear."""
    goals = _in_force(situation.events)
    left = universals.steps_left([g for g in goals if isinstance(g, UniversalGoal)], situation, remember)
    if left:
        return tuple(step.subgoal().but(origin="repair") for step in left)
    left = spot_goals.steps_left([g for g in goals if isinstance(g, SpotGoal)], Beliefs(situation, remember))
    unanswered = takewhile(lambda event: event.actor != "operator", reversed(situation.events))
    if left and sum(event.source == "rules" for event in unanswered) >= _MAX_NOTES:
        raise UnsureError(f"The {left[-1].thing.label} does not stay at its spot. Answer retry or abort.")
    # These are no repairs of the supervisor's goals, but change them: a new spot may be on another holder.
    return tuple(step.subgoal() for step in left)


def _in_force(events: Sequence[Event]) -> list[Goal]:
    goals: list[Goal] = []
    for event in events:
        if event.action_type == "amend":
            goals = [g for g in goals if not (isinstance(g, SpotGoal) and g.is_about(event.entity_ids))]
        goals += _GOALS.validate_json(event.metadata.get(FINAL_CHECK, "[]"))
    return goals
