"""Facts: the beliefs that follow from the ledger's events, past and present."""

from typing import Literal

from pydantic import Field

from robomem.records.base import Record
from robomem.records.events import Event, Proposition

GOAL_MET = "goal_met"  # a derived fact; `metadata["goal"]` is the goal's own predicate


class Fact(Record):
    """A belief about one proposition, with the events and other facts that support it."""

    fact_id: str
    predicate: str
    subject_entity_id: str
    object_entity_id: str | None = None
    value: Literal["true", "false", "unresolved"]
    confidence: float
    evidence_ids: tuple[str, ...]  # events
    depends_on_fact_ids: tuple[str, ...] = ()  # all are required; empty for a direct fact
    supersedes_fact_ids: tuple[str, ...] = ()
    status: Literal["active", "superseded", "invalidated"] = "active"
    sequence: int
    invalidated_by_fact_id: str | None = None
    invalidation_reason: str | None = None
    metadata: dict[str, str] = Field(default_factory=dict)
    trajectory_id: str

    @property
    def proposition(self) -> Proposition:
        others = () if self.object_entity_id is None else (self.object_entity_id,)
        return Proposition.of(self.predicate, self.subject_entity_id, *others)

    @property
    def is_direct(self) -> bool:
        return not self.depends_on_fact_ids

    @property
    def goal(self) -> Proposition | None:
        """The goal that this fact says is met, or None if it is not a `goal_met` fact."""
        if self.predicate != GOAL_MET or self.is_direct:
            return None
        return self.proposition.but(predicate=self.metadata["goal"])


class Explanation(Record):
    """Why a fact is or was believed: its support, its events, and what ended it."""

    fact: Fact
    support: tuple[Fact, ...]  # all that it rests on, nearest first
    felled_by: Fact | None  # None while it is active, and for a goal that was dropped
    events: tuple[Event, ...]  # those that made these facts and the one that ended it, oldest first
