"""Runs a task: its queue, obligations, verification, repairs and review."""

from robomem.supervision.coach import Coach
from robomem.supervision.operator import ANSWERS, Answer
from robomem.supervision.peers import Peers
from robomem.supervision.supervisor import Supervisor

__all__ = ["ANSWERS", "Answer", "Coach", "Peers", "Supervisor"]
