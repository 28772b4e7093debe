"""Operators' verdicts, and their summary."""

import json

import pytest

from robomem.errors import RobomemError
from robomem.memory import Memory
from robomem_cli.commands.label import label, summary


@pytest.fixture
def trials(tmp_path):
    """Five trials, with the writer still open as under a running stack."""
    with Memory(tmp_path / "memory.db") as memory:
        ids = []
        for number, status in enumerate(["succeeded", "succeeded", "failed", "succeeded", "succeeded"]):
            memory.open_rollout(f"r{number}", remember=False, now_ns=0)
            memory.commit(now_ns=0, task=memory.state().task.but(status=status))
            ids.append(memory.state().task.rollout_id)
        yield tmp_path / "memory.db", ids


def totals(capsys, *databases):
    capsys.readouterr()
    summary(list(databases), as_json=True)
    return json.loads(capsys.readouterr().out)


def test_blank_and_unscorable_trials_are_left_out_of_each_rate(trials, capsys):
    database, ids = trials
    label(database, "Success", assisted=False, rollout=ids[0])
    label(database, "partial", rollout=ids[1])
    label(database, "failure", assisted=True, rollout=ids[2])
    label(database, "unscorable", assisted=False)
    assert totals(capsys, database, database) == {
        "trials": 5,
        "claims": {"succeeded": 4, "failed": 1},
        "verdicts": {"success": 1, "partial": 1, "failure": 1, "blank": 1, "unscorable": 1},
        "rates": {
            "success": {"count": 1, "of": 3},
            "success_or_partial": {"count": 2, "of": 3},
            "unassisted_success": {"count": 1, "of": 2},
            "assisted": {"count": 1, "of": 3},
            "false_success": {"count": 1, "of": 2},
        },
    }


def test_a_later_label_changes_only_what_it_gives_even_in_a_file_saved_on_windows(trials, capsys):
    database, _ = trials
    label(database, "failure", assisted=True, note="tombé")
    file = database.with_name("labels.jsonl")
    file.write_text(f"\n{file.read_text().strip()}", encoding="utf-8-sig", newline="\r\n")
    label(database, "success")
    assert capsys.readouterr().out.endswith("success, assisted, tombé\n")


def test_a_wrong_word_or_a_spoilt_file_adds_nothing(trials):
    database, _ = trials
    with pytest.raises(RobomemError, match="'partial'"):
        label(database, "fine")
    database.with_name("labels.jsonl").write_text("\nsuccess\n")
    with pytest.raises(RobomemError, match=r"labels\.jsonl, line 2"):
        label(database, "success")
    assert database.with_name("labels.jsonl").read_text() == "\nsuccess\n"
