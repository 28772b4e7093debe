"""`robomem memory`, and the files that it reads and writes."""

import json
import sqlite3
from contextlib import closing

import pytest
from typer.testing import CliRunner

from memory_shorthand import event, goals
from robomem.cli.memory import app
from robomem.errors import RobomemError
from robomem.memory import MemoryReader

STORY = [
    event("inside cube dish", event_id="load", evidence_refs=("front_3",)),
    event("at dish mat", event_id="carry", summary="Déjà vu", metadata={"by": "left arm"}),
    event("on cup mat", trajectory_id="other"),
    goals("at cube mat"),
    event("not inside cube dish", event_id="theft", evidence_refs=("front_8",)),
]
LINES = [one.model_dump_json() for one in STORY]


@pytest.fixture
def cli(db):
    def invoke(*words, db=db):
        return CliRunner().invoke(app, [*map(str, words), "--db", str(db)], catch_exceptions=False)

    return invoke


@pytest.fixture
def load(cli, tmp_path):
    def write_and_import(content, **options):
        path = tmp_path / "some events.jsonl"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return cli("import", path, **options)

    return write_and_import


def test_facts_can_be_narrowed_and_widened(cli, load):
    assert "5 new events" in load("\n".join(LINES)).stdout
    assert "0 new events" in load("\n".join(LINES)).stdout

    def listed(*options):
        return [fact["fact_id"] for fact in json.loads(cli("facts", "--json", *options).stdout)]

    assert listed() == ["f2", "f4", "f6"]
    assert listed("--rollout", "other") == ["f4"]
    assert listed("--as-of", "carry") == ["f1", "f2", "f3"]
    assert listed("--all") == ["f1", "f2", "f3", "f4", "f5", "f6"]


def test_why_goes_down_to_the_frames(cli, load):
    load("\n".join(LINES))
    text = cli("why", "f5").stdout
    assert all(part in text for part in ("goal met: at(cube, mat)", "front_3", "felled by", "front_8"))
    assert json.loads(cli("why", "f5", "--json").stdout)["felled_by"]["evidence_ids"] == ["theft"]


def test_export_then_import_gives_the_same_records(cli, load, tmp_path):
    load("\n".join(LINES))
    exported = cli("export").stdout
    assert not {"summary", "goals", "metadata"} & json.loads(exported.splitlines()[0]).keys()
    copy = tmp_path / "copy.db"
    load(exported, db=copy)
    assert cli("facts", "--all", "--json", db=copy).stdout == cli("facts", "--all", "--json").stdout
    with MemoryReader(copy) as reader:
        assert reader.events() == STORY


def test_a_file_saved_on_windows_reads_the_same(db, load):
    load("\ufeff\r\n" + "\r\n  \r\n".join(LINES) + "\r\n\r\n")
    with MemoryReader(db) as reader:
        assert reader.events() == STORY


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b'{"event_id": ', "not JSON"),
        (b"[" * 5000, "not JSON"),
        (b"[]", "object"),
        (b"\xe9", "not UTF-8"),
        (b" " * 1_000_001, "longer than the limit of 1,000,000 bytes"),
        (LINES[1].replace("event_type", "event_typ"), "did you mean 'event_type'"),
        (LINES[1].replace('"schema_version":1', '"schema_version":2'), "schema_version"),
        (event("inside dish cube").model_dump_json(), "cycle"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_names_the_line_and_imports_nothing(cli, load, line, message):
    with pytest.raises(RobomemError, match=f"line 3: .*{message}"):
        load(LINES[0].encode() + b"\n\n" + (line if isinstance(line, bytes) else line.encode()))
    assert cli("export").stdout == ""


def test_a_missing_file_makes_no_database(cli, db):
    with pytest.raises(RobomemError, match="no such file"):
        cli("import", db.with_name("absent.jsonl"))
    assert not db.exists()


def test_stored_text_is_printed_as_text(cli, load):
    load(event("on [/bold]cube mat\x1b[2J").model_dump_json())
    for words in (["facts"], ["why", "f1"]):
        assert r"on([/bold]cube, mat\x1b[2J)" in cli(*words).stdout


def test_check_exits_with_1_on_a_difference(cli, db, load):
    load("\n".join(LINES))
    assert cli("check").exit_code == 0
    with closing(sqlite3.connect(db)) as connection:
        connection.executescript("DELETE FROM facts WHERE sequence = 4")
    result = cli("check")
    assert (result.exit_code, result.stdout) == (1, "f4 on(cup, mat) is missing\n")
