"""A memory for a robot arm. This library imports no ROS and no simulator."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from robomem.scene_memory import SceneMemory

__all__ = ["SceneMemory"]
__version__ = "0.1.0"  # not from metadata: pip and colcon install this under different names


def __getattr__(name: str) -> Any:
    """Load perception only for those who ask for it, so that commands and nodes start quickly."""
    if name in __all__:
        return getattr(import_module("robomem.scene_memory"), name)
    raise AttributeError(f"module 'robomem' has no attribute '{name}'")
