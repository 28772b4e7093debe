"""A policy never stops by itself: where its rounds end, and what the supervisor does between them."""

from contextlib import ExitStack

import numpy as np
import pytest
import yaml

from policy_bench import still
from policy_rig import PolicyRig, with_policy, word_policy_server
from robomem.config import ExecutorConfig, SupervisorConfig

OBJECTS = {
    "red": {"shape": "block", "color": "red", "position": [0.45, -0.2]},
    "twin": {"shape": "block", "color": "red", "position": [0.45, 0.3]},
    "bowl": {"shape": "bowl", "color": "white", "position": [0.5, 0.05]},
    "button": {"shape": "button", "color": "yellow", "position": [0.55, -0.05]},
}
IN_BOWL = {"instruction": "Put the red block in the bowl.", "goal": [["inside", "red", "bowl"]]}


@pytest.fixture
def table(tmp_path):
    """Makes a rig with the named objects, and the word policy's `server`."""
    with ExitStack() as stack:

        def make(names="red bowl", task=IN_BOWL, sections=None, **policy):
            objects = [{"id": name, **OBJECTS[name]} for name in names.split()]
            (path := tmp_path / "scenario.yaml").write_text(yaml.safe_dump({"objects": objects, **task}))
            server = stack.enter_context(word_policy_server("droid_franka"))
            config = with_policy(server.url, "droid_franka", **policy).but(**(sections or {}))
            rig = stack.enter_context(PolicyRig(tmp_path, path, config=config))
            rig.server = server
            return rig

        yield make


def started(rig):
    return [event.action_type for event in rig.history("skill_started")]


def test_a_release_ends_the_round_in_mid_chunk(bench):
    chunk = np.zeros((15, 8))
    chunk[:, 0], chunk[:3, 7], chunk[5:, 7] = 0.1, 1, 1
    holding = bench("droid", lambda _: chunk, check_every_chunks=30)
    holding.finger = holding.blocked_at = 0.02
    assert holding.run().chunks == 1
    assert (holding.grips, holding.q[0]) == ([0.0, 0.04], pytest.approx(4 * 0.1 * 0.085))


def test_fingers_that_open_on_nothing_release_nothing(bench):
    chunk = np.zeros((15, 8))
    chunk[2:5, 7] = 1
    assert bench("droid", lambda _: chunk, check_every_chunks=3).run().chunks == 3


def test_a_full_hand_stays_for_its_check_and_an_empty_one_backs_out(table):
    rig = table(check_every_chunks=5)
    rig.run()
    rig.assert_success()
    assert started(rig)[:3] == ["place", "place", "retract"] and rig.chunks[0] == 5
    assert rig.server.instructions == ["put the red block in the white bowl"]
    assert not rig.history("skill_failed")


def test_a_policy_that_gets_nowhere_uses_up_its_budget_and_is_reviewed(table):
    rig = table(sections={"supervisor": SupervisorConfig(max_retries=0)}, check_every_chunks=1, max_chunks=2)
    rig.server.model = still
    task = rig.run()
    assert (task.status, rig.chunks) == ("review", [1, 1])
    assert task.reason.endswith("after 2 chunks")
    assert not rig.history("skill_completed")


def test_a_button_is_pressed_as_often_as_asked_by_a_policy_that_would_go_on(table):
    twice = [{"relation": ["pressed", "button"], "times": 2}]
    rig = table("button", {"instruction": "Press the button twice.", "history": twice})
    rig.run()
    rig.assert_success()
    assert len(rig.chunks) == 2


def test_a_policy_that_takes_the_look_alike_is_no_success(table):
    rig = table("red twin bowl", IN_BOWL | {"instruction": "Put the right red block in the bowl."})
    obey = rig.server.model
    rig.server.model = lambda request: obey(request | {"task": request["task"].replace("right", "left")})
    task = rig.run()
    assert task.status == "review"
    assert "told to 'put the right red block in the white bowl', the policy took a look-alike" in task.reason


@pytest.mark.heavy
def test_a_lost_server_is_reviewed_and_the_task_goes_on_when_it_is_back(table):
    rig = table()
    obey = rig.server.model
    rig.server.model = lambda request: obey(request) if len(rig.server.observations) <= 5 else 1 / 0
    task = rig.run()
    assert (task.status, rig.chunks) == ("review", [5])
    assert "ZeroDivisionError" in task.reason
    rig.server.model = obey
    rig.tell("retry")
    rig.play()
    rig.assert_success()


def test_one_skill_may_go_to_the_policy_and_the_next_to_another_back_end(table):
    rig = table(sections={"executor": ExecutorConfig(kind="direct", skills={"pick": "g05"})})
    rig.run()
    rig.assert_success()
    assert rig.server.instructions == ["pick up the red block"]
