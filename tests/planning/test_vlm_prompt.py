"""What a model is shown and offered, from drawn frames and plain values."""

import json
import re

import numpy as np
import pytest

from planner_scenes import scene
from robomem.config import load_config
from robomem.errors import RobomemError
from robomem.planning.vlm.frame_selection import FrameSelector
from robomem.planning.vlm.memo import Memo
from robomem.planning.vlm.prompt import prompt_for
from robomem.planning.vlm.views import Views
from robomem.recording.recording import Recording
from robomem.records import TASK_STARTED, Delta, Entity, Event, Frame, FrameSet, Proposition
from robomem.records.past import Past, PastTask
from robomem_cli.options import config_from
from vlm_rig import vlm_config

FRAME_NS = 100_000_000
ABOVE = np.array([[0, 1, 0, 0.5], [1, 0, 0, 0], [0, 0, -1, 1], [0, 0, 0, 1.0]])


def event(event_type, frame=0, summary="", **fields):
    return Event.new("r", event_type, summary, **fields).but(timestamp_ns=frame * FRAME_NS)


def request_for(lamps=(None,), events=(), shown=0, config=None, **situation):
    """Each frame is noisy, and has a lamp of 6 pixels in a column, or none. The first `shown` are a show."""
    config, footage, random = config or vlm_config(), Recording(), np.random.default_rng(0)
    for number, column in enumerate(lamps):
        rgb = random.normal(120, 3, (256, 256, 3)).astype(np.uint8)
        if column is not None:
            rgb[125:131, column : column + 6] = 255
        view = (number * FRAME_NS, rgb, np.ones((256, 256), np.float32), (256, 256, 128, 128), ABOVE)
        footage.follow_task("r", watching=number < shown)
        footage.add(
            FrameSet(tuple(Frame(f"{name}_{number}", name, *view) for name in ("front", "wrist")), {})
        )
    go = [event("operator_answer", shown - 1, action_type="continue")] if shown else []
    situation = scene().but(events=(event(TASK_STARTED), *go, *events), **situation)
    views = Views(footage.current(), config.planner.image_width, thousandths=False)
    return prompt_for(config, situation, views, FrameSelector(config.planner, footage, situation)).request


def text_of(request):
    return "\n".join(part for part in request.parts if isinstance(part, str))


def offered(request):
    """The skills in the schema, which must be those in the brief."""
    in_schema = set(re.findall(r'"const": "(\w+)"', json.dumps(request.schema)))
    assert in_schema == set(re.findall(r'{"skill": "(\w+)"', request.system))
    return in_schema


def test_only_what_the_config_has_is_offered():
    config = vlm_config()
    full, baseline = request_for(), request_for(config=vlm_config(memory="none"))
    stick = request_for(config=config.but(robot=config.robot.but(fixed_tool="a stick")))
    policy = request_for(config=config.but(executor=config.executor.but(kind="openpi")))
    assert offered(stick) == {"press", "push", "move", "wait"}
    assert "arm with a stick" in stick.system
    assert offered(baseline) - offered(stick) == {"pick", "place", "open", "close", "gripper"}
    assert offered(full) - offered(baseline) == {"put", "put_beside", "put_back", "swap"}
    assert offered(policy) - offered(full) == {"instruct"}
    assert list(baseline.schema["properties"]) == ["note", "outcome", "skills"]
    assert "inspect" not in json.dumps(baseline.schema)
    assert {"ranges", "queries"}.isdisjoint(full.schema["properties"])
    assert "ranges" in request_for([None] * 3, shown=2).schema["properties"]


def test_a_skim_drops_repeats_keeps_a_small_cue_and_marks_the_reset_scene():
    lamps = [None] * 24 + [40] * 8 + [None] * 27 + [200] * 4
    request = request_for(lamps, shown=60)
    assert re.findall(r"frame (\d+)(, the scene as your task began)?", text_of(request)) == [
        ("0", ""), ("24", ""), ("32", ""), ("59", ", the scene as your task began"),
    ]  # fmt: skip
    assert "Those that show no change are left out" in text_of(request)
    assert [picture.width for picture in request.pictures] == [256] * 4 + [640, 256]
    baseline = request_for(lamps, shown=60, config=vlm_config(memory="note-only"))
    assert len(baseline.pictures) == 9 + 2


def test_what_was_over_before_the_first_decision_is_shown():
    assert "Since the task began:\n\nPicture 1, 0.0 s:" in text_of(request_for([40] * 2 + [None] * 12))
    assert len(request_for([None] * 14).pictures) == 2
    assert "at most 6 are shown" in text_of(request_for(range(20, 220, 10)))


@pytest.mark.parametrize(("cap", "is_told"), [(3, True), (32, False)])
def test_a_cap_on_watched_frames_is_told(cap, is_told):
    note = event("note", metadata=Memo(0, watches=((0.5, 0.0, 0.0),)).metadata)
    request = request_for([None, 125] * 4, [note], config=vlm_config(watch_frames=cap))
    assert ("some may be missing" in text_of(request)) == is_told
    assert len(request.pictures) == 2 + min(cap, 7)


def test_the_log_has_what_the_observer_saw_while_it_watched():
    def seen(event_type, summary, *fact):
        return event(
            event_type, 3, summary, predicate_deltas=[Delta(fact=Proposition.of(*fact), after="true")]
        )

    events = [
        seen("observation", "Sees the red block", "on", "red", "table"),
        seen("observation", "The red block is highlighted", "highlighted", "red"),
        seen("arm_moved", "The arm has pressed the button", "pressed", "button"),
    ]
    log = "Log:\n0.3 s The red block is highlighted\n0.3 s The arm has pressed the button\n"
    assert log in request_for(events=events).parts


def test_doubtful_things_are_marked():
    sure, unsure = scene(facts=["on a table", "on b table"]).facts
    things = [Entity(entity_id=name, shape="block") for name in "abc"]
    text = text_of(request_for(entities=things, facts=[sure, unsure.but(confidence=0.82)]))
    assert re.findall(r"^(\w): .*doubtful", text, re.MULTILINE) == ["b", "c"]


def test_the_views_bearings_and_the_time_left_are_told():
    text = text_of(request_for([None] * 31, shown=11, config=vlm_config(time_limit_s=65)))
    assert "x runs down and its y runs right, and a step of 10 across the middle is 1.6 cm." in text
    assert "The task has 63 s left." in text


def test_an_earlier_task_that_failed_has_its_reason():
    task = PastTask(rollout_id="old", instruction="Go.", status="failed", reason="It is not red.")
    assert '"Go.": failed, "It is not red."' in text_of(request_for(past=Past(tasks=[task])))


def test_the_command_line_supplies_the_planner_that_a_configs_memory_needs(tmp_path):
    config, file = vlm_config(memory="loglook"), tmp_path / "config.yaml"
    config.but(planner=config.planner.but(kind="rules")).save(file)
    with pytest.raises(RobomemError, match="add --planner vlm"):
        load_config(file)
    assert config_from(file, "vlm").planner == config.planner
