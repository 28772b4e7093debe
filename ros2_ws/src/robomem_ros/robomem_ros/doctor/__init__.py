"""Checks a robot's set-up for `robomem doctor`. Nothing here sends a command."""

from robomem_ros.doctor.checks import CheckResult
from robomem_ros.doctor.examination import examine

__all__ = ["CheckResult", "examine"]
