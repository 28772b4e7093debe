"""The planner node: turns an instruction and the memory into a decision, and a question into a query."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from robomem.config import Config
from robomem.planning.choice import planner_for
from robomem.planning.pending_decision import Decide, PendingDecision
from robomem.records import Decision, Situation
from robomem.records.past import Past
from robomem_interfaces import msg
from robomem_internal_interfaces import srv
from robomem_ros.conversions.records import from_message, to_message
from robomem_ros.names import HISTORY
from robomem_ros.nodes.base import StackNode
from robomem_ros.nodes.health import Health
from robomem_ros.peers.questions import AskServer, RemoteMemory

if TYPE_CHECKING:
    from robomem.models import Model


class PlannerNode(StackNode):
    def __init__(self, config: Config, run_folder: Path) -> None:
        super().__init__("planner", config)
        self._planner = planner_for(config)
        self._memory = RemoteMemory(self)
        self._slow: Decide | None = None
        question_model = None
        if config.planner.kind == "vlm":
            self._slow, question_model = self._with_model(run_folder)
        elif config.planner.kind != "rules":
            self._slow = lambda situation, _: self._planner.decide(situation)
        AskServer(self, self._memory.query, question_model)
        self._pending: PendingDecision | None = None
        self._published: Decision | None = None
        self._decisions = self.create_publisher(msg.Decision, "decisions", HISTORY)
        self.create_service(srv.Decide, self.internal("decide"), self._decide)

    def health(self) -> Health:
        last, planner = self._published, self.config.planner
        values = {"memory": planner.memory, "last_note": last.note if last else ""}
        return Health(f"{planner.kind}: {last.outcome if last else 'no decision yet'}", values=values)

    def _with_model(self, run_folder: Path) -> "tuple[Decide, Model | None]":
        """Return the `vlm` planner, and the model that reads questions."""
        # Imported here, so that the node starts sooner without a model.
        from robomem.models import model_for
        from robomem.models.choice import model_for_questions
        from robomem.planning.vlm import VlmPlanner
        from robomem_ros.peers.footage import RemoteFootage
        from robomem_ros.peers.pointing import RemoteObserver

        model = model_for(self.config, "planner", run_folder)
        planner = VlmPlanner(
            self.config, model, RemoteFootage(self), RemoteObserver(self).point, self._memory.query
        )
        return planner.decide, model_for_questions(self.config, run_folder)

    def _decide(self, request: Any, response: Any) -> Any:
        if self._pending and self._pending.answers(request.request_id):
            decision = self._pending.poll()
        elif not request.rollout_id:
            return response
        elif self._slow:
            self._pending, decision = PendingDecision(self._slow, _situation(request)), None
        else:
            decision = self._planner.decide(_situation(request))
        if decision and decision is not self._published:
            self._decisions.publish(to_message(msg.Decision, decision))
            self._published = decision
        return to_message(srv.Decide.Response, known=True, decision=decision, memo=decision and decision.memo)


def _situation(request: Any) -> Situation:
    return from_message(Situation, request, past=Past.model_validate_json(request.past or "{}"))
