"""Episodes with a drawer: opening it, shutting things in it, and remembering them."""

from contextlib import ExitStack

import numpy as np
import pytest
import yaml

from model_server import ModelServer
from policy_rig import PolicyRig, with_policy
from policy_server import PolicyServer
from rig import Rig, panda
from robomem.robot.kinematics import Kinematics
from robomem.robot.transforms import transform
from scripted_models import reply
from vlm_rig import VlmRig, vlm_config

heavy = pytest.mark.heavy
DRAWER = {"id": "drawer", "shape": "drawer", "color": "white"}
RED = {"id": "red", "shape": "block", "color": "red"}
OPEN, CLOSED, INSIDE = ["open", "drawer"], ["closed", "drawer"], ["inside", "red", "drawer"]


@pytest.fixture
def scenario(tmp_path):
    """Writes one with a drawer, these objects, and tasks that are (instruction, goal, other keys)."""

    def write(objects, *tasks):
        listed = [{"instruction": order, "goal": goal, **dict(*rest)} for order, goal, *rest in tasks]
        path = tmp_path / "scenario.yaml"
        path.write_text(yaml.safe_dump({"objects": [DRAWER, *objects], "tasks": listed}))
        return path

    return write


@pytest.fixture
def rig_of(tmp_path, scenario):
    with ExitStack() as stack:
        yield lambda *parts, **options: stack.enter_context(Rig(tmp_path, scenario(*parts), **options))


def wait(rig, frames):
    for _ in range(frames):
        rig.driver.wait()


def says(rig, question):
    return rig.memory.ask(question).answer


def test_it_opens_the_drawer_and_learns_what_is_in_it(rig_of):
    rig = rig_of([RED | {"on": "drawer"}], ("Open the drawer.", [OPEN]))
    wait(rig, 5)
    assert says(rig, "Is the drawer open?").startswith("No. The white drawer is closed.")
    assert says(rig, "Is the drawer empty?") == "I can't tell: I have not seen inside the white drawer."
    rig.run()
    rig.assert_success()
    assert [entity.entity_id for entity in rig.observer.entities] == ["drawer_1", "block_1"]
    assert says(rig, "Is the drawer open?").startswith("Yes.")
    assert "the red block" in says(rig, "What is in the drawer?")


@heavy
def test_it_looks_in_the_drawer_for_a_thing_that_it_has_never_seen(rig_of):
    rig = rig_of([RED | {"on": "drawer"}], ("Take the block out of the drawer", [["on", "red", "table"]]))
    rig.run()
    rig.assert_success()


@heavy
def test_a_drawer_that_is_ajar_is_neither_open_nor_closed(rig_of):
    rig = rig_of([], ("Open the drawer.", [OPEN]), vary_scene=True)
    rig.world._joint("drawer").qpos[:] = 0.02
    wait(rig, 10)
    assert says(rig, "Is the drawer shut?").startswith("No. The white drawer is partly open.")
    rig.run()
    rig.assert_success()


@heavy
def test_a_cabinet_that_is_carried_elsewhere_keeps_its_id(rig_of):
    rig = rig_of([], ("Open the drawer.", [OPEN]))
    wait(rig, 5)
    (before,) = rig.observer.entities
    rig.world._model.body_pos[rig.world._body_ids["drawer"], 1] *= 0.6
    rig.world._model.opt.enableflags = 0  # what sleeps is not drawn anew
    wait(rig, 15)
    (after,) = rig.observer.entities
    assert (after.entity_id, after.state) == (before.entity_id, "visible")
    assert after.position[1] == pytest.approx(0.6 * before.position[1], abs=0.005)


@heavy
def test_what_is_shut_in_is_remembered_across_a_restart(tmp_path):
    with Rig(tmp_path, "drawer", 4, vary_scene=True) as rig:
        color = rig.scenario.objects[1].color
        rig.run()
        rig.assert_success()
        assert [event.summary[:16] for event in rig.history("repair_queued")] == ["closed(drawer_1)"]
        rig.prepare(later := rig.scenario.tasks[1])
        wait(rig, 10)
        assert f"The {color} block is in the black drawer." in says(rig, f"Where is the {color} block?")
        assert f"the {color} block" in says(rig, "What is in the drawer?")
        rig.run(later.instruction)
        rig.assert_success()
        assert len(rig.observer.entities) == len(rig.scenario.objects)


@heavy
def test_a_thing_that_is_taken_from_a_closed_drawer_is_put_back(rig_of):
    theft = {"disturbances": [{"when": CLOSED, "move": "red", "to": "table"}]}
    rig = rig_of([RED], ("Put the red block in the drawer and close it.", [INSIDE, CLOSED], theft))
    rig.run()
    rig.assert_success()


@heavy
def test_what_is_in_the_hand_or_in_the_way_is_put_aside_first(rig_of):
    objects = [RED | {"position": [0.4, -0.3]}, {"id": "blue", "shape": "block", "color": "blue"}]
    rig = rig_of(objects, ("Pick up the red block.", []), ("Put it in the drawer.", [INSIDE]))
    drawer = rig.scenario.objects[0]
    rig.world._joint("blue").qpos[:2] = drawer.position[:2] + 0.25 * drawer.rotation[:2, 0]
    assert rig.run_tasks() is None
    firsts = [event.summary for event in rig.history("clearing_queued")]
    assert firsts[1:] == ["First: Put the red block aside", "First: Put the blue block aside"]


@heavy
def test_it_does_not_close_on_a_thing_that_sticks_out(rig_of):
    carton = {"id": "carton", "mesh": "carton", "called": "carton"}
    rig = rig_of([carton], ("Put the carton in the drawer and close it.", [CLOSED]))
    assert rig.run().reason.endswith("the carton sticks out of the white drawer")
    assert rig.world.bodies()["drawer"].out_m > 0.14


@heavy
def test_a_pull_that_moves_nothing_is_no_success(rig_of):
    rig = rig_of([], ("Open the drawer.", [OPEN]))
    run = rig.executor.run
    rig.executor.run = lambda attempt, *rest: run(
        attempt.but(skill=attempt.skill.but(kind="wait")) if attempt.skill.kind == "open" else attempt, *rest
    )
    assert rig.run().reason.endswith("the white drawer is not open")


@heavy
def test_after_a_stop_in_mid_slide_the_hand_lets_go_before_it_moves(rig_of):
    rig = rig_of([], ("Open the drawer.", [OPEN]))

    def stop_once(_):
        if rig.world.bodies()["drawer"].out_m > 0.04:
            rig.driver.listeners.remove(stop_once)
            rig.executor.stop("a test")

    rig.driver.listeners.append(stop_once)
    assert rig.run().status == "paused"
    rig.tell("continue")
    rig.play()
    rig.assert_success()
    assert [event.action_type for event in rig.history("skill_started")][:3] == ["open", "gripper", "retract"]


@heavy
def test_a_model_can_ask_for_the_skills(tmp_path, scenario):
    put = {"skill": "put", "target": "block_1", "to": "drawer_1", "expect": "inside"}
    replies = [reply("act", put, {"skill": "close", "target": "drawer_1"}), reply("done")]
    path = scenario([RED], ("Lock the block away.", [INSIDE, CLOSED]))
    with (
        ModelServer(replies) as server,
        VlmRig(tmp_path, vlm_config(server.url), path) as rig,
    ):
        rig.run()
        rig.assert_success()


class HandlePolicy:
    """Follows "open" and "close". It is told where the handle truly is, and moves as it likes from there."""

    def __init__(self):
        self.rig, self.words, self._steps = None, [], []
        self._kinematics = Kinematics(panda().robot)

    def __call__(self, request):
        q = request["state"]["right_arm"].astype(float)
        if self.words[-1:] != [request["task"]]:
            self.words.append(request["task"])
            self._steps = list(self._course(q, 0.145 if "open" in request["task"] else 0.0))
        chunk, self._steps = self._steps[:16], self._steps[16:] or self._steps[-1:]
        steps = np.array([*chunk, *chunk[-1:] * (16 - len(chunk))])
        return {"right_arm": steps[:, :7], "right_gripper": steps[:, 7:]}

    def _course(self, q, out_m):
        drawer = self.rig.world.bodies()["drawer"]
        ahead = drawer.rotation[:, 0]
        down = np.array([0, 0, -np.cos(0.4)]) - np.sin(0.4) * ahead
        along = drawer.rotation[:, 1] * np.sign(drawer.rotation[0, 1])
        turn = np.column_stack([along, np.cross(down, along), down])
        start, end = (
            np.add(drawer.thing.position, (0.0, 0.0, 0.062)) + (0.145 + m) * ahead
            for m in (drawer.out_m, out_m)
        )
        for position, opening in ((start - 0.15 * down, 1), (start, 1), (start, 0), (end, 0), (end, 1)):
            path = self._kinematics.line(q, transform(position, turn))
            q = path[-1]
            yield from ([*step, opening] for step in (*path, q, q))


@heavy
def test_a_policy_can_run_the_skills(tmp_path, scenario):
    path, policy = scenario([], ("Open the drawer.", [OPEN]), ("Shut it.", [CLOSED])), HandlePolicy()
    with (
        PolicyServer("g05", policy) as server,
        PolicyRig(tmp_path, path, config=with_policy(server.url, "droid_franka")) as policy.rig,
    ):
        assert policy.rig.run_tasks() is None, policy.rig.task.reason
    assert policy.words == ["open the white drawer", "close the white drawer"]
