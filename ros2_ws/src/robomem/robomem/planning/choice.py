"""Builds the `rules` planner or a plugin's. The `vlm` planner needs footage, so its node builds it."""

import logging

from robomem import plugins
from robomem.config import Config
from robomem.planning.planner import Planner
from robomem.planning.rules import RulesPlanner
from robomem.records import Decision, Situation


def planner_for(config: Config) -> Planner:
    settings = config.planner
    if settings.kind in ("rules", "vlm"):
        return RulesPlanner(settings.memory != "none", settings.patience_s)
    return _PluginPlanner(settings.kind, plugins.load(plugins.PLANNERS, settings.kind)(config))


class _PluginPlanner:
    """Turns a plugin's crash into a question to the operator."""

    def __init__(self, name: str, planner: Planner) -> None:
        self._name, self._planner = name, planner

    def decide(self, situation: Situation) -> Decision:
        try:
            return Decision.model_validate(self._planner.decide(situation))
        except Exception as error:
            logging.getLogger(__name__).exception("the planner '%s' crashed", self._name)
            note = f"the planner '{self._name}' crashed: {type(error).__name__}; see the planner's log"
            return Decision(rollout_id=situation.rollout_id, planner=self._name, outcome="ask", note=note)
