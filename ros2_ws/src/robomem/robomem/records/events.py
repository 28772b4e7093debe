"""Events: the entries of the ledger."""

from typing import Annotated, Any, Literal

from pydantic import Field

from robomem.records.base import Confidence, Name, Record, Stamp, new_id

GOALS_SET = "goals_set"  # an event of this type replaces the rollout's goals with its own
TASK_STARTED = "task_started"


class Proposition(Record):
    """A predicate with its one or two entities, such as `inside(block_1, bowl_1)`."""

    predicate: Name
    arguments: Annotated[tuple[Name, ...], Field(min_length=1, max_length=2)]

    @classmethod
    def of(cls, predicate: str, *arguments: str) -> "Proposition":
        return cls(predicate=predicate, arguments=arguments)

    @property
    def subject(self) -> str:
        return self.arguments[0]

    @property
    def object(self) -> str | None:
        return self.arguments[1] if len(self.arguments) > 1 else None

    def __str__(self) -> str:
        return f"{self.predicate}({', '.join(self.arguments)})"


class Delta(Record):
    """A change that an event makes to the truth of one proposition."""

    fact: Proposition
    before: Literal["true", "false", "unknown"] = "unknown"  # recorded, not checked
    after: Literal["true", "false", "unknown"]
    confidence: Confidence = 1.0
    direct: bool = True
    evidence_required: bool = True


class Event(Record):
    """One entry of the ledger: what happened, which propositions it changed, and the frames that show it."""

    schema_version: Literal[1] = 1
    event_id: Name
    trajectory_id: Name  # the rollout
    timestamp_ns: Stamp
    event_type: Name
    action_type: str = ""
    actor: str = ""
    source: str = ""
    expected: bool = True
    entity_ids: tuple[Name, ...] = ()
    predicate_deltas: tuple[Delta, ...] = ()
    evidence_refs: tuple[Name, ...] = ()
    confidence: Confidence = 1.0
    policy_training_eligible: bool = False
    memory_training_eligible: bool = False
    summary: str = ""  # one line for people
    goals: tuple[Proposition, ...] = ()
    metadata: dict[str, str] = Field(default_factory=dict)

    @classmethod
    def new(cls, rollout_id: str, event_type: str, summary: str, **fields: Any) -> "Event":
        """Make an event to propose.

        It gets its id now, so that a retry is a duplicate; the memory stamps it.
        """
        return cls(
            event_id=new_id("e"),
            trajectory_id=rollout_id,
            timestamp_ns=0,
            event_type=event_type,
            summary=summary,
            **fields,
        )
