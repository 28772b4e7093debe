"""The VLM planner: LogLook's memory, with the facts beside it."""

from robomem.planning.vlm.planner import VlmPlanner

__all__ = ["VlmPlanner"]
