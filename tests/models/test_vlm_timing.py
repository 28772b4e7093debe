"""A model's actions at a stated time or on a change, and its being asked at once."""

import re
from dataclasses import replace

import pytest

from robomem.records import SECOND_NS, Grounding
from scripted_models import reply

PRESS = {"skill": "press", "target": "button_1"}
POISE = [
    {"skill": "gripper", "width_m": 0},
    {"skill": "move", "waypoints": [{"above": "button_1", "height_m": 0.02}]},
]


def wait(**end):
    return {"skill": "wait", **end}


def seconds(rig, stamp_ns):
    return (stamp_ns - rig.history("task_started")[0].timestamp_ns) / SECOND_NS


@pytest.fixture
def button(scenario_file):
    return scenario_file("button", goal=[["pressed", "button"]])


def test_a_press_comes_at_the_stated_time(served, button):
    rig = served([reply("act", POISE, wait(until_s=6), PRESS), reply("done")], button)
    touched_ns = []
    rig.driver.listeners.append(
        lambda frames: (
            rig.observer._tracks.get("button_1")
            and rig.observer._tracks["button_1"].contacts
            and touched_ns.append(frames.stamp_ns)
        )
    )
    rig.run()
    rig.assert_success()
    assert 6 < seconds(rig, touched_ns[0]) < 6.5


@pytest.mark.parametrize(
    ("skills", "told"),
    [
        ([wait(duration_s=2), wait(until_s=1.5)], "the time to wait for had passed"),
        ([wait(duration_s=1, until_change="button_1")], "nothing changed near the point"),
    ],
)
def test_what_follows_a_missed_cue_is_not_done(served, button, skills, told):
    rig = served([reply("act", skills, PRESS), reply("refuse")], button)
    rig.run()
    assert rig.requests[1].text.count(f"Did not work: {told}") == 1
    assert "press" not in [event.action_type for event in rig.history("skill_started")]


def test_a_timed_skill_that_fails_is_not_tried_again_later(served, button):
    rig = served([reply("act", wait(until_s=1.5), PRESS), reply("refuse")], button)
    rig.ground = lambda _: Grounding(reason="no room")
    rig.run()
    assert [event.summary for event in rig.history("skill_failed")] == ["Did not work: no room"]


def test_a_change_ends_a_wait_and_the_model_is_asked_at_once_from_where_the_arm_is(served, button):
    def lamp(frames):
        lead, *others = frames.frames
        if rig.task.subgoals and seconds(rig, frames.stamp_ns) > 3.95:
            lead = replace(lead, rgb=lead.rgb.copy())
            lead.rgb[196:204, 46:54] = 255
        return replace(frames, frames=(lead, *others))

    move = {"skill": "move", "waypoints": [{"above": "table", "x_m": 0.5, "y_m": -0.1, "height_m": 0.2}]}
    watched = wait(duration_s=30, until_change={"x": 100, "y": 400})
    rig = served([reply("act", move, watched), reply("act", move), reply("refuse")], button)
    rig.tamper = lamp
    rig.run()
    assert float(re.search(r"current views at ([\d.]+) s", rig.requests[1].text)[1]) == pytest.approx(
        4, abs=0.15
    )
    assert "wait: gripper 80 mm, tool at 0.50 -0.10 0.20 m" in rig.requests[1].text
    started = [event.action_type for event in rig.history("skill_started")]
    assert started[started.index("move") :] == ["move", "wait", "move", "retract"]
