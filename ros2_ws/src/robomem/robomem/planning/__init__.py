"""Planners: from an instruction and the memory to subgoals."""

from robomem.planning.planner import Planner
from robomem.planning.rules import RulesPlanner

__all__ = ["Planner", "RulesPlanner"]
