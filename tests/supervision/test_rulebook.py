"""Standing rules are stated and withdrawn by a task's decision, or by an operator with no task."""

import pytest

from robomem.config import PlannerConfig, SupervisorConfig
from robomem.errors import RobomemError
from robomem.memory import Memory
from robomem.records import Decision, Scene, SkillResult
from robomem.records.decisions import STATE_RULE, WITHDRAW_RULES
from robomem.records.past import RULE_STATED, RULE_WITHDRAWN, Past, Rule
from robomem.supervision import OperatorAnswer, Supervisor

RULE = Rule(rule_id="rule_2", text="Red things belong in the bowl.", author="operator", event_id="e")


class EmptyTable:
    """The supervisor's peers, with a real memory and a planner that always decides the same."""

    def __init__(self, memory, kind="rules", **decision):
        self.memory, self.state, self.events = memory, memory.state, memory.events
        self.decision = Decision(rollout_id="r", planner=kind, note="Noted.", **decision)
        self.skills = set()
        planner = PlannerConfig().but(kind=kind)
        self.supervisor = Supervisor(self, SupervisorConfig(), 1, planner=planner)

    def open_rollout(self, rollout_id, *, remember):
        self.memory.open_rollout(rollout_id, remember=remember, now_ns=0)

    def commit(self, proposal, task):
        return self.memory.commit(now_ns=0, proposal=proposal, task=task).receipt

    def execute(self, attempt, keep_going):
        self.skills.add(attempt.skill.kind)
        return SkillResult()

    def past(self):
        return Past(rules=(RULE,))

    def look(self, after_ns, *, with_frames=False):
        return Scene(stamp_ns=0, settled=True)

    def camera_fault(self):
        return ""

    def decide(self, situation):
        return self.decision

    def wait(self):
        pass

    def answer(self, future):
        self.supervisor.step()
        return future.result()

    def written(self):
        events = self.events(self.supervisor.task.rollout_id)
        return [event.metadata for event in events if event.event_type in (RULE_STATED, RULE_WITHDRAWN)]


@pytest.fixture
def memory(tmp_path):
    with Memory(tmp_path / "memory.db") as opened:
        yield opened


@pytest.mark.parametrize("kind", ["rules", "vlm"])
def test_a_task_that_only_changes_the_rules_succeeds(memory, kind):
    memo = {STATE_RULE: "blue goes on the tray", WITHDRAW_RULES: "rule_2 rule_9"}
    table = EmptyTable(memory, kind, outcome="done", memo=memo)
    table.answer(table.supervisor.start("from now on"))
    assert (table.supervisor.task.status, table.supervisor.task.reason) == ("succeeded", "Noted.")
    assert table.written() == [
        {"rule_id": "rule_2", "author": "operator"},
        {"text": "blue goes on the tray", "author": "operator"},
    ]
    assert table.skills <= {"wait", "retract"}


@pytest.mark.parametrize(
    ("kind", "outcome", "memo"), [("rules", "refuse", {STATE_RULE: "anything"}), ("vlm", "done", {})]
)
def test_neither_a_refusal_nor_a_models_bare_claim_is_such_a_task(memory, kind, outcome, memo):
    table = EmptyTable(memory, kind, outcome=outcome, memo=memo)
    table.answer(table.supervisor.start("from now on"))
    assert table.supervisor.task.status != "succeeded"
    assert table.written() == []


@pytest.mark.parametrize(
    ("answer", "text", "written"),
    [
        ("remember", " the cup\nis Anna's ", {"text": "the cup is Anna's"}),
        ("forget", "rule_2", {"rule_id": "rule_2"}),
        ("forget", "2", {"rule_id": "rule_2"}),
        ("forget", "red things belong in the bowl", {"rule_id": "rule_2"}),
    ],
)
def test_an_operator_needs_no_task(memory, answer, text, written):
    table = EmptyTable(memory, outcome="refuse")
    table.answer(
        table.supervisor.tell(OperatorAnswer(answer=answer, instruction=text, operator_name="on duty"))
    )
    assert table.written() == [written | {"author": "on duty"}]


@pytest.mark.parametrize(
    ("answer", "text", "cause"), [("remember", " ", "needs a rule"), ("forget", "3", "in force are: rule_2")]
)
def test_a_bad_answer_changes_nothing(memory, answer, text, cause):
    table = EmptyTable(memory, outcome="refuse")
    with pytest.raises(RobomemError, match=cause):
        table.answer(table.supervisor.tell(OperatorAnswer(answer=answer, instruction=text)))
    assert table.written() == []
