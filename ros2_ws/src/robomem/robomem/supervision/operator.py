"""What an operator can say, and what it does to the task."""

from collections.abc import Sequence

from robomem.errors import RobomemError
from robomem.files import suggest
from robomem.records import ENDED, Delta, Event, Proposal, Proposition, Record, Situation, Task
from robomem.records.past import PastTask
from robomem.records.task_errors import TaskError
from robomem.supervision import obligations, queue
from robomem.supervision.consultation import Consultation
from robomem.supervision.journal import Journal
from robomem.supervision.peers import Peers
from robomem.supervision.rulebook import Rulebook

ANSWERS = (
    "confirm", "deny", "retry", "skip", "abort", "state", "amend", "pause", "continue", "remember", "forget",
)  # fmt: skip


class OperatorAnswer(Record):
    answer: str
    deltas: tuple[Delta, ...] = ()
    instruction: str = ""
    operator_name: str = ""


class Operator:
    """Applies an operator's answers to the task."""

    def __init__(self, peers: Peers, journal: Journal, consultation: Consultation) -> None:
        self._peers = peers
        self._journal = journal
        self._consultation = consultation
        self._rulebook = Rulebook(peers, journal)

    def apply(self, answer: OperatorAnswer) -> str:
        """Apply an answer, and return what was done, in words.

        If it does not fit, raise and change nothing.
        """
        task, word = self._journal.task, answer.answer
        if word not in ANSWERS:
            raise RobomemError(f"unknown answer '{word}'; {suggest(word, ANSWERS)}")
        if word == "state":
            return self._state(answer)
        if word == "remember":
            return self._rulebook.remember(answer.instruction, answer.operator_name)
        if word == "forget":
            return self._rulebook.forget(answer.instruction, answer.operator_name)
        if word == "continue":
            return self._continue(answer)
        if task.status == "idle" or task.status in ENDED:
            raise RobomemError(f"there is no task to {word}")
        match word:
            case "abort":
                self._journal.set_status("cancelled", "aborted by the operator")
                return "The task is cancelled."
            case "pause" if task.status in ("planning", "running"):
                self._note(
                    answer, "pauses the task", task.but(status="paused", reason="paused by the operator")
                )
                return "The arm pauses once its current skill is over."
            case "amend" if self._consultation.is_model:
                return self._tell_model(answer)
            case "amend" if task.subgoals:
                return self._amend(answer)
            case "confirm" | "deny" | "retry" | "skip" if task.status == "review":
                return self._review(answer)
        raise RobomemError(f"'{word}' does not apply while the task's status is '{task.status}'")

    def _continue(self, answer: OperatorAnswer) -> str:
        task = self._journal.task
        if task.status == "review":
            raise RobomemError("the task is in review; answer confirm, deny, retry, skip, state or abort")
        self._peers.release_stop()
        if task.status in ("paused", "watching"):
            self._note(answer, "says go", _resumed(task))
        return "The arm may move."

    def _state(self, answer: OperatorAnswer) -> str:
        if not answer.deltas:
            raise RobomemError("'state' needs a fact, such as: inside block_1 bowl_1")
        task = self._journal.task
        goes_on = task.status == "review" and not task.attempt
        self._assert(answer, answer.deltas, _fresh_start(task) if goes_on else task)
        return "The fact is recorded."

    def _amend(self, answer: OperatorAnswer) -> str:
        task, state = self._journal.task, self._peers.state()
        past = self._peers.past()
        so_far = PastTask(rollout_id=task.rollout_id, instruction=task.instruction, status=task.status)
        situation = Situation(
            rollout_id=task.rollout_id,
            instruction=answer.instruction,
            entities=state.entities,
            facts=state.facts,
            past=past.but(tasks=(*past.tasks, so_far)),  # which is what "it" looks back to
        )
        decision = self._peers.decide(situation)
        assert decision, "the rules planner answers at once"
        if decision.outcome not in ("act", "done"):
            raise RobomemError(decision.note)
        self._rulebook.follow(decision.memo, answer.operator_name)
        if decision.subgoals:
            moved = tuple(dict.fromkeys(subgoal.skills[0].subject_id for subgoal in decision.subgoals))
            self._note(answer, f"amends the task: {answer.instruction}", task, moved, **decision.memo)
            self._journal.set_queue(queue.amend(task, decision.subgoals))
        return decision.note

    def _tell_model(self, answer: OperatorAnswer) -> str:
        if not answer.instruction.strip():
            raise RobomemError("'amend' needs an instruction")
        self._note(answer, f"amends the task: {answer.instruction}", self._journal.task)
        self._consultation.drop_plan()
        if (task := self._journal.task).status == "review" and not task.attempt:
            self._note(answer.but(answer="continue"), "says go", _resumed(task))
        return "The model will plan again once the current step is over."

    def _review(self, answer: OperatorAnswer) -> str:
        task, word = self._journal.task, answer.answer
        subgoal = queue.current(task)
        if word == "retry":
            self._note(answer, "asks for another try", _fresh_start(task))
        elif subgoal is None:
            self._review_goals(answer)
        elif word == "skip":
            self._note(answer, f"skips: {subgoal.text}", task)
            for same in task.subgoals:  # a repair that is given up takes its goal with it
                if same is subgoal or (subgoal.origin == "repair" and same.skills == subgoal.skills):
                    task = queue.update(task, same.but(status="skipped"))
            self._journal.set_queue(_resumed(task).but(attempt=None))
        else:
            claims = task.attempt.skill.postconditions if task.attempt else subgoal.postconditions
            if word == "deny":
                self._assert(answer, _deltas(claims, holds=False), _fresh_start(task))
            else:
                last = subgoal if task.attempt else subgoal.but(skills_done=len(subgoal.skills) - 1)
                self._assert(answer, _deltas(claims, holds=True), _resumed(queue.advance(task, last)))
        return "The task goes on." if self._journal.task.status not in ENDED else "The task is over."

    def _review_goals(self, answer: OperatorAnswer) -> None:
        """Apply an answer to a task whose work is done, but whose goals the cameras could not confirm."""
        task = self._journal.task
        if not task.subgoals or answer.answer == "skip":
            raise RobomemError(f"there is nothing to {answer.answer}; answer state, retry or abort")
        if answer.answer == "deny":
            self._journal.set_status(
                "failed", "the operator denied that the goals are met", code=TaskError.OPERATOR
            )
            return
        if task.goals:
            self._assert(answer, _deltas(task.goals, holds=True), task)
        if not obligations.unsupported(task, self._peers.state()):
            self._journal.set_status("succeeded", "the operator confirmed every goal")

    def _assert(self, answer: OperatorAnswer, deltas: Sequence[Delta], task: Task) -> None:
        event = Event.new(
            task.rollout_id,
            "operator_statement",
            "The operator states: " + ", ".join(f"{delta.fact} is {delta.after}" for delta in deltas),
            action_type=answer.answer,
            actor="operator",
            source="operator",
            entity_ids=tuple(dict.fromkeys(name for delta in deltas for name in delta.fact.arguments)),
            predicate_deltas=tuple(delta.but(evidence_required=False) for delta in deltas),
            metadata={"operator": answer.operator_name},
        )
        receipt = self._journal.submit(Proposal(gate="operator", event=event), task)
        if receipt.outcome == "rejected":
            raise RobomemError(receipt.reason)

    def _note(
        self, answer: OperatorAnswer, what: str, task: Task, about: tuple[str, ...] = (), /, **memo: str
    ) -> None:
        self._journal.record(
            "operator_answer",
            f"The operator {what}",
            task,
            action_type=answer.answer,
            actor="operator",
            source="operator",
            entity_ids=about,
            metadata={"operator": answer.operator_name, **memo},
        )


def _deltas(claims: Sequence[Proposition], *, holds: bool) -> list[Delta]:
    return [Delta(fact=claim, after="true" if holds else "false") for claim in claims]


def _resumed(task: Task) -> Task:
    return task.but(status="running" if task.subgoals else "planning", reason="")


def _fresh_start(task: Task) -> Task:
    subgoal = queue.current(task)
    return _resumed(queue.restart(task, subgoal, failures=0) if subgoal else task)
