"""A stop or a cancel is confirmed or says that it is not, and holds whichever node is stalled or away."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future
from std_srvs.srv import Trigger

from rig import panda
from robomem.errors import PeerLostError, RobomemError
from robomem.records import Attempt, Skill, SkillError
from robomem_cli.commands import do
from robomem_cli.stack import _ENDING_SIGNALS
from robomem_internal_interfaces.action import RunSkill
from robomem_ros.client import Client
from robomem_ros.clients import stopping
from robomem_ros.nodes.base import StackNode
from robomem_ros.nodes.memory import MemoryNode
from robomem_ros.nodes.supervisor import SupervisorNode
from robomem_ros.peers.supervisor import RosPeers
from stack import until

pytestmark = pytest.mark.graph
TASK = "Put the red block in the bowl."


def config(stale_after_s=60.0):
    return panda(robot=panda().robot.but(stale_after_s=stale_after_s))


class ExecutorServer(StackNode):
    """Its skills last until they are cancelled."""

    def __init__(self, *, hears_stop=True):
        super().__init__("executor", config())
        self.goals, self.stops, self.cancels, self._end = [], 0, 0, None
        if hears_stop:
            self.create_service(Trigger, "stop", self._stop)
        self.create_service(Trigger, self.internal("release"), lambda _, response: response)
        options = {"cancel_callback": self._cancel, "callback_group": ReentrantCallbackGroup()}
        ActionServer(self, RunSkill, self.internal("run_skill"), self._run, **options)

    async def _run(self, goal):
        self._end = Future(executor=self.executor)
        self.goals.append(goal.request)
        await self._end
        goal.abort()
        return RunSkill.Result(error_code=int(SkillError.CANCELLED))

    def _cancel(self, _):
        self.cancels += 1
        if not self._end.done():
            self._end.set_result(None)
        return CancelResponse.REJECT

    def _stop(self, *_):
        self.stops += 1
        return Trigger.Response(success=True, message="stopped")


class Stall:
    """Blocks all of a node's callbacks while it is entered."""

    def __init__(self, node):
        self._node, self._over = node, threading.Event()

    def __enter__(self):
        begun = threading.Event()
        self._node.executor.create_task(lambda: (begun.set(), self._over.wait()))
        begun.wait()

    def __exit__(self, *_):
        self._over.set()


@pytest.fixture
def stack(ros, tmp_path, monkeypatch):
    """A memory, a supervisor and a client. Tests add the executor."""
    build = Node.__init__
    monkeypatch.setattr(
        Node, "__init__", lambda *args, **options: build(*args, **{"namespace": "/robomem", **options})
    )
    memory = ros.spin(MemoryNode(config(), tmp_path / "memory.db"))
    supervisor = ros.spin(SupervisorNode(config()))
    thread = threading.Thread(target=supervisor.loops[0], daemon=True)
    thread.start()
    with Client(domain=ros.domain, timeout_s=60) as client:
        yield SimpleNamespace(memory=memory, supervisor=supervisor, client=client)
    supervisor.closing.set()
    thread.join()


def under_way(ros, stack, **options):
    executor = ros.spin(ExecutorServer(**options))
    stack.client.start(TASK)
    until(lambda: executor.goals, "a skill")
    return executor


def hurry(stack, monkeypatch):
    """Shortens the client's patience, once it has found what there is to find."""
    until(stack.client._stopper._stops[1].service_is_ready, "the supervisor")
    monkeypatch.setattr(stack.client._stopper, "_timeout_s", 1.0)
    monkeypatch.setattr(stopping, "_SUPERVISOR_S", 0.05)
    monkeypatch.setattr(stopping, "_WARN_S", 0.1)


def test_a_stop_that_the_executor_misses_is_loud_and_holds(ros, stack, monkeypatch, caplog):
    executor = under_way(ros, stack, hears_stop=False)
    hurry(stack, monkeypatch)
    with Stall(executor), pytest.raises(PeerLostError, match=r"THE ARM WAS NOT STOPPED.*emergency stop"):
        stack.client.stop()
    assert "NOT STOPPED YET" in caplog.text
    until(lambda: stack.client.task.status == "paused", "the pause")
    assert (len(executor.goals), bool(executor.cancels)) == (1, True)
    stack.client.answer("continue")
    until(lambda: len(executor.goals) == 2, "the next skill")


def test_a_cancel_stops_the_arm_while_the_supervisor_is_away_and_ends_the_task_later(ros, stack):
    executor = under_way(ros, stack)
    with ThreadPoolExecutor() as pool, Stall(stack.supervisor):
        outcome = pool.submit(stack.client.withdraw)
        until(lambda: executor.stops, "the stop")
    assert outcome.result() == "The task is cancelled. Nothing moves until `robomem continue`."
    until(lambda: stack.client.task.status == "cancelled", "the end")


def test_a_cancel_does_not_wait_for_the_memory_and_says_what_is_unconfirmed(ros, stack, monkeypatch):
    executor = under_way(ros, stack)
    until(stack.client._stopper._stops[0].service_is_ready, "the executor")
    hurry(stack, monkeypatch)
    monkeypatch.setattr(RosPeers, "stop", lambda _: None)
    with Stall(stack.memory):
        with pytest.raises(PeerLostError, match=r"NOT (cancelled|STOPPED)"):
            stack.client.answer("abort")
        until(lambda: executor.cancels and executor.stops, "the cancel")
    until(lambda: stack.client.task.status == "cancelled", "the end")


def test_a_task_that_was_sent_and_has_not_begun_is_withdrawn(ros, stack, monkeypatch):
    until(lambda: stack.client.ready, "the stack")
    with Stall(stack.supervisor), monkeypatch.context() as patch:
        patch.setattr(stack.client, "_timeout_s", 0.2)
        with pytest.raises(PeerLostError):
            stack.client.start(TASK)
    assert stack.client.withdraw().startswith("The task is cancelled.")


def test_a_refused_task_withdraws_no_other_and_a_prompt_cancel_is_no_stop(ros, stack, monkeypatch):
    monkeypatch.setattr(stopping, "_SUPERVISOR_S", 60)
    executor = under_way(ros, stack)
    with Client(domain=ros.domain, timeout_s=60) as other:
        with pytest.raises(RobomemError, match="another task"):
            other.start("Press the button.")
        assert other.withdraw() == ""
    assert stack.client.withdraw() == "The task is cancelled."
    until(lambda: executor.cancels, "the cancel")
    assert executor.stops == 0


def test_a_goal_that_a_stalled_executor_takes_late_is_of_an_old_epoch(ros):
    node = StackNode("supervisor", config(stale_after_s=0.2))
    peers, executor = RosPeers(node), ros.spin(ExecutorServer())
    ros.spin(node)
    with Stall(executor):
        result = peers.execute(Attempt(attempt_id="a", skill=Skill(kind="retract")), lambda: True)
    assert result.error_code == SkillError.PEER_LOST
    assert until(lambda: executor.goals, "the goal")[0].epoch < peers.epoch


def test_a_continue_that_is_applied_late_does_not_undo_a_newer_stop(ros):
    peers = RosPeers(node := StackNode("supervisor", config()))
    ros.spin(node)
    ros.spin(ExecutorServer())
    peers.permit_release()
    peers.stop()
    with pytest.raises(RobomemError, match="a stop came after"):
        peers.release_stop()
    result = peers.execute(Attempt(attempt_id="a", skill=Skill(kind="retract")), lambda: True)
    assert result.error_code == SkillError.STOPPED


@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "closed pipe"])
def test_whatever_ends_do_withdraws_its_task_and_no_second_signal_prevents_that(ending, monkeypatch, capsys):
    class Following(Client):
        def __init__(self, _):
            pass

        close = start = lambda *_, **__: None

        def follow(self, *_):
            if ending == "closed pipe":
                raise BrokenPipeError
            os.kill(os.getpid(), signal.Signals[ending])
            return []

        def withdraw(self):
            os.kill(os.getpid(), signal.SIGINT)
            return "The task is cancelled."

    monkeypatch.setattr(do, "DemonstrationClient", Following)
    before = {number: signal.signal(number, lambda *_: None) for number in _ENDING_SIGNALS}
    try:
        with pytest.raises((KeyboardInterrupt, BrokenPipeError)):
            do.do(None, TASK)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    assert capsys.readouterr().err == "The task is cancelled.\n"
