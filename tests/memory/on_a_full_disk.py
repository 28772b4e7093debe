"""What must hold on a disk with no byte free. `test_full_disk.py` mounts one and runs these."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pytest

from robomem.errors import RobomemError, StorageError
from robomem.memory import Memory, MemoryReader, schema
from robomem.memory.pruning import prune_file
from robomem.records import Event
from robomem.report import write_report
from robomem.report.labels import Label, add_label, read_labels
from robomem_ros.launching.graph import Process
from robomem_ros.launching.processes import Processes


@pytest.fixture
def db():
    """The released database, with one large frame that no event cites."""
    with tempfile.TemporaryDirectory(dir=os.environ["ROBOMEM_TEST_SMALL_DISK"]) as folder:
        path = shutil.copyfile(Path(__file__).with_name("format-1.db"), Path(folder, "memory.db"))
        with Memory(path) as memory:
            memory.prune()
            frame = {"frame_id": "uncited", "camera": "front", "stamp_ns": 0, "jpeg": bytes(200_000)}
            memory._run(schema.frames.insert(), frame)
        yield path


def fill(folder):
    with suppress(OSError), (folder / "filler").open("ab") as filler:
        filler.write(bytes(5_000_000))
    assert shutil.disk_usage(folder).free == 0


def contents(db):
    with MemoryReader(db) as memory:
        assert memory.check() == []
        return memory.events(), memory.facts(include_inactive=True)


def test_a_closed_database_is_read_checked_and_pruned(db):
    before, size = contents(db), db.stat().st_size
    fill(db.parent)
    assert contents(db) == before
    copies = []
    assert prune_file(db, copies.append) == 1
    assert db.stat().st_size < size - 190_000
    assert contents(db) == before
    assert not copies[0].exists()
    assert {path.name for path in db.parent.iterdir()} == {"memory.db", "filler"}


def test_commits_that_are_only_in_the_log_outlast_a_prune(db):
    with Memory(db) as memory:
        memory.append(note := Event.new("r", "note", "x" * 100_000))
        fill(db.parent)
    assert Path(f"{db}-wal").exists()
    fill(db.parent)
    assert contents(db)[0][-1] == note
    assert prune_file(db) == 1
    assert contents(db)[0][-1] == note


def test_a_prune_that_cannot_be_done_changes_nothing(db, monkeypatch):
    before = db.read_bytes()
    with Memory(db), pytest.raises(RobomemError, match="another writer"):
        fill(db.parent)
        prune_file(db)
    fill(db.parent)
    monkeypatch.setattr(tempfile, "tempdir", str(db.parent))
    with pytest.raises(StorageError, match="set TMPDIR"):
        prune_file(db)
    assert db.read_bytes() == before
    assert not list(db.parent.glob("robomem-*"))


def test_a_report_that_fails_leaves_the_old_page(db):
    (page := db.with_name("report.html")).write_text("the old page")
    fill(db.parent)
    with pytest.raises(RobomemError, match=r"cannot write .*report\.html: No space"):
        write_report(db, page)
    assert page.read_text() == "the old page"
    assert not list(db.parent.glob("*.partial"))


def test_a_label_that_does_not_fit_leaves_the_others_readable(db):
    add_label(db.parent, Label(rollout_id="a", verdict="success"))
    fill(db.parent)
    with pytest.raises(RobomemError, match="No space"):
        add_label(db.parent, Label(rollout_id="b", note="x" * 100_000))
    assert list(read_labels(db.parent)) == ["a"]


def test_a_node_that_cannot_log_its_refusal_still_has_it_told(db):
    fill(db.parent)
    node = Process("memory", "robomem_ros", "nodes", ("memory", "--config", "absent.yaml"))
    with Processes([node], db.parent) as processes, pytest.raises(RobomemError, match="is full; make room"):
        while not processes.restart_dead():
            time.sleep(0.02)


def test_output_that_does_not_fit_gets_one_line(db):
    fill(db.parent)
    words = (
        sys.executable,
        "-c",
        "from robomem_cli.main import main; main()",
        "memory",
        "export",
        "--db",
        db,
    )
    with db.with_name("events.jsonl").open("wb") as out:
        done = subprocess.run(words, stdout=out, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert "No space" in done.stderr
