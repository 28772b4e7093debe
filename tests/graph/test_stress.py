"""A quick part of `robomem stress`, and that it finds what is planted."""

import json
import subprocess

import pytest

pytestmark = pytest.mark.graph


def stress(words):
    command = ["robomem", "stress", "--json", *words.split()]
    done = subprocess.run(command, capture_output=True, text=True, timeout=280)
    return done.returncode, json.loads(done.stdout)


def test_a_full_disk_loses_nothing_and_the_task_goes_on():
    status, summary = stress("--trials 1 --fault full-disk")
    assert (status, summary["recovered"], summary["lost_events"]) == (0, 1, 0), summary


def test_a_planted_lost_event_is_found():
    status, summary = stress("--trials 1 --fault silent-model --plant lost-event")
    assert (status, summary["lost_events"], summary["unfinished"]) == (1, 1, 0), summary


@pytest.mark.heavy
def test_a_planted_false_claim_is_found():
    status, summary = stress("--trials 1 --fault slipping-block --plant false-claim")
    assert (status, summary["false_successes"]) == (1, 1), summary
