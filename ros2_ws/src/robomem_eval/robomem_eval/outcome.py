"""How an episode ended, and which part of the stack a failure points to."""

import re
from typing import Literal

from robomem.records import Record

Kind = Literal["memory", "perception", "motion", "budget", "planning", "crash"]

# The first that matches the cause decides. It is a first sorting; the run's report has the evidence.
_SIGNS: tuple[tuple[Kind, str], ...] = (
    ("budget", r"the budget of|after \d+ chunks|keeps being undone"),
    ("planning", r"^the model|^no reply came"),
    ("memory", r"the history|nothing supports"),
    ("perception", r"cannot (see|tell|be seen)|not been seen|cameras|the verifier|does not hold"),
    ("motion", r"^failed \d+ times|nothing moves until|look-alike"),
)


class EpisodeResult(Record):
    scenario: str = ""
    seed: int
    success: bool  # the stack claimed it, and the scorer agrees; or a benchmark ended it as `solved`
    false_success: bool = False  # the stack claimed it, and the scorer does not
    status: (
        str  # the stack's own word; `crashed`, `timeout` or `blocked`; or a benchmark's `solved` or `lost`
    )
    cause: str = ""
    cause_kind: Kind | None = None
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


def kind_of(status: str, cause: str, *, lost_track: bool = False, by_planner: bool = False) -> Kind:
    """`by_planner`: the cause is the planner's own note, whose words may be a model's."""
    if status in ("crashed", "timeout"):
        return "crash" if status == "crashed" else "budget"
    if status == "lost":  # the benchmark saw the wrong thing taken
        return "perception" if lost_track else "memory"
    if by_planner and not cause.startswith("the budget of"):
        return "perception" if lost_track else "planning"
    return next((kind for kind, sign in _SIGNS if re.search(sign, cause)), "motion")
