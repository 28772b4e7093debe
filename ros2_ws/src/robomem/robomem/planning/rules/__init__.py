"""The offline planner: text -> tokens -> clauses -> commands -> steps on entities -> subgoals."""

from robomem.planning.rules.planner import RulesPlanner

__all__ = ["RulesPlanner"]
