"""The observer's models: a verifier behind a scripted server, and a scripted detector."""

import threading

import pytest

from model_server import ModelServer, Say
from rig import Rig, panda
from robomem.config import DetectorConfig, ModelConfig, PerceptionConfig
from robomem.errors import RobomemError
from robomem.models.detector import Found
from robomem.models.transcript import read_calls
from robomem.perception import Observer
from robomem.perception.naming import DetectedNames, Namer, names_in
from robomem.records import Usage
from robomem.robot.pinhole import pixel_of
from robomem.supervision import OperatorAnswer
from scripted_models import captioned, put, reply

AGREES = {"reason": "It is there.", "outcome": "success"}


@pytest.fixture
def verified(tmp_path, scenario_file):
    """The rules planner, and a verifier that gives these replies."""
    replies = []
    with ModelServer(replies) as server:
        verifier = ModelConfig(name="scripted", base_url=server.url)
        with Rig(
            tmp_path, scenario_file(), config=panda(perception=PerceptionConfig(verifier=verifier))
        ) as rig:
            rig.replies, rig.requests = replies, server.requests
            yield rig


def test_a_verifier_that_objects_brings_the_operator_in(verified):
    verified.replies += [AGREES, {"reason": "It lies beside the bowl.", "outcome": "failure"}]
    task = verified.run()
    assert task.status == "review"
    assert task.reason.endswith("the verifier says failure: It lies beside the bowl.")
    asked = verified.requests[-1]
    assert "The red block should now be in the yellow bowl." in asked.text
    assert (len(captioned(asked, "Before")), len(captioned(asked, "After"))) == (2, 4)
    assert Usage.of(verified.history()).model_calls == len(read_calls(verified.folder, "verifier")) == 2
    verified.tell("confirm")
    verified.play()
    verified.assert_success()


def test_a_verifier_that_only_talks_is_no_success(verified):
    verified.replies.append("Looks good to me!")
    assert "the verifier gave no verdict" in verified.run().reason
    assert len(verified.requests) == 3
    assert not verified.history("skill_completed")


def test_a_task_can_be_aborted_while_the_verifier_thinks(verified, monkeypatch):
    verified.replies.append(Say(after=threading.Event()))
    monkeypatch.setattr(verified, "wait", lambda: verified.supervisor.tell(OperatorAnswer(answer="abort")))
    assert verified.run().status == "cancelled"


@pytest.mark.parametrize(
    ("instruction", "names"),
    [
        ("Put the cereal box and a can of soup into the basket.", ["cereal box", "can", "basket"]),
        (
            "Lay  THE café-au-lait mug on the table, then press the button 3 times",
            ["café-au-lait mug", "button"],
        ),
        ("Tidy up.", []),
    ],
)
def test_names_come_from_the_instruction(instruction, names):
    assert names_in(instruction) == names


class BoxingDetector:
    """Boxes each household thing under its own name and a wrong one, and the whole picture under all."""

    def __init__(self, rig):
        frame, self.asked = rig.recording.current().frames[0], []
        self._boxes = [Found("basket", 0.9, (0, 0, 320, 240))]
        for name, body in rig.world.bodies().items():
            (x, y), reach = pixel_of(frame, body.middle), body.thing.size.half_length * 370
            box = (x - reach, y - reach, x + reach, y + reach)
            self._boxes += [Found(name, 0.3, box), Found("sponge", 0.6, box)]

    def detect(self, _, thresholds):
        self.asked.append(thresholds)
        return [found for found in self._boxes if found.score >= thresholds.get(found.name, 1)]


def naming(served, scenario_file, script, make_detector):
    goal = [["inside", "box", "basket"]]
    rig = served(script, scenario_file("box can basket", instruction="Put the box in the basket.", goal=goal))
    rig.driver.wait()
    rig.detector = make_detector(rig)
    namer = Namer(DetectedNames(DetectorConfig(objects={"sponge": 0.5, "can": 0.7}), rig.detector))
    rig.make_observer = lambda: Observer(rig.config.robot, namer=namer)
    rig.restart_observer()
    return rig


def test_what_a_detector_names_is_listed_for_the_planner(served, scenario_file):
    rig = naming(served, scenario_file, [reply("done", put("object_1", "container_1"))], BoxingDetector)
    rig.run()
    rig.assert_success()
    assert rig.detector.asked == [{"box": 0.2, "basket": 0.2, "sponge": 0.5, "can": 0.7}]
    # The can's own name is below its threshold, so the wrong one wins there, and only there.
    assert sorted(entity.label for entity in rig.observer.entities) == ["basket", "box", "sponge"]
    assert "object_1: box" in rig.requests[0].text


def test_a_detector_that_cannot_run_leaves_the_planner_to_point(served, scenario_file, caplog):
    class Broken:
        def detect(self, *_):
            raise RobomemError("no weights")

    rig = naming(served, scenario_file, [reply("refuse")], lambda _: Broken())
    assert rig.run().status == "failed"
    assert "no open-vocabulary proposals: no weights" in caplog.text
