"""The planner node: turns an instruction and the memory into a decision."""

from typing import Any

from robomem.config import Config
from robomem.planning import RulesPlanner
from robomem.records import Situation
from robomem_interfaces.msg import Decision
from robomem_internal_interfaces.srv import Decide
from robomem_ros.convert import from_message, to_message
from robomem_ros.names import HISTORY
from robomem_ros.nodes.base import StackNode


class PlannerNode(StackNode):
    def __init__(self, config: Config) -> None:
        super().__init__("planner", config)
        self._planner = RulesPlanner(remember=config.planner.memory != "none")
        self._decisions = self.create_publisher(Decision, "decisions", HISTORY)
        self.create_service(Decide, self.inner("decide"), self._decide)

    def _decide(self, request: Any, response: Any) -> Any:
        response.decision = to_message(Decision, self._planner.decide(from_message(Situation, request)))
        self._decisions.publish(response.decision)
        return response
