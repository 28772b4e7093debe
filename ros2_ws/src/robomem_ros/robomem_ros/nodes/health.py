"""A node's status, as it is published on /diagnostics."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from std_msgs.msg import Header


@dataclass(frozen=True)
class Health:
    message: str
    level: Literal["OK", "WARN", "ERROR"] = "OK"
    values: Mapping[str, object] = field(default_factory=dict)

    def to_message(self, namespace: str, node: str, stamp: Time) -> DiagnosticArray:
        status = DiagnosticStatus(
            level=getattr(DiagnosticStatus, self.level),
            name=f"{namespace.strip('/')}: {node}",
            message=self.message,
            hardware_id=namespace,
            values=[KeyValue(key=key, value=str(value)) for key, value in self.values.items()],
        )
        return DiagnosticArray(header=Header(stamp=stamp), status=[status])
