"""A memory that has just come back answers late, and its peers hear of it at different times."""

import errno
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from rig import Rig, panda
from robomem.errors import StorageError
from robomem.memory import MemoryReader
from robomem.records import MemoryState, Task
from robomem_interfaces.msg import Queue
from robomem_internal_interfaces import msg, srv
from robomem_ros.bags.writer import BagWriter
from robomem_ros.conversions.images import from_frame_set
from robomem_ros.conversions.records import to_message
from robomem_ros.names import LATCHED, RELIABLE
from robomem_ros.nodes.base import StackNode
from robomem_ros.nodes.health import Health
from robomem_ros.nodes.memory import MemoryNode
from robomem_ros.nodes.observer import ObserverNode
from robomem_ros.nodes.recorder import RecorderNode
from robomem_ros.peers.supervisor import RosPeers
from stack import until

pytestmark = pytest.mark.graph
TASK = Task(rollout_id="r_1")


@contextmanager
def observing(ros, folder):
    """An observer node, and a function that shows it the next frame of a still scene."""
    (folder / "world").mkdir()
    node = ObserverNode(panda(), folder)
    frames = node.create_publisher(msg.FrameSet, node.internal("frames"), RELIABLE)
    worker = threading.Thread(target=ros.spin(node).loops[0])
    with Rig(folder / "world") as rig:
        rig.driver.listeners[:] = [lambda seen: frames.publish(from_frame_set(seen))]
        worker.start()
        try:
            yield lambda: (rig.driver.wait(), time.sleep(0.05))
        finally:
            node.closing.set()
            worker.join()


def answer_late():
    time.sleep(2)


def run_out_of_room():
    raise StorageError("the disk is full")


@pytest.mark.parametrize("mishap", [answer_late, run_out_of_room])
def test_an_observation_is_sent_as_the_same_event_until_it_is_stored(ros, tmp_path, mishap):
    sent = []

    class UnluckyMemory(MemoryNode):
        def _commit(self, request, response):
            for proposal in request.proposal:
                sent.append(proposal.event.event_id)
                if len(sent) == 1:
                    mishap()
            return super()._commit(request, response)

    ros.spin(UnluckyMemory(panda(), tmp_path / "memory.db"))
    with observing(ros, tmp_path) as show:
        until(lambda: len(sent) >= 2, "a second try", show)
    with MemoryReader(tmp_path / "memory.db") as memory:
        stored = until(memory.events, "the event")
    assert sent[1] == sent[0]
    assert [event.event_id for event in stored] == sent[:1]


def test_a_task_that_waits_for_the_disk_is_shown_as_paused_until_there_is_room(ros, tmp_path):
    node, supervisor = MemoryNode(panda(), tmp_path / "memory.db"), StackNode("supervisor", panda())
    commit = supervisor.create_client(srv.Commit, supervisor.internal("commit"))
    task = node._memory.state().task.but(status="running")
    run_sql = node._memory._database.connection.exec_driver_sql
    shown = []
    supervisor.create_subscription(Queue, "queue", shown.append, LATCHED)
    ros.spin(node)
    ros.spin(supervisor)
    until(commit.service_is_ready, "the memory")
    commit.call(to_message(srv.Commit.Request, task=task))
    large = to_message(srv.Commit.Request, task=task.but(instruction="x" * 100_000))
    run_sql("PRAGMA max_page_count = 1").close()
    assert commit.call(large).unwritable
    until(lambda: shown and shown[-1].status == "paused", "the pause")
    assert "disk is full" in shown[-1].reason
    run_sql("PRAGMA max_page_count = 1000").close()
    assert not commit.call(large).unwritable
    until(lambda: (shown[-1].status, shown[-1].reason) == ("running", ""), "the task to go on")


def test_a_full_disk_ends_the_bag_and_not_the_recorder(ros, tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(BagWriter, "write", refuse)
    recorder = RecorderNode(panda())
    recorder._write(1, recorder._streams[0], b"")
    assert recorder.health() == Health("the bag ends here: No space left on device", "ERROR")
    recorder.close()
    recorder.destroy_node()


def test_a_scene_is_not_judged_by_beliefs_older_than_the_observers(ros, tmp_path):
    supervisor = StackNode("supervisor", panda())
    peers = RosPeers(supervisor)
    others = StackNode("others", panda())
    states = others.create_publisher(msg.MemoryState, others.internal("state"), LATCHED)
    states.publish(to_message(msg.MemoryState, MemoryState(revision=3, task=TASK)))
    others.create_service(
        srv.Look, others.internal("look"), lambda *_: srv.Look.Response(ready=True, revision=4)
    )
    ros.spin(supervisor)
    ros.spin(others)
    assert peers.state().revision == 3
    with ThreadPoolExecutor() as pool:
        revision = pool.submit(lambda: (peers.look(0), peers.state().revision)[1])
        time.sleep(1)
        states.publish(to_message(msg.MemoryState, MemoryState(revision=4, task=TASK)))
        assert revision.result(30) == 4


def test_the_observer_says_which_beliefs_it_saw_a_scene_by(ros, tmp_path):
    ros.spin(MemoryNode(panda(), tmp_path / "memory.db"))
    asker = StackNode("asker", panda())
    look = asker.create_client(srv.Look, asker.internal("look"))
    ros.spin(asker)
    with observing(ros, tmp_path) as show:
        until(look.service_is_ready, "the observer")
        until(lambda: look.call(srv.Look.Request()).settled, "a scene at rest", show)
        assert look.call(srv.Look.Request()).revision > 0
