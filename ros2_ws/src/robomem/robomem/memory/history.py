"""A rollout's history, for stepping through. A step is an index into its events; -1 is before the first."""

from typing import NamedTuple

from robomem.records import Entity, Event, Fact, Rejection, Task


class FactLifetime(NamedTuple):
    """A fact, with the steps at which it was made and ended."""

    fact: Fact  # as it stands now
    made: int
    ended: int | None


class RolloutHistory(NamedTuple):
    task: Task
    events: list[Event]
    lives: list[FactLifetime]
    queues: list[tuple[int, Task]]  # from each step on; the subgoals have no skills
    rejections: list[Rejection]
    entities: list[Entity]  # as they are now
