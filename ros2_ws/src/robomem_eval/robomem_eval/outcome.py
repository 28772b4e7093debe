"""How an episode ended, and which part of the stack a failure points to."""

from collections.abc import Mapping
from typing import Literal

from robomem.records import Record
from robomem.records.task_errors import TaskError

FailureKind = Literal["memory", "perception", "motion", "budget", "planning", "crash"]

_KINDS: Mapping[TaskError, FailureKind] = {
    TaskError.PLANNER_DECLINED: "planning",
    TaskError.CLAIM_IN_DOUBT: "planning",
    TaskError.OPERATOR: "planning",
    TaskError.BUDGET_SPENT: "budget",
    TaskError.SKILL_FAILED: "motion",
    TaskError.INTERRUPTED: "motion",
    TaskError.COUNT_IN_DOUBT: "motion",
    TaskError.SKILL_UNVERIFIED: "perception",
    TaskError.IDENTITY_IN_DOUBT: "perception",
    TaskError.NOT_SEEN: "perception",
    TaskError.GOAL_UNSUPPORTED: "memory",
}


class EpisodeResult(Record):
    scenario: str = ""
    seed: int
    success: bool  # the stack claimed it, and the scorer agrees; or a benchmark ended it as `solved`
    false_success: bool = False  # the stack claimed it, and the scorer does not
    status: (
        str  # the stack's own word; `crashed`, `timeout` or `blocked`; or a benchmark's `solved` or `lost`
    )
    cause: str = ""
    error_code: TaskError | None = None
    cause_kind: FailureKind | None = None
    disturbances_fired: int = 0
    repairs: int = 0
    repair_latencies_s: tuple[float, ...] = ()  # from a disturbance to its repair being queued
    model_calls: int = 0
    images: int = 0
    tokens: int = 0
    cached_tokens: int = 0
    tokens_estimated: bool = False  # some are not the server's own count
    chunks: int = 0  # asked of a learned policy
    task_note: bool = False  # one was sent to the model
    steps: int = 0  # of a simulator that counts them
    stack_ms_a_step: float | None = None  # wall time beyond that simulator's own, after any demonstration
    simulated_s: float = 0.0
    wall_s: float = 0.0  # from the first task's start to the last one's end
    failed_task: int | None = None  # counting from 1; no later one was run


def failure_kind(
    status: str, error: TaskError | None, *, lost_track: bool = False, in_order: bool = False
) -> FailureKind:
    """Return the part of the stack that a failure points to.

    `in_order` says that the scenario prescribes an order or a count.
    """
    if status in ("crashed", "timeout"):
        return "crash" if status == "crashed" else "budget"
    if status == "lost":  # the benchmark saw the wrong thing taken
        return "perception" if lost_track else "memory"
    if status == "succeeded":  # and the scorer disagrees
        return "memory" if in_order else "perception"
    if lost_track and error == TaskError.PLANNER_DECLINED:
        return "perception"
    return _KINDS[error] if error else "motion"
