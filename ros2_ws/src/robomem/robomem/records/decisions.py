"""What a planner is shown, and what it decides."""

from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from robomem.records.base import Record
from robomem.records.entities import Entity
from robomem.records.events import Event
from robomem.records.facts import Fact
from robomem.records.past import Past
from robomem.records.skills import Target
from robomem.records.tasks import Subgoal

DRAW_BACK = "draw_back"  # in the memo of an `inspect`: the arm itself may be in the way
# In the memo of an `act`: ask the planner again on the final scene. Released databases hold this key.
FINAL_CHECK = "universal_goals"
SURVEY = "survey"  # beside that: look at the whole workspace first
# In the memo of a decision with subgoals: which of them, counted from 0, are actions and not goals. An action
# is carried out even if its outcome holds already.
ACTIONS = "actions"
FACTS_USED = "facts_used"  # in the event of a decision: the ids of the facts about the things that it acts on
WARNING = "warning"  # in the memo of any decision: a line for the user, which the supervisor records
# In the memo of any decision but an `ask` or a `refuse`. The supervisor writes their events, and a task whose
# decision is `done` with no subgoals then succeeds.
STATE_RULE = "state_rule"  # the rule in its author's words; several take a line each
WITHDRAW_RULES = "withdraw_rules"  # the ids of rules in force, with spaces between them
PLAN_DROPPED = "plan_dropped"  # the type of the event by which the supervisor gives up what has not begun


def reopens_plan(event: Event) -> bool:
    """Whether the event calls for a new decision: the plan was dropped, amended or is to be retried."""
    return event.event_type == PLAN_DROPPED or event.action_type in ("amend", "retry")


class Situation(Record):
    """What a planner is given: the instruction, the scene, the beliefs and the task's events so far."""

    rollout_id: str
    instruction: str
    request_id: str = ""  # the same when a question is repeated, so that it is not paid for twice
    stamp_ns: int = 0
    entities: tuple[Entity, ...] = ()
    facts: tuple[Fact, ...] = ()  # active
    events: tuple[Event, ...] = ()  # since the task started, oldest first
    past: Past = Past()


class Usage(Record):
    """What calls to a model have cost, in calls, images and tokens."""

    model_calls: int = 0
    images: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    estimated: bool = False  # some of it is not the server's own count

    @classmethod
    def of(cls, events: Iterable[Event]) -> "Usage":
        """Add up the usage that is recorded in these events' metadata."""
        spent = (event.metadata for event in events if "model_calls" in event.metadata)
        return sum(
            (cls.model_validate({name: said[name] for name in cls.model_fields}) for said in spent), cls()
        )

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def metadata(self) -> dict[str, str]:
        """This usage as metadata, for the event that the calls led to."""
        return {name: str(value).lower() for name, value in self}

    def __add__(self, other: "Usage") -> "Usage":
        counts = {name: value + getattr(other, name) for name, value in self}
        return Usage.model_validate(counts | {"estimated": self.estimated or other.estimated})


class Decision(Record):
    """A planner's answer to a `Situation`.

    Its outcome is `act` (run the subgoals), `inspect` (look again, and move nothing), `done` (the task is
    complete once the subgoals are), `ask` (an operator can supply what is missing) or `refuse` (nobody can).
    A model is asked again after `act` and after `inspect`.
    """

    rollout_id: str
    stamp_ns: int = 0
    planner: str
    outcome: Literal["act", "inspect", "done", "ask", "refuse"]
    note: str
    subgoals: tuple[Subgoal, ...] = ()
    watches: tuple[Target, ...] = ()
    shown_frame_ids: tuple[str, ...] = ()
    usage: Usage = Usage()
    memo: dict[str, str] = Field(default_factory=dict)  # comes back in the metadata of the note's event
