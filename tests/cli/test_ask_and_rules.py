"""`robomem ask` and `robomem rules` on a database, through the library's own command."""

import json
import sys
from datetime import datetime
from typing import NamedTuple

import pytest

import kitchen
from model_server import ModelServer
from robomem.cli.main import main
from robomem.config.storage import StorageConfig
from robomem.memory import Memory, MemoryReader


class Ran(NamedTuple):
    status: int
    out: str
    error: str


@pytest.fixture
def db(tmp_path):
    return kitchen.fill(tmp_path / "kitchen.db")


@pytest.fixture
def robomem(monkeypatch, capsys, tmp_path):
    def run(*words):
        monkeypatch.setattr(sys, "argv", ["robomem", *map(str, words)])
        with pytest.raises(SystemExit) as ending:
            main()
        return Ran(ending.value.code, *capsys.readouterr())

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setenv("LOGNAME", "operator_a")
    monkeypatch.delenv("ROBOMEM_MODEL", raising=False)
    return run


def test_an_answer_has_names_and_cites_its_events(robomem, db):
    before = db.read_bytes()
    status, out, _ = robomem("ask", "Where is the mug?", "--db", db, "--json")
    result = json.loads(out)
    assert (status, result["event_ids"]) == (0, ["mug_moved"])
    assert "in the blue bowl" in result["answer"]
    assert "object_1" in result["entity_ids"]
    assert robomem("ask", "Where is the mug?", "--db", db).out.endswith("\nEvents: mug_moved\n")
    assert db.read_bytes() == before


@pytest.mark.parametrize("question", ["Where is the teapot?", "Put the mug on the table."])
def test_exit_1_if_the_memory_cannot_tell(robomem, db, question):
    status, out, _ = robomem("ask", question, "--db", db, "--json")
    assert (status, json.loads(out)["event_ids"]) == (1, [])


def test_the_cited_frames_are_saved_within_the_folder(robomem, db, tmp_path):
    folder = tmp_path / "new" / "frames"
    listed = json.loads(robomem("ask", "Where is the mug?", "--db", db, "--frames", folder, "--json").out)
    saved = {str(path): path.read_bytes() for path in folder.iterdir()}
    assert [saved.pop(name) for name in listed["frame_files"]] == [b"\xff\xd8front/5", b"\xff\xd8front/6"]
    assert not saved


def test_listings_show_names_and_say_which_frames_were_dropped(robomem, tmp_path):
    db = kitchen.fill(tmp_path / "old.db", wall_ns=1_700_000_000 * 10**9)
    with Memory(db) as memory:
        assert memory.keep_within(StorageConfig(budget_mb=0.001), now_ns=0)
    assert "inside(object_1, bowl_1)  mug, blue bowl" in robomem("memory", "facts", "--db", db).out
    why = robomem("memory", "why", "f2", "--db", db).out
    assert all(part in why for part in ("mug, table", "front/3 (dropped", "front/4 (dropped", "front/6\n"))
    explained = json.loads(robomem("memory", "why", "f2", "--db", db, "--json").out)
    assert explained["dropped_frame_ids"] == ["front/3", "front/4"]


def test_a_configured_model_reads_the_wording_and_the_memory_answers(robomem, db, tmp_path):
    words = ("ask", "Mug's whereabouts, if you would be so good", "--db", db)
    assert robomem(*words).status == 1
    with ModelServer([{"queries": [{"kind": "where", "thing": "mug"}]}]) as server:
        (tmp_path / "model.yaml").write_text(f"planner: {{model: {{name: any, base_url: '{server.url}'}}}}")
        status, out, _ = robomem(*words, "--config", "model.yaml")
    assert (status, len(server.requests)) == (0, 1)
    assert "in the blue bowl" in out


def test_rules_are_stated_listed_and_withdrawn_as_events(robomem, db):
    assert robomem("rules", "--db", db).out == "No rule is in force.\n"
    began = datetime.now().replace(second=0, microsecond=0)
    robomem("rules", "--db", db, "--add", "red things go in the bowl")
    robomem("rules", "--db", db, "--add", "the mug is \x1b[2Jfragile")
    first, second = (line.split("  ") for line in robomem("rules", "--db", db).out.splitlines())
    assert (first[0], *first[2:]) == ("rule_1", "operator_a", "red things go in the bowl")
    assert began <= datetime.fromisoformat(first[1]) <= datetime.now()
    assert second[3] == r"the mug is \x1b[2Jfragile"

    left = json.loads(robomem("rules", "--db", db, "--withdraw", "rule_1", "--json").out)
    assert [rule["rule_id"] for rule in left] == ["rule_2"]
    with MemoryReader(db) as memory:
        last = memory.events()[-1]
        assert (last.event_type, last.metadata["author"]) == ("rule_withdrawn", "operator_a")
        assert memory.check() == []


def test_rules_are_listed_beside_a_writer_and_not_changed(robomem, db):
    with Memory(db):
        assert robomem("rules", "--db", db).status == 0
        assert "another writer" in robomem("rules", "--db", db, "--add", "cups go on the tray").error


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["ask", "Where is the mug?"], "name a database with --db"),
        (["rules"], "name a database with --db"),
        (["mcp"], "name a database with --db"),
        (["ask", " ", "--db", "kitchen.db"], "empty"),
        (["ask", "where " * 100, "--db", "kitchen.db"], "the limit is 500"),
        (["ask", "Where is the mug?", "--db", "absent.db"], "no such database"),
        (["ask", "Where is the mug?", "--db", "kitchen.db", "--namespace", "/left"], "only one"),
        (["ask", "Where is the mug?", "--db", "kitchen.db", "--frames", "typo.yaml"], "another --frames"),
        (["ask", "Where is the mug?", "--db", "kitchen.db", "--config", "typo.yaml"], "mean 'planner'"),
        (["rules", "--db", "absent.db", "--add", "cups go on the tray"], "no such database"),
        (["rules", "--db", "kitchen.db", "--add", ""], "needs a rule"),
        (["rules", "--db", "kitchen.db", "--withdraw", "rule_7"], "no rule 'rule_7'"),
        (["rules", "--db", "kitchen.db", "--add", "a", "--withdraw", "b"], "together"),
        (["mcp", "--db", "absent.db"], "no such database"),
        (["mcp", "--db", "kitchen.db", "--allow-tasks"], "needs a running stack"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(robomem, db, tmp_path, words, cause):
    (tmp_path / "typo.yaml").write_text("planer: {}")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, out, error = robomem(*words)
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert cause in error
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
