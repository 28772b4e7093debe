"""Tasks: an instruction, its goals, and the queue of subgoals that is to meet them."""

from typing import Literal

from robomem.records.base import Record
from robomem.records.events import Proposition
from robomem.records.skills import Attempt, Skill

Status = Literal[
    "idle", "watching", "planning", "running", "paused", "review", "succeeded", "failed", "cancelled"
]
AT_WORK = frozenset({"watching", "planning", "running"})
ENDED = frozenset({"succeeded", "failed", "cancelled"})


class Subgoal(Record):
    """Skills that run back to back, such as a pick and its place. Nothing is queued between them."""

    subgoal_id: str = ""  # given by the supervisor
    text: str
    status: Literal["pending", "active", "done", "skipped", "replaced"] = "pending"
    origin: Literal["nominal", "repair", "clearing"] = "nominal"
    trigger_event_id: str = ""  # the event that made a repair necessary
    counted: bool = False  # doing it twice is an error, so it is never repeated blindly
    reveals_id: str = ""  # an entity that must be in sight afterwards
    skills: tuple[Skill, ...]
    skills_done: int = 0
    failures: int = 0

    @property
    def postconditions(self) -> tuple[Proposition, ...]:
        return self.skills[-1].postconditions

    @property
    def entity_ids(self) -> frozenset[str]:
        return frozenset(name for skill in self.skills for name in (skill.subject_id, skill.target.entity_id))

    @property
    def is_open(self) -> bool:
        return self.status in ("pending", "active")


class Task(Record):
    """The whole state of one rollout's task, from which a restarted supervisor can carry on."""

    rollout_id: str
    instruction: str = ""
    status: Status = "idle"
    reason: str = ""  # why it is in review, or ended as it did
    epoch: int = 0  # of the supervisor that wrote this
    goals: tuple[Proposition, ...] = ()
    subgoals: tuple[Subgoal, ...] = ()
    attempt: Attempt | None = None  # open: begun, and not yet judged

    @property
    def active(self) -> Subgoal | None:
        return next((subgoal for subgoal in self.subgoals if subgoal.status == "active"), None)
