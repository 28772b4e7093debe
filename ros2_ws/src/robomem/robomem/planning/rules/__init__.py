"""The offline planner: tokens -> clauses -> commands -> steps -> subgoals, a module for each arrow."""

from robomem.planning.rules.planner import RulesPlanner

__all__ = ["RulesPlanner"]
