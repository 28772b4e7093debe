"""The examples, run as their readers would."""

import json
import math
import subprocess
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest

from rig import Rig, panda
from robomem.config import Config
from robomem.errors import RobomemError
from robomem.execution import Executor
from robomem.files import validate
from robomem.models import Reply
from robomem.models.choice import check_settings
from robomem.planning import RulesPlanner
from robomem.records import Entity, Situation
from robomem.records.task_errors import last_error
from robomem.skills.registry import definitions
from scripted_models import reply
from stack import Command, running
from vlm_rig import VlmRig, vlm_config

EXAMPLES = Path(__file__).parents[2] / "examples"
CEREAL = """
instruction: Pick up the cereal.
objects: [{id: box, shape: box, color: red, position: [0.5, -0.1]}]
goal: [["on", box, table]]
"""
GATHER = """
instruction: gather
objects: [{id: red, shape: block, color: red}, {id: bowl, shape: bowl, color: white}]
goal: [[inside, red, bowl]]
"""


def configured(**sections):
    return validate(Config, panda().model_dump(mode="json") | sections, "test")


@pytest.fixture
def plugins(tmp_path, monkeypatch):
    """Makes the example's entry points known, as installing it does."""
    project = tomllib.loads((EXAMPLES / "plugins/pyproject.toml").read_text())["project"]
    lines = []
    for group, entries in project["entry-points"].items():
        lines += [f"[{group}]", *(f"{name} = {target}" for name, target in entries.items())]
    metadata = tmp_path / "site" / "example-1.0.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text("Name: example\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text("\n".join(lines))
    monkeypatch.syspath_prepend(metadata.parent)
    monkeypatch.syspath_prepend(EXAMPLES / "plugins")
    definitions.cache_clear()
    yield
    definitions.cache_clear()


def test_the_memory_alone_loads_no_ros(tmp_path):
    words = [sys.executable, "-X", "importtime", EXAMPLES / "memory_alone.py", tmp_path / "lunch.db"]
    done = subprocess.run(words, capture_output=True, text=True, check=True, timeout=120)
    assert done.stdout == "at(pear, mat) is invalidated: The pear is taken\n"
    assert "rclpy" not in done.stderr


@pytest.mark.graph
def test_the_client(tmp_path):
    config = panda()
    config = config.but(simulation=config.simulation.but(scenario="count"))
    with running(config, tmp_path) as (_, _, domain):
        words = (sys.executable, EXAMPLES / "run_task.py", "put the block on the tray")
        with Command(tmp_path, domain, *words) as script:
            assert script.wait() == 0, script.output
    assert "Succeeded" in script.output
    assert "on(block_1, tray_1) true" in script.output


def test_a_back_end_by_entry_point(tmp_path, plugins):
    class Plugged(Rig):
        def make_executor(self):
            config = self.config
            return Executor(
                config.robot, self.driver, stepped=True, clock=lambda: 0.0, config=config.executor
            )

    config = configured(executor={"skills": {"place": "steady"}})
    with Plugged(tmp_path, "count", config=config) as rig:
        assert rig.run("put the block on the tray").status == "succeeded"
        pick, _, place, placed = (e.timestamp_ns for e in rig.history("skill_started", "skill_ended")[-5:-1])
        assert pick < place < placed - 3_200_000_000


@pytest.mark.parametrize("planner", ["rules", "vlm"])
def test_a_skill_by_entry_point_is_planned_verified_and_repaired(tmp_path, plugins, planner):
    def turn_box(angle):
        pose = rig.world._data.qpos[-7:]
        pose[3:] = math.cos(angle / 2), 0, 0, math.sin(angle / 2)

    def ask(request):
        assert '{"skill": "align", "target": T}: turns T' in request.system
        assert "aligned" in request.schema["$defs"]["Expectation"]["properties"]["relation"]["enum"]
        target = rig.observer.entities[0].entity_id
        return Reply(text=json.dumps(reply("done", {"skill": "align", "target": target})))

    (scenario := tmp_path / "scenario.yaml").write_text(CEREAL)
    model = SimpleNamespace(ask=ask)
    rig = (
        VlmRig(tmp_path, vlm_config(), scenario, model=model) if planner == "vlm" else Rig(tmp_path, scenario)
    )
    with rig:
        turn_box(0.8)
        rig.start("Align the box.")
        rig.play(until=lambda: rig.history("skill_completed"))
        turn_box(-0.7)
        assert rig.play().status == "succeeded", rig.task.reason
        told = [event.summary for event in rig.history("skill_completed", "external_disturbance")]
        assert [text.split()[-1] for text in told] == ["object", "aligned", "object"], told
        assert abs(rig.world._data.qpos[-7:][6]) < 0.09  # the sine of half of 10 degrees
        assert rig.memory.check() == []


def test_the_rules_planner_reads_a_plugins_verb_like_its_own(plugins):
    def planned(instruction):
        things = [Entity(entity_id=name, shape=name) for name in ("block", "button")]
        decision = RulesPlanner().decide(Situation(rollout_id="r", instruction=instruction, entities=things))
        return [(subgoal.text, subgoal.counted) for subgoal in decision.subgoals]

    align, press = ("Align the block", False), ("Press the button", True)
    assert planned("would you mind aligning the block?") == [align]
    assert planned("align the block, hit the button, then align it") == [align, press, align]
    assert planned("don't align the block") == planned("align the table") == []


def test_a_planner_by_entry_point(tmp_path, plugins):
    (scenario := tmp_path / "scenario.yaml").write_text(GATHER)
    with Rig(tmp_path, scenario, config=configured(planner={"kind": "gather"})) as rig:
        assert rig.run("dance").status == "failed"
        assert last_error(rig.history()) == "planner_declined"
        rig.run()
        rig.assert_success()
        assert (
            rig.planner.decide(Situation.model_construct(rollout_id="r", instruction=None)).outcome == "ask"
        )


def test_a_back_end_that_is_not_installed_is_refused_with_the_nearest(plugins):
    with pytest.raises(RobomemError, match="no back end 'stedy'; did you mean 'steady'"):
        configured(executor={"kind": "stedy"})


def test_a_detector_by_entry_point(tmp_path, plugins):
    config = configured(perception={"detector": {"name": "hues", "objects": {"cereal": 0.1}}})
    check_settings(config)  # a plugin needs no transformers
    (scenario := tmp_path / "scenario.yaml").write_text(CEREAL)
    with Rig(tmp_path, scenario, config=config) as rig:
        rig.run("Pick up the cereal.")
        assert "cereal" in [entity.label for entity in rig.observer.entities]
