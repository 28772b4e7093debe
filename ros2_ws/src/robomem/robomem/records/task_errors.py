"""Why a task stopped short, as a code beside the reason's words."""

from collections.abc import Iterable
from enum import StrEnum

from robomem.records.events import Event

ERROR_CODE = "error_code"  # its key in the metadata of a status event, and in a decision's memo


class TaskError(StrEnum):
    PLANNER_DECLINED = "planner_declined"  # it asks, refuses or gives no valid reply
    CLAIM_IN_DOUBT = "claim_in_doubt"  # a model says that it is done, and nothing shows that
    BUDGET_SPENT = "budget_spent"  # of model calls, tokens, a policy's chunks, or repairs
    SKILL_FAILED = "skill_failed"
    SKILL_UNVERIFIED = "skill_unverified"
    INTERRUPTED = "interrupted"  # by a stop, the guard, a back end or a faulty camera
    COUNT_IN_DOUBT = "count_in_doubt"
    IDENTITY_IN_DOUBT = "identity_in_doubt"
    NOT_SEEN = "not_seen"  # a goal, or a part of the workspace
    GOAL_UNSUPPORTED = "goal_unsupported"
    OPERATOR = "operator"  # who skipped a step or denied a goal


def last_error(events: Iterable[Event]) -> TaskError | None:
    codes = [event.metadata[ERROR_CODE] for event in events if ERROR_CODE in event.metadata]
    return TaskError(codes[-1]) if codes else None
