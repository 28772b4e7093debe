"""A stack that stays up, with an operator at the command line."""

import os
import queue
import signal
import subprocess

import av
import cv2
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import Image, JointState
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from rig import panda
from robomem.config import SimulationConfig
from robomem.errors import RobomemError
from robomem_interfaces import msg
from robomem_ros.client import Client
from robomem_ros.clients.view import ViewClient
from robomem_ros.conversions.records import from_time
from robomem_ros.names import HISTORY, LATCHED
from stack import Command, bystander, processes_in, running, until

pytestmark = pytest.mark.graph
INSTRUCTION = "Put the red block in the bowl."


def say(domain, *words):
    environment = {**os.environ, "ROS_DOMAIN_ID": str(domain)}
    done = subprocess.run(["robomem", *words], env=environment, capture_output=True, text=True, timeout=60)
    return done.returncode, done.stdout + done.stderr


def simulated(scenario, clock):
    return panda().but(simulation=SimulationConfig(clock=clock, scenario=str(scenario)))


class Arm:
    """Watches the simulated arm's joints."""

    def __init__(self, node, spin):
        self._spin, self._states = spin, []
        node.create_subscription(JointState, "/robomem/sim/joint_states", self._states.append, 1)

    def travel_over(self, duration_s):
        """The largest change of a joint in the world's next seconds, in radians."""
        self._spin()
        self._states.clear()

        def span_s():
            stamps_ns = [from_time(state.header.stamp) for state in self._states]
            return np.ptp(stamps_ns or [0]) / 1e9

        until(lambda: span_s() >= duration_s, "joint states", self._spin)
        return np.ptp([state.position for state in self._states], axis=0).max()

    def wait_for_motion(self):
        until(lambda: self.travel_over(0.1) > 0.01, "the arm to move")

    def assert_it_comes_to_rest(self):
        self.travel_over(0.6)
        assert self.travel_over(1.0) < 0.005


def test_up_do_and_the_operators_commands(tmp_path, domain, one_block):
    panda().save(tmp_path / "robot.yaml")
    words = ("robomem", "up", "--config", "robot.yaml", "--scenario", one_block)
    with Command(tmp_path, domain, *words) as up:
        up.wait_for(f'robomem do "{INSTRUCTION}"')
        status, output = say(domain, "up")
        assert status == 2 and "is up in /robomem already" in output
        status, output = say(domain, "do", "Put the green block in the bowl.")
        assert status == 1 and "red block" in output
        with Command(tmp_path, domain, "robomem", "do", "--watch-first", INSTRUCTION) as task:
            task.wait_for("Watching.")
            assert say(domain, "review")[1].startswith("watching")
            assert say(domain, "do", INSTRUCTION) == (
                2,
                f"robomem: another task is under way: {INSTRUCTION}\n",
            )
            status, output = say(domain, "review", "state", "inside", "block_9", "bowl_1")
            assert status == 2 and "block_9" in output
            assert say(domain, "stop")[0] == say(domain, "continue")[0] == 0
            assert task.wait() == 0, task.output
        assert " repair " in task.output
        assert say(domain, "pause") == (2, "robomem: there is no task to pause\n")
        assert up.interrupt() == 130
    assert processes_in(tmp_path) == []


@pytest.mark.heavy
def test_things_are_named_by_id_and_by_pixel_and_a_task_uses_the_names(tmp_path, one_block):
    with (
        running(simulated(one_block, "paced"), tmp_path) as (client, _, domain),
        ViewClient(domain=domain, timeout_s=30) as viewer,
    ):
        pictures = queue.Queue()
        viewer.send_pictures_to(pictures.put)
        until(lambda: {"block_1", "bowl_1"} <= {e.entity_id for e in viewer.entities()}, "both things")
        picture = pictures.get(timeout=60)
        viewer.send_pictures_to(None)
        red, green, _ = cv2.resize(picture.rgb, picture.camera_size).astype(int).transpose(2, 0, 1)
        y, x = np.median(np.nonzero(red > 3 * green + 30), axis=1)

        said = say(domain, "name", f"{x:.0f},{y:.0f}", "the", "sugar", "lump", "--camera", picture.camera)
        assert said == (0, "block_1 is now the sugar lump.\n")
        assert say(domain, "name", "bowl_1", "crème pot") == (0, "bowl_1 is now the crème pot.\n")
        listed = {line.split()[0]: line for line in say(domain, "name")[1].splitlines()}
        assert listed.keys() == {"block_1", "bowl_1"}
        assert listed["block_1"].endswith(" sugar lump")
        for target in ("block_9", "9999,10"):
            status, output = say(domain, "name", target, "pear")
            assert (status, output.count("\n")) == (2, 1)
            assert target.split(",")[0] in output

        client.start("Put the sugar in the crème pot.")
        assert until(lambda: client.task.subgoals, "a plan")[0].text == "Put the sugar lump in the crème pot"


def test_topics_and_queries_show_the_memory(tmp_path, one_block):
    with (
        running(simulated(one_block, "stepped"), tmp_path) as (client, _, domain),
        bystander(domain) as (node, spin),
    ):
        views, facts, queues, events, decisions = [], [], [], [], []
        node.create_subscription(Image, "/robomem/view", views.append, 1)
        markers, health = [], {}
        node.create_subscription(MarkerArray, "/robomem/markers", markers.append, 1)
        assert client.run(INSTRUCTION).status == "succeeded"
        node.create_subscription(
            DiagnosticArray, "/diagnostics", lambda m: health.update({s.name: s for s in m.status}), 10
        )
        until(lambda: markers and len(health) == 7, "markers and diagnostics", spin)
        assert health["robomem: supervisor"].message == "succeeded: every goal has support"
        assert {marker.text for marker in markers[-1].markers} == {"", "block_1", "bowl_1"}
        assert markers[-1].markers[1].header.frame_id == "panda_link0"
        node.create_subscription(msg.Facts, "/robomem/facts", facts.append, LATCHED)
        node.create_subscription(msg.Queue, "/robomem/queue", queues.append, LATCHED)
        node.create_subscription(msg.Event, "/robomem/events", events.append, HISTORY)
        node.create_subscription(msg.Decision, "/robomem/decisions", decisions.append, HISTORY)
        ledger = client.events()
        until(lambda: views and facts and queues and decisions and len(events) >= len(ledger), "topics", spin)
        assert [event.event_id for event in events] == [event.event_id for event in ledger]
        assert [fact.fact_id for fact in facts[-1].facts] == [fact.fact_id for fact in client.facts()]
        assert [subgoal.origin for subgoal in queues[-1].subgoals] == ["nominal", "repair"]
        assert (decisions[0].outcome, views[0].encoding) == ("act", "rgb8")

        (fallen,) = [f for f in client.facts(include_inactive=True) if f.goal and f.status != "active"]
        why = client.why(fallen.fact_id)
        assert (str(why.felled_by.proposition), why.felled_by.value) == ("inside(block_1, bowl_1)", "false")
        assert fallen.fact_id in [fact.fact_id for fact in client.facts(as_of=why.events[0].event_id)]
        jpeg = client.frame(why.events[-1].evidence_refs[0]).jpeg
        assert cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR).shape == (240, 320, 3)
        with pytest.raises(RobomemError, match="no fact 'f999'"):
            client.why("f999")
        rollout_id = client.task.rollout_id
    with av.open(str(tmp_path / "videos" / f"{rollout_id}.mp4")) as video:
        assert sum(1 for _ in video.decode(video=0)) > 100
    assert (tmp_path / "version.txt").read_text().startswith("robomem 0.")


def test_a_stop_a_cancel_and_a_shutdown_each_bring_the_arm_to_rest(tmp_path, one_block):
    with (
        running(simulated(one_block, "paced"), tmp_path) as (client, processes, domain),
        bystander(domain) as (node, spin),
    ):
        arm = Arm(node, spin)
        with Command(tmp_path, domain, "robomem", "do", INSTRUCTION) as task:
            arm.wait_for_motion()
            client.stop()
            arm.assert_it_comes_to_rest()
            until(lambda: client.task.status == "paused", "the pause")
            go_on = node.create_client(Trigger, "/robomem/continue")
            until(go_on.service_is_ready, "the service", spin)
            reply = go_on.call_async(Trigger.Request())
            until(reply.done, "the reply", spin)
            assert reply.result().success
            arm.wait_for_motion()
            assert task.interrupt() == 130
        arm.assert_it_comes_to_rest()
        assert client.task.status == "cancelled"

        client.start(INSTRUCTION)
        arm.wait_for_motion()
        os.kill(processes.pids["stack"], signal.SIGINT)
        arm.assert_it_comes_to_rest()


def test_a_client_names_the_mend_when_there_is_no_stack(domain):
    with Client(domain=domain, timeout_s=0.2) as client, pytest.raises(RobomemError, match="robomem up"):
        client.facts()
