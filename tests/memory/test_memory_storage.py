"""Transactions, crashes, and files that must be refused."""

import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from memory_shorthand import ENTITIES, event, goals, phrases, sighting
from robomem.errors import RobomemError
from robomem.memory import Memory, MemoryReader
from robomem.records import Delta, Event, Proposition
from robomem_eval.benchmarks import memory as benchmark


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def filled(db):
    with Memory(db) as memory:
        for text in ("inside cube dish", "at dish mat", "held_by cube arm"):
            memory.commit(now_ns=5, entities=ENTITIES, proposal=sighting(memory, text))
        memory.append(goals("on cube mat", trajectory_id=memory.state().task.rollout_id, timestamp_ns=5))
    return db


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_a_failed_transaction_restores_the_file_and_the_process(memory, error):
    before = memory.state()
    with pytest.raises(error), memory.transaction():
        task = before.task.but(status="running")
        memory.commit(now_ns=0, entities=ENTITIES, proposal=sighting(memory, "on cube mat"), task=task)
        raise error
    assert (memory.state(), memory.events()) == (before, [])


def test_a_failed_inner_transaction_spares_the_outer(memory):
    with memory.transaction():
        memory.append(event("inside cube dish"))
        with pytest.raises(ValueError), memory.transaction():
            memory.append(event("held_by cube arm", timestamp_ns=9))
            raise ValueError
        memory.append(event("at dish mat"))
    assert phrases(memory.facts()) == ["at cube mat", "at dish mat", "inside cube dish"]
    assert memory.check() == []


def test_a_full_disk_is_reported_and_survived(memory):
    memory.append(event("on cube mat"))
    limit_pages = memory._database.connection.exec_driver_sql
    limit_pages("PRAGMA max_page_count = 1").close()
    large = event("held_by cube arm", summary="x" * 100_000)
    with pytest.raises(RobomemError, match="full"):
        memory.append(large)
    assert phrases(memory.facts()) == ["on cube mat"]
    limit_pages("PRAGMA max_page_count = 1000").close()
    assert memory.append(large)
    assert memory.check() == []


def test_a_reader_beside_the_writer_sees_only_what_is_committed(db, memory):
    with MemoryReader(db) as reader:
        with memory.transaction():
            memory.append(event("on cube mat"))
            assert reader.facts() == []
        assert phrases(reader.facts()) == ["on cube mat"]


def test_another_thread_may_write_and_close(db):
    memory = Memory(db)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(memory.append, event("on cube mat")).result()
        pool.submit(memory.close).result()
    with Memory(db) as reopened:
        assert phrases(reopened.facts()) == ["on cube mat"]


def test_a_writer_killed_in_mid_transaction_loses_only_that(filled):
    script = """
import os, signal, sys
from robomem.memory import Memory
from robomem.records import Event
memory = Memory(sys.argv[1])
note = Event(event_id="kept", trajectory_id="crash", timestamp_ns=0, event_type="note")
memory.append(note)
with memory.transaction():
    memory.append(note.but(event_id="undone"))
    os.kill(os.getpid(), signal.SIGKILL)
"""
    assert subprocess.run([sys.executable, "-c", script, filled], check=False).returncode == -9
    with Memory(filled) as memory:
        assert [kept.event_id for kept in memory.events("crash")] == ["kept"]
        assert memory.check() == []


def test_a_second_writer_is_refused_under_any_name(db, memory, tmp_path):
    link = tmp_path / "link.db"
    link.symlink_to(db)
    for path in (db, link, db):
        with pytest.raises(RobomemError, match="another writer"):
            Memory(path)
    assert memory.append(event("on cube mat"))


def test_a_closed_database_is_one_file_whoever_closes_last(tmp_path):
    path = tmp_path / "día 1" / "50% of a run?#.db"
    with Memory(path) as memory:
        memory.append(event("on cube mat"))
        reader = MemoryReader(path)
        assert reader.facts() == memory.facts()
    reader.close()
    closed = files(path.parent)
    assert list(closed) == [path.name]
    with MemoryReader(path) as reader:
        assert phrases(reader.facts()) == ["on cube mat"]
    assert files(path.parent) == closed


def foreign(path):
    path.unlink()
    run_sql(path, "PRAGMA journal_mode = WAL; CREATE TABLE recipes (name)")


SPOILED = {
    "text": (lambda path: path.write_text("dear diary\n" * 50), "not a robomem database"),
    "foreign": (foreign, "another program's"),
    "newer": (lambda path: run_sql(path, "PRAGMA user_version = 4"), "upgrade robomem"),
    "short of pages": (lambda path: path.write_bytes(path.read_bytes()[:-8192]), "truncated"),
    "short of bytes": (lambda path: path.write_bytes(path.read_bytes()[:-10]), "truncated"),
    "one byte": (lambda path: path.write_bytes(b"S"), "truncated"),
}


@pytest.mark.parametrize("opener", [Memory, MemoryReader])
@pytest.mark.parametrize(("spoil", "message"), SPOILED.values(), ids=SPOILED)
def test_a_wrong_file_is_refused_untouched(filled, opener, spoil, message):
    spoil(filled)
    before = files(filled.parent)
    with pytest.raises(RobomemError, match=message):
        opener(filled)
    assert files(filled.parent) == before


def test_a_reader_creates_nothing(db, tmp_path):
    with pytest.raises(RobomemError, match="no such database"):
        MemoryReader(db)
    with pytest.raises(RobomemError, match="not a file"):
        MemoryReader(tmp_path)
    assert files(tmp_path) == {}


@pytest.mark.parametrize(
    ("tampering", "message"),
    [
        ("DELETE FROM facts WHERE sequence = 2", "f2 at(dish, mat) is missing"),
        ("UPDATE facts SET ended_at = NULL WHERE sequence = 3", "f3 at(cube, mat) has ended_at None"),
        ("UPDATE facts SET record = replace(record, '0.9', '0.5')", "has confidence 0.5"),
        ("UPDATE facts SET record = '{' WHERE sequence = 1", "damaged"),
        ("DELETE FROM events WHERE position = 2", "the ledger lacks 1"),
        ("DELETE FROM events WHERE position > 2", "no fact after f3"),
        ("UPDATE events SET event_id = 'x' WHERE position = 1", "filed under another id"),
        ("UPDATE events SET record = json_set(record, '$.timestamp_ns', 1) WHERE position = 2", "older"),
        ("UPDATE rollouts SET goals_at = NULL", "other goals"),
        ("DELETE FROM rollouts", "not listed"),
        ("DELETE FROM frames WHERE frame_id = 'front_1'", "frame 'front_1'"),
    ],
)
def test_check_finds_tampering(filled, tampering, message):
    run_sql(filled, tampering)
    with MemoryReader(filled) as reader:
        assert message in "\n".join(reader.check())


def test_the_benchmark_measures_sound_databases_and_the_same_rows(tmp_path):
    results = benchmark.run(tmp_path, short_events=100, long_events=300, rounds=4)
    assert [result.max_ratio for result in results] == [3, *[1.5] * 5]
    for name, events in (("short.db", 104), ("bare.db", 104), ("long.db", 304)):
        with MemoryReader(tmp_path / name) as reader:
            assert (len(reader.events()), len(reader.facts()), reader.check()) == (events, 100, [])


@pytest.mark.parametrize("again", ["cafe\u0301", "café "])
def test_names_that_only_look_alike_are_refused(memory, tmp_path, again):
    lines = [
        Event.new(
            "r", "seen", "", predicate_deltas=[Delta(fact=Proposition.of("on", name, "mat"), after="true")]
        )
        for name in ("café", again)
    ]
    (tmp_path / "a.jsonl").write_text("\n".join(event.model_dump_json() for event in lines), encoding="utf-8")
    with pytest.raises(RobomemError, match=r"line 2: .* spell them alike"):
        memory.import_file(tmp_path / "a.jsonl")
    assert memory.events() == []
