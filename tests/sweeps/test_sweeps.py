"""Sweeps: resuming, shards, outages, the token cap, and the statistics."""

import csv
import json
import subprocess
from typing import get_args

import pytest
from scipy.stats import binomtest

from model_server import ModelServer, Say
from robomem.records.task_errors import TaskError
from robomem_cli.scores import write_csv
from robomem_eval.outcome import EpisodeResult, FailureKind, failure_kind
from robomem_eval.statistics import compare, summarise, wilson_interval
from robomem_eval.sweep import Sweep
from scripted_models import reply

# The planner refuses it at once, so that an episode is short.
SCENARIO = """
instruction: Lift the elephant.
objects: [{id: red, shape: block, color: red}]
goal: [[held_by, red, arm]]
"""


@pytest.fixture
def robomem(tmp_path):
    (tmp_path / "zoo.yaml").write_text(SCENARIO)

    def run(words):
        words = ["robomem", *words.split()]
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, timeout=240)
        done.summary = json.loads(done.stdout) if done.stdout.startswith("{") else None
        return done

    return run


def episodes(*successes, scenario="a"):
    return [
        EpisodeResult(scenario=scenario, seed=seed, success=bool(success), status="", tokens=10 + success)
        for seed, success in enumerate(successes)
    ]


@pytest.mark.graph
@pytest.mark.heavy
def test_shards_merge_and_a_sweep_goes_on_only_as_it_began(robomem, tmp_path):
    sweep = "eval --scenario zoo.yaml --seeds 4-5 --json"
    for shard in (1, 2):
        assert robomem(f"{sweep} --shard {shard}/2 --out part{shard}").summary["episodes"] == 1
    whole = robomem("results part1 part2 part1 --against part2 --csv all.csv --json").summary
    assert ([each["seed"] for each in whole["results"]], whole["comparison"]["pairs"]) == ([4, 5], 1)
    assert whole["tasks"]["zoo"]["failure_causes"] == {"planning": 2}
    assert len((tmp_path / "all.csv").read_text().splitlines()) == 3
    assert "0 of 2" in robomem("results part1 part2 --against part2").stdout

    (tmp_path / "part2/seed-5").rename(tmp_path / "part1/seed-5")
    resumed = robomem(f"{sweep} --out part1")
    assert "2 of 2 episodes are in part1 already" in resumed.stderr
    assert resumed.summary["results"] == whole["results"]
    assert "planner.memory is 'full' there" in robomem(f"{sweep} --out part1 --memory none").stderr
    (tmp_path / "zoo.yaml").write_text(SCENARIO.replace("elephant", "giraffe"))
    refused = robomem(f"{sweep} --out part1")
    assert (refused.returncode, "'zoo' has changed" in refused.stderr) == (2, True)


@pytest.mark.graph
@pytest.mark.heavy
def test_a_baseline_is_run_on_the_same_episodes_and_kept_apart(robomem, tmp_path):
    summary = robomem("eval --scenario zoo.yaml --seeds 4 --baseline none --out both --json").summary
    assert (summary["episodes"], summary["comparison"]["pairs"]) == (1, 1)
    assert "memory: none" in (tmp_path / "both/baseline/seed-4/config.yaml").read_text()
    assert "memory: full" in (tmp_path / "both/seed-4/config.yaml").read_text()


def test_a_sweep_of_a_release_that_lacked_a_setting_goes_on_while_that_is_off():
    earlier, now = (Sweep(scenarios={}, settings=settings) for settings in ({}, {"planner.patience_s": 0}))
    assert not earlier.difference(now)
    assert "patience_s" in earlier.difference(now.but(settings={"planner.patience_s": 5}))


@pytest.mark.graph
@pytest.mark.heavy
def test_an_outage_is_run_again_and_the_cap_stops_the_sweep(robomem, monkeypatch):
    no_credit = Say("no credit", status=402)
    sweep = "eval --scenario zoo.yaml --seeds 0-1 --planner vlm --out run --json"
    with ModelServer([no_credit, no_credit, reply("refuse")]) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("ROBOMEM_MODEL", "one")
        stopped = robomem(f"{sweep} --patience 0")
        assert (stopped.returncode, stopped.summary["episodes"]) == (1, 0)
        assert "402" in stopped.summary["stopped"]
        capped = robomem(f"{sweep} --patience 0.1 --max-total-tokens 1")
        assert "seed 0 is run again" in capped.stderr
        assert (capped.returncode, capped.summary["episodes"], len(server.requests)) == (1, 1, 3)
        assert "the cap is 1" in capped.summary["stopped"]
    monkeypatch.setenv("ROBOMEM_MODEL", "two")
    assert "planner.model.name is 'one' there, and 'two' here" in robomem(sweep).stderr


@pytest.mark.parametrize(("successes", "count"), [(0, 1), (1, 1), (27, 32), (50, 50), (3, 800)])
def test_the_interval_is_scipys(successes, count):
    expected = binomtest(successes, count).proportion_ci(method="wilson")
    assert wilson_interval(successes, count) == pytest.approx(expected, abs=1e-4)


def test_only_shared_episodes_are_compared():
    ours, theirs = episodes(1, 1, 1, 1, 1, 1, 0, 1), episodes(0, 0, 0, 0, 0, 1, 1) + episodes(1, scenario="b")
    paired = compare(ours, theirs)
    assert (paired["pairs"], paired["wins"], paired["losses"], paired["tokens"]) == (7, 5, 1, [76, 72])
    assert paired["p_value"] == pytest.approx(binomtest(5, 6).pvalue)
    assert compare(ours, ours)["p_value"] == 1


def test_an_empty_sweep_knows_nothing():
    assert summarise([])["success_interval"] == (0, 1)


@pytest.mark.parametrize(
    ("status", "error", "facts", "kind"),
    [
        ("succeeded", None, {"in_order": True}, "memory"),
        ("succeeded", None, {}, "perception"),
        ("review", TaskError.SKILL_UNVERIFIED, {}, "perception"),
        ("review", TaskError.SKILL_FAILED, {}, "motion"),
        ("review", TaskError.BUDGET_SPENT, {}, "budget"),
        ("review", TaskError.PLANNER_DECLINED, {}, "planning"),
        ("review", TaskError.PLANNER_DECLINED, {"lost_track": True}, "perception"),
        ("timeout", TaskError.SKILL_FAILED, {}, "budget"),
        ("lost", None, {}, "memory"),
        ("crashed", None, {}, "crash"),
    ],
)
def test_causes(status, error, facts, kind):
    assert failure_kind(status, error, **facts) == kind


def test_every_error_code_has_its_kind():
    assert {failure_kind("review", error) for error in TaskError} == {*get_args(FailureKind)} - {"crash"}


def test_a_models_words_stay_text_in_a_spreadsheet(tmp_path):
    write_csv(tmp_path / "a.csv", [episodes(0)[0].but(cause='=1+1, "or\nso"')])
    with (tmp_path / "a.csv").open(newline="") as file:
        assert [row["cause"] for row in csv.DictReader(file)] == ['\'=1+1, "or\nso"']
