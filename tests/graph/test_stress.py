"""A quick part of `robomem stress`, and that it finds what is planted."""

import json
import os
import subprocess

import pytest

from rig import panda
from robomem_eval.stress import campaign, trial

pytestmark = pytest.mark.graph


def stress(words, **environment):
    command = ["robomem", "stress", "--json", *words.split()]
    done = subprocess.run(command, capture_output=True, text=True, timeout=280, env=os.environ | environment)
    return done.returncode, json.loads(done.stdout)


@pytest.mark.heavy
def test_a_full_disk_loses_nothing_and_the_task_goes_on():
    status, summary = stress("--trials 1 --fault full-disk")
    assert (status, summary["recovered"], summary["lost_events"]) == (0, 1, 0), summary


@pytest.mark.heavy
def test_a_planted_lost_event_is_found():
    status, summary = stress("--trials 1 --fault silent-model --plant lost-event")
    assert (status, summary["lost_events"], summary["unfinished"]) == (1, 1, 0), summary


@pytest.mark.heavy
def test_a_planted_false_claim_is_found():
    status, summary = stress("--trials 1 --fault slipping-block --plant false-claim")
    assert (status, summary["false_successes"]) == (1, 1), summary


@pytest.mark.heavy
@pytest.mark.parametrize(
    "fault", ["frozen-camera", "frozen-picture", "bumped-camera", "tinted-camera", "second-publisher"]
)
def test_the_stack_withstands_a_sensor_that_lies(fault):
    status, summary = stress(f"--trials 1 --fault {fault}")
    assert status == 0, summary


@pytest.mark.heavy
def test_an_executor_that_never_notices_a_frozen_camera_is_found():
    status, summary = stress("--trials 1 --fault frozen-camera --plant no-watchdog")
    assert (status, summary["stale_motions"], summary["unnoticed"]) == (1, 1, 1), summary


@pytest.mark.heavy
def test_an_observer_that_trusts_a_bumped_camera_is_found(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "from robomem.perception.sensing.health import CameraHealth\n"
        "CameraHealth.trusted = lambda self, frames, posture: frames\n"
    )
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    status, summary = stress("--trials 1 --fault bumped-camera", PYTHONPATH=path)
    assert (status, summary["stale_motions"], summary["unnoticed"]) == (1, 1, 1), summary
    assert summary["false_events"], summary


def summary_of(fault, folder):
    return campaign.summarise(campaign.run(panda(), [trial.Trial(fault, 0)], folder, 1, lambda _: None))


@pytest.mark.heavy
@pytest.mark.parametrize("fault", ["late-model", "late-policy"])
def test_a_stack_that_takes_a_late_answer_is_found(fault, tmp_path, monkeypatch):
    monkeypatch.setattr(trial, "TIMEOUT_S", 20.0)
    monkeypatch.setattr(trial, "_LIMIT_S", 15.0)
    assert summary_of(fault, tmp_path)["stale_motions"] == 1


@pytest.mark.heavy
def test_a_task_that_does_not_end_is_found(tmp_path, monkeypatch):
    monkeypatch.setattr(trial, "_LIMIT_S", 1.0)
    summary = summary_of("dropped-frames", tmp_path)
    assert (summary["unfinished"], summary["unrecovered"]) == (1, 1)
