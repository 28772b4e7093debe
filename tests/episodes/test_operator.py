"""What an operator's answers do to a task."""

import pytest

from rig import panda
from robomem.config import SupervisorConfig
from robomem.errors import RobomemError
from robomem.records import Delta, Proposition
from robomem.supervision import OperatorAnswer

BOTH = "Put the red block and the blue block in the bowl."


def at(rig, time_s, action):
    """Runs the action once, in the middle of whatever the arm is doing then."""
    pending = [action]
    rig.driver.listeners.append(lambda _: pending and rig.world.time_s >= time_s and pending.pop()())


def jam_gripper(rig):
    """Returns the function that frees it."""
    rig.driver.grip = lambda position, duration_s: None
    return lambda: delattr(rig.driver, "grip")


def blind_from(rig, event_type, count):
    """After that many such events, the observer is shown one old frame again and again."""
    last = []

    def tamper(frames):
        if len(rig.history(event_type)) < count:
            last[:] = [frames]
        return last[0]

    rig.tamper = tamper


def test_retries_are_bounded_and_retry_starts_them_again(table):
    rig = table("red bowl", panda(supervisor=SupervisorConfig(max_retries=1)))
    free = jam_gripper(rig)
    assert rig.run().status == "review"
    assert len(rig.history("skill_failed")) == 2
    assert not rig.history("skill_completed")
    free()
    rig.tell("retry")
    rig.play()
    rig.assert_success()


def test_a_skipped_subgoal_is_no_success(table):
    rig = table("red blue bowl", panda(supervisor=SupervisorConfig(max_retries=0)))
    free = jam_gripper(rig)
    rig.run(BOTH)
    free()
    rig.tell("skip")
    task = rig.play()
    assert (task.status, [subgoal.status for subgoal in task.subgoals]) == ("failed", ["skipped", "done"])


def test_a_confirmation_that_the_cameras_refute_is_repaired(table):
    rig = table("red bowl", panda(supervisor=SupervisorConfig(max_retries=0)))
    free = jam_gripper(rig)
    rig.run()
    free()
    rig.tell("confirm", operator_name="on duty")
    rig.play()
    rig.assert_success()
    (statement,) = rig.history("operator_statement")
    assert (statement.source, statement.metadata) == ("operator", {"operator": "on duty"})


@pytest.mark.parametrize(("answer", "presses"), [("confirm", 1), ("deny", 2)])
def test_a_counted_action_that_was_not_seen_is_asked_about(table, answer, presses):
    rig = table("button", instruction="Press the button once.", history=[["pressed", "button"]])
    blind_from(rig, "skill_started", 1)
    assert rig.run().status == "review"
    rig.tamper = lambda frames: frames
    rig.tell(answer)
    assert rig.play().status == "succeeded"
    assert sum(event.action_type == "press" for event in rig.history("skill_started")) == presses


def test_a_stop_holds_until_continue(table):
    rig = table("red bowl")
    at(rig, 1.8, lambda: rig.executor.stop("stopped by the operator"))
    assert rig.run().status == "paused"
    stopped_s = rig.world.time_s
    for _ in range(5):
        rig.supervisor.step()
    assert rig.world.time_s == stopped_s < 2.3
    rig.tell("continue")
    rig.play()
    rig.assert_success()


def test_a_pause_lets_the_skill_finish(table):
    rig = table("red bowl")
    at(rig, 1.8, lambda: rig.supervisor.tell(OperatorAnswer(answer="pause")))
    assert rig.run().status == "paused"
    assert [event.expected for event in rig.history("skill_ended")] == [True]
    rig.tell("continue")
    rig.play()
    rig.assert_success()


def test_abort_stops_the_arm_and_the_next_task_starts_from_there(table):
    rig = table("red blue bowl", goal=[["inside", "blue", "bowl"], ["on", "red", "table"]])
    at(rig, 5.0, lambda: rig.supervisor.tell(OperatorAnswer(answer="abort")))
    assert rig.run().status == "cancelled"
    assert rig.world.time_s < 5.5
    rig.run("Put the blue block in the bowl.")
    rig.assert_success()


def test_a_pending_destination_can_change_but_not_the_active_one(table):
    rig = table("red blue bowl tray", goal=[["inside", "red", "bowl"], ["on", "blue", "tray"]])
    amendment = OperatorAnswer(answer="amend", instruction="Put the blue block on the tray.")
    at(rig, 2.0, lambda: rig.supervisor.tell(amendment))
    task = rig.run(BOTH)
    rig.assert_success()
    assert [subgoal.status for subgoal in task.subgoals] == ["done", "done", "replaced"]


def test_each_skill_waits_for_its_approval(table):
    rig = table("red bowl", panda(supervisor=SupervisorConfig(approve_each_skill=True)))
    rig.start()
    for done, kind in enumerate(["pick", "place"]):
        task = rig.play()
        assert (task.status, len(rig.history("skill_ended"))) == ("paused", done)
        assert f"'{kind}'" in task.reason
        rig.tell("continue")
    rig.play()
    rig.assert_success()


def test_the_continue_that_lifts_a_stop_approves_no_skill(table):
    rig = table("red bowl", panda(supervisor=SupervisorConfig(approve_each_skill=True)))
    rig.start()
    offer = rig.play().reason
    rig.executor.stop("stopped by the operator")
    reply = rig.tell("continue")
    task = rig.play()
    assert (task.status, task.reason, rig.history("skill_started")) == ("paused", offer, [])
    assert offer in reply
    assert not rig.executor.is_stopped
    rig.tell("continue")
    assert rig.supervisor.task.status == "running"


def test_an_answer_that_does_not_fit_changes_nothing(table):
    rig = table("red bowl")
    with pytest.raises(RobomemError, match="no task to skip"):
        rig.tell("skip")
    rig.run("Put the purple block in the bowl.")
    events = rig.history()
    with pytest.raises(RobomemError, match="did you mean 'retry'"):
        rig.tell("retyr")
    with pytest.raises(RobomemError, match="block_9"):
        rig.tell("state", Delta(fact=Proposition.of("inside", "block_9", "bowl_1"), after="true"))
    assert rig.history() == events
