"""Checks a robot's set-up for `robomem doctor`. Nothing here sends a command."""

from robomem_ros.doctor.examination import examine
from robomem_ros.doctor.finding import Finding

__all__ = ["Finding", "examine"]
