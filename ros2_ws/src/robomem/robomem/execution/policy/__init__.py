"""Learned policies as back ends: openpi (π0.5) and G0.5."""

from robomem.execution.policy.back_end import PolicyBackEnd
from robomem.execution.policy.connection import PolicyError
from robomem.execution.policy.probe import check_server, probe

__all__ = ["PolicyBackEnd", "PolicyError", "check_server", "probe"]
