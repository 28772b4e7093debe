"""Runs a task: its queue, obligations, verification, repairs and review."""

from robomem.supervision.operator import ANSWERS, OperatorAnswer
from robomem.supervision.peers import Peers
from robomem.supervision.prompter import PolicyPrompter
from robomem.supervision.supervisor import Supervisor

__all__ = ["ANSWERS", "OperatorAnswer", "Peers", "PolicyPrompter", "Supervisor"]
