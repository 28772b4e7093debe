"""The interface that every planner offers."""

from typing import Protocol

from robomem.records import Decision, Situation


class Planner(Protocol):
    def decide(self, situation: Situation) -> Decision:
        """Decide what to do next.

        An instruction that cannot be followed is an outcome, never an exception.
        """
        ...
