"""What a planner is shown, and what it decides."""

from typing import Literal

from robomem.records.base import Record
from robomem.records.entities import Entity
from robomem.records.events import Event
from robomem.records.facts import Fact
from robomem.records.skills import Target
from robomem.records.tasks import Subgoal


class Situation(Record):
    rollout_id: str
    instruction: str
    stamp_ns: int = 0
    entities: tuple[Entity, ...] = ()
    facts: tuple[Fact, ...] = ()  # active
    events: tuple[Event, ...] = ()  # since the task started, oldest first


class Usage(Record):
    model_calls: int = 0
    images: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    estimated: bool = False


class Decision(Record):
    """`act`: run the subgoals. `ask`: an operator can supply what is missing. `refuse`: nobody can."""

    rollout_id: str
    stamp_ns: int = 0
    planner: str
    outcome: Literal["act", "ask", "refuse"]
    note: str
    subgoals: tuple[Subgoal, ...] = ()
    watches: tuple[Target, ...] = ()
    shown_frame_ids: tuple[str, ...] = ()
    usage: Usage = Usage()
