"""The memory's present state, as one consistent picture."""

from robomem.records.base import Record
from robomem.records.entities import Entity
from robomem.records.events import Proposition
from robomem.records.facts import Fact
from robomem.records.tasks import Task


class MemoryState(Record):
    revision: int = 0  # grows with every change, across restarts too
    task: Task  # of the current rollout; `idle` until it is given an instruction
    facts: tuple[Fact, ...] = ()  # the rollout's active facts
    entities: tuple[Entity, ...] = ()
    retired_ids: tuple[str, ...] = ()  # of things that are no longer tracked; no new thing may take one

    @property
    def beliefs(self) -> frozenset[Proposition]:
        """The propositions that are believed to be true, directly or by derivation."""
        return frozenset(fact.proposition for fact in self.facts if fact.value == "true")
