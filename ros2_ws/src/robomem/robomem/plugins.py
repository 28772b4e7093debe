"""Skills, planners, detectors and back ends that other packages offer as entry points."""

from importlib.metadata import entry_points
from typing import Any

from robomem.errors import RobomemError

SKILLS, PLANNERS = "robomem.skills", "robomem.planners"
BACK_ENDS, DETECTORS = "robomem.back_ends", "robomem.detectors"


def names(group: str) -> list[str]:
    """Return the names of the plugins that are installed in an entry point group."""
    return sorted(entry_points(group=group).names)


def load(group: str, name: str) -> Any:
    try:
        return entry_points(group=group)[name].load()
    except (ImportError, AttributeError) as error:
        raise RobomemError(f"the plugin '{name}' cannot be loaded: {error}") from error
