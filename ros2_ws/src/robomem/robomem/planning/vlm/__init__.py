"""The VLM planner: LogLook's memory, with the facts beside it."""

from robomem.planning.vlm.planner import VlmPlanner, model_for

__all__ = ["VlmPlanner", "model_for"]
