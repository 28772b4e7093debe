"""A database of each released format opens whole. The files beside this one are never made anew."""

import shutil
import sqlite3
from contextlib import closing
from itertools import groupby
from pathlib import Path

import pytest

from robomem.errors import RobomemError
from robomem.memory import Memory, MemoryReader
from robomem.recording.evidence import calibration_of
from robomem.records import Event

FORMAT_1, FORMAT_2, FORMAT_3 = (Path(__file__).with_name(f"format-{number}.db") for number in (1, 2, 3))


def run_sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


@pytest.mark.parametrize("kind", [MemoryReader, Memory])
def test_format_1(db, kind):
    shutil.copy(FORMAT_1, db)
    ledger = [record for (record,) in run_sql(db, "SELECT record FROM events")]
    with kind(db) as memory:
        (rollout_id,) = memory.rollouts()
        task, *parts = memory.history(rollout_id)
        assert (task.instruction, task.status) == ("Put the red block in the bowl.", "succeeded")
        assert [len(part) for part in parts] == [23, 19, 9, 1, 2]
        assert [event.model_dump_json() for event in memory.events()] == ledger
        assert [str(fact.goal) for fact in memory.facts() if fact.goal] == ["inside(block_1, bowl_1)"]
        assert memory.frame(memory.events()[-1].evidence_refs[0]).jpeg.startswith(b"\xff\xd8")
        assert memory.check() == []
        assert memory.ask("Where is the red block?").entity_ids == ("block_1", "bowl_1")
        assert memory.ask("Who took the red block out of the bowl?").answer.startswith("Someone else")
        assert memory.ask("How often did you put the red block in the bowl?").answer.startswith("2 times")
        assert memory.check() == []
    assert (db.read_bytes() == FORMAT_1.read_bytes()) == (kind is MemoryReader)


@pytest.mark.parametrize("kind", [MemoryReader, Memory])
def test_format_2(db, kind):
    shutil.copy(FORMAT_2, db)
    ledger = [record for (record,) in run_sql(db, "SELECT record FROM events")]
    with kind(db) as memory:
        assert [event.model_dump_json() for event in memory.events()] == ledger
        assert [memory.task(name).status for name in memory.rollouts()] == ["succeeded", "succeeded"]
        (rule,) = memory.past().rules
        assert (rule.text, rule.wall_ns) == (
            "From now on red things belong in the dish.",
            1798715137339016492,
        )
        taken = memory.ask("Who took the red block out of the dish?")
        assert "it was in the dish, and then on the table (x 0.56 m, y -0.01 m)" in taken.answer
        assert memory.frame(taken.frame_ids[0]).jpeg.startswith(b"\xff\xd8")
        assert memory.check() == []
        assert memory.tracks(memory.rollouts()[-1]) == []


@pytest.mark.parametrize("kind", [MemoryReader, Memory])
def test_format_3(db, kind):
    shutil.copy(FORMAT_3, db)
    with kind(db) as memory:
        (rollout_id,) = memory.rollouts()
        assert memory.task(rollout_id).instruction == "Lift the cup that hides the blue block."
        block = [entity.state for _, entity in memory.tracks(rollout_id) if entity.entity_id == "block_1"]
        assert [state for state, _ in groupby(block)] == ["visible", "hidden", "visible"]
        assert calibration_of(memory.frame(memory.events()[-1].evidence_refs[0]).jpeg).size == (320, 240)
        assert memory.check() == []


@pytest.mark.parametrize("old", [FORMAT_1, FORMAT_2])
def test_a_migrated_database_goes_on(db, old):
    shutil.copy(old, db)
    Memory(db).close()
    assert run_sql(db, "PRAGMA user_version") == [(3,)]
    with Memory(db) as memory:
        memory.open_rollout("next", remember=True, now_ns=0)
        assert memory.append(Event.new("next", "note", "It can be written to"))
        assert {fact.trajectory_id for fact in memory.present_facts()} == {"next"}
        assert "block_1" in {entity.entity_id for _, entity in memory.tracks("next")}
        assert memory.check() == []


def test_a_migration_that_fails_changes_nothing(db):
    shutil.copy(FORMAT_1, db)
    run_sql(db, "UPDATE events SET record = '{}' WHERE position = 20")
    before = db.read_bytes()
    with pytest.raises(RobomemError, match="damaged"):
        Memory(db)
    assert db.read_bytes() == before
