"""Turns colour and depth frames into entities, relations, grasps and verdicts on skills."""

from robomem.perception.assembly import observer_for
from robomem.perception.observer import Observer

__all__ = ["Observer", "observer_for"]
