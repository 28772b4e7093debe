"""The interface that every planner offers."""

from typing import Protocol

from robomem.records import Decision, Situation


class Planner(Protocol):
    def decide(self, situation: Situation) -> Decision:
        """Act, ask or refuse. An instruction that cannot be followed is an outcome, never an exception."""
        ...
