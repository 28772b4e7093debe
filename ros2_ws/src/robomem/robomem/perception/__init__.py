"""From colour and depth to entities, relations, grasps and verdicts."""

from robomem.perception.assembly import observer_for
from robomem.perception.observer import Observer

__all__ = ["Observer", "observer_for"]
