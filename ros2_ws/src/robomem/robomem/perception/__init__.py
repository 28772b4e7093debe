"""From colour and depth to entities, relations, grasps and verdicts."""

from robomem.perception.observer import Observer

__all__ = ["Observer"]
