"""When the planner is asked, and what its decision does to the task.

The rules planner is asked once, and again on the final scene if it has goals that no fact can show. A
model is asked whenever its queue has run out or failed, until it claims that the task is done.
"""

from collections.abc import Callable, Container, Sequence
from itertools import takewhile

from robomem.config import PlannerConfig
from robomem.records import ARM, TABLE, TASK_STARTED, Decision, Event, Fact, Scene, Situation, Subgoal, Task
from robomem.records.decisions import ACTIONS, FACTS_USED, PLAN_DROPPED, WARNING, reopens_plan
from robomem.records.task_errors import ERROR_CODE, TaskError
from robomem.supervision import queue
from robomem.supervision.journal import Journal
from robomem.supervision.peers import Peers
from robomem.supervision.rulebook import Rulebook

_NOTE = "note"
_ACTION_IDS = "action_subgoal_ids"


class Consultation:
    """The supervisor's dealings with the planner: asks it, and applies its decisions to the task."""

    def __init__(
        self, peers: Peers, journal: Journal, planner: PlannerConfig, keep_going: Callable[[], bool]
    ) -> None:
        self._peers = peers
        self._journal = journal
        self._keep_going = keep_going
        self._rulebook = Rulebook(peers, journal)
        self._outdated = False  # the question that is out
        self.is_model = planner.kind == "vlm"
        self.repairs = planner.repairs

    def consult(self, scene: Scene) -> Decision | None:
        """Ask the planner, and apply and return its decision.

        The operator's answers are taken meanwhile. Return None if the task ends or is amended first.
        """
        task, events = self._journal.task, self._events()
        situation = Situation(
            rollout_id=task.rollout_id,
            instruction=task.instruction,
            # A supervisor that takes over asks the same question, and gets the answer under way.
            request_id=f"{task.rollout_id}/{sum(e.event_type == _NOTE or reopens_plan(e) for e in events)}",
            stamp_ns=scene.stamp_ns,
            entities=scene.entities,
            facts=self._peers.state().facts,
            events=tuple(events),
            past=self._peers.past(),
        )
        self._outdated = False
        while not (decision := self._peers.decide(situation)):
            self._peers.wait()
            if not self._keep_going() or self._outdated:
                return None
        self._take(decision, situation.facts)
        return decision

    def ask_again(self) -> bool:
        """Turn to the model when the queue has run out.

        Return False, and do not, if there is no model or its last word is `done`.
        """
        if not self.is_model:
            return False
        watched = {goal.subject for goal in self._journal.task.goals}
        last = next(
            e
            for e in reversed(self._events())
            if e.event_type == _NOTE or reopens_plan(e) or _disturbs_others(e, watched)
        )
        if last.metadata.get("outcome") == "done":
            return False
        self._turn_to_planner()
        return True

    def asks_for(self, check: str) -> bool:
        """Whether one of the task's decisions has this key in its memo."""
        return any(check in event.metadata for event in self._events())

    def is_action(self, subgoal: Subgoal) -> bool:
        """Whether the model ordered the subgoal's motion itself, and not only its outcome."""
        said = (event.metadata.get(_ACTION_IDS, "") for event in (self._events() if self.is_model else ()))
        return any(subgoal.subgoal_id in ids.split() for ids in said)

    def give_up(self, max_in_a_row: int) -> bool:
        """After a failed subgoal, drop the plan and turn to the model.

        Return False, and do neither, if there is no model or it has had its tries.
        """
        if not self.is_model or len(_failed_in_a_row(self._journal.task)) >= max_in_a_row:
            return False
        self.drop_plan()
        self._turn_to_planner()
        return True

    def drop_plan(self) -> None:
        """Drop the subgoals that have not begun, for the model to decide anew."""
        task, self._outdated = self._journal.task, True
        pending = [subgoal for subgoal in task.subgoals if subgoal.status == "pending"]
        for subgoal in pending:
            task = queue.update(task, subgoal.but(status="replaced"))
        if pending:
            self._journal.record(PLAN_DROPPED, f"Not done, and dropped: {'; '.join(s.text for s in pending)}")
            self._journal.set_queue(task)

    def doubt(self) -> str | None:
        """Return why a model's claim to be done needs an operator even though no goal is broken, or None."""
        task = self._journal.task
        if not self.is_model:
            return None
        if failed := [subgoal for subgoal in _failed_in_a_row(task) if subgoal.origin == "nominal"]:
            return f"the model says that the task is done, but this did not work: {failed[0].text}"
        if not any(s.status == "done" and skill.is_checkable for s in task.subgoals for skill in s.skills):
            return "the model says that the task is done, but did nothing that the cameras can check"
        return None

    def _take(self, decision: Decision, facts: Sequence[Fact]) -> None:
        said = {**decision.memo, **decision.usage.metadata, "outcome": decision.outcome}
        if warning := said.pop(WARNING, ""):
            self._journal.record("planner_warning", warning, actor="planner", expected=False)
        queued = len(self._journal.task.subgoals)
        if actions := said.pop(ACTIONS, ""):
            said[_ACTION_IDS] = " ".join(queue.subgoal_id(queued + int(index)) for index in actions.split())
        self._journal.record(
            _NOTE,
            decision.note,
            actor="planner",
            source=decision.planner,
            metadata=(said if self.is_model else decision.memo) | _facts_used(decision, facts),
        )
        if decision.outcome in ("ask", "refuse"):
            is_spent = decision.memo.get(ERROR_CODE) == TaskError.BUDGET_SPENT
            code = TaskError.BUDGET_SPENT if is_spent else TaskError.PLANNER_DECLINED
            self._journal.set_status(
                "review" if decision.outcome == "ask" else "failed", decision.note, code=code
            )
            return
        # A model's bare word that there is nothing to do is not taken: see `doubt`.
        needs_no_step = self._rulebook.follow(decision.memo) or not self.is_model
        task = self._journal.task
        if decision.outcome == "done" and needs_no_step and not (decision.subgoals or task.subgoals):
            self._journal.set_status("succeeded", decision.note)
        elif decision.subgoals or (decision.outcome != "inspect" and task.status == "planning"):
            task = queue.insert(task, len(task.subgoals), decision.subgoals)
            self._journal.set_queue(task.but(status="running") if task.status == "planning" else task)

    def _turn_to_planner(self) -> None:
        if (task := self._journal.task).status == "running":
            self._journal.record(
                "planner_asked", "Asks the planner what comes next", task.but(status="planning")
            )

    def _events(self) -> Sequence[Event]:
        events = self._peers.events(self._journal.task.rollout_id)
        return events[next(n for n, event in enumerate(events) if event.event_type == TASK_STARTED) :]


def _facts_used(decision: Decision, facts: Sequence[Fact]) -> dict[str, str]:
    """Return metadata that names the direct facts about the things that the decision acts on."""
    skills = [skill for subgoal in decision.subgoals for skill in subgoal.skills]
    named = {name for skill in skills for name in (skill.subject_id, skill.target.entity_id)} - {TABLE, ARM}
    own = (fact for fact in facts if fact.is_direct and fact.value != "false" and fact.predicate != "at")
    about = (fact for fact in own if named.intersection(fact.proposition.arguments))
    return {FACTS_USED: ids} if (ids := " ".join(fact.fact_id for fact in about)) else {}


def _disturbs_others(event: Event, watched: Container[str]) -> bool:
    """Whether someone has moved a thing that no goal is about. The instruction may still be about it."""
    moved = (delta.fact.subject for delta in event.predicate_deltas)
    return event.actor == "external" and any(name not in watched for name in moved)


def _failed_in_a_row(task: Task) -> list[Subgoal]:
    since_done = takewhile(lambda subgoal: subgoal.status != "done", reversed(task.subgoals))
    return [subgoal for subgoal in since_done if subgoal.status == "replaced" and subgoal.failures]
