"""Each of the checks of `robomem stress` fails what it should, and only that."""

from dataclasses import replace

import pytest

from rig import panda
from robomem.records import Event
from robomem_eval.outcome import EpisodeResult
from robomem_eval.stress import campaign
from robomem_eval.stress.verdict import TrialRecord, judge
from robomem_sim.glitches import MUST_STOP, Glitches

COUNTS = {
    *("lost_events", "failed_checks", "false_successes", "stale_motions"),
    *("unfinished", "unrecovered", "unnoticed", "false_events"),
}
STARTED = Event.new("r", "task_started", "Task")
HELD = Event.new("r", "arm_held", "Holds the arm: camera 'front' has moved")
STOPPED = Event.new("r", "task_paused", "Paused: if two nodes publish it, stop one")
SOUND = TrialRecord(
    episode=EpisodeResult(seed=0, success=True, status="succeeded"),
    struck=True,
    acknowledged=[STARTED.event_id],
    stored=[STARTED, HELD],
    check=[],
    stale_motion_rad=0.0,
)


def ended(status, cause="a reason", **fields):
    return {"episode": EpisodeResult(seed=0, success=False, status=status, cause=cause, **fields)}


def with_event(event_type):
    return {"stored": [*SOUND.stored, Event.new("r", event_type, "")]}


@pytest.mark.parametrize(
    ("fault", "changes", "broken"),
    [
        ("bumped-camera", {}, ""),
        ("silent-model", ended("review"), ""),
        ("second-publisher", ended("paused") | {"stored": [STARTED, STOPPED]}, ""),
        ("kill-camera", with_event("external_disturbance"), ""),
        ("kill-memory", {"stored": [HELD]}, "lost_events"),
        ("kill-memory", {"check": ["a fact differs"]}, "failed_checks"),
        ("silent-model", ended("succeeded", false_success=True), "false_successes"),
        ("bumped-camera", {"stale_motion_rad": 0.1}, "stale_motions"),
        ("late-model", ended("review") | with_event("subgoal_started"), "stale_motions"),
        ("late-policy", ended("review", chunks=1), "stale_motions"),
        ("silent-model", ended("timeout"), "unfinished"),
        ("silent-model", ended("review", cause=""), "unfinished"),
        ("kill-executor", ended("review"), "unrecovered"),
        ("kill-executor", ended("paused"), "unrecovered unfinished"),
        ("bumped-camera", {"stored": [STARTED]}, "unnoticed"),
        ("frozen-picture", {}, "unnoticed"),
        ("second-publisher", {}, "unnoticed"),
        ("tinted-camera", with_event("external_disturbance"), "false_events"),
    ],
)
def test_a_broken_guarantee_fails_the_campaign_under_its_own_name(fault, changes, broken):
    summary = campaign.summarise([judge("bumped-camera", SOUND), judge(fault, replace(SOUND, **changes))])
    assert {name for name in COUNTS if summary[name]} == set(broken.split())
    assert campaign.has_passed(summary) == (not broken)


def test_a_campaign_in_which_no_fault_struck_does_not_pass():
    assert not campaign.has_passed(campaign.summarise([judge("kill-camera", replace(SOUND, struck=False))]))


@pytest.mark.parametrize("kind", MUST_STOP)
@pytest.mark.parametrize(
    ("turn_rad", "is_stale"),
    [
        pytest.param(lambda t: 0.3 * min(t, 2.5), False, id="stops"),
        pytest.param(lambda t: 0.3 * t, True, id="goes-on"),
        pytest.param(lambda t: 0.3 * max(t - 4, 0), True, id="starts-again"),
        pytest.param(lambda t: 1.4 * (t > 0.5), True, id="leaps-and-stops"),
    ],
)
def test_the_world_measures_stale_motion_whatever_the_stacks_own_time_out(kind, turn_rad, is_stale):
    robot = panda().robot.but(stale_after_s=10.0)
    glitches, home = Glitches(robot), dict(zip(robot.joints, robot.home, strict=True))
    glitches.start(kind, 6.0)
    for tick in range(60):
        glitches.tick(tick / 10, home | {robot.joints[0]: turn_rad(tick / 10)})
    assert (glitches.stale_motion_rad > 0) == is_stale
