"""One present belief for each thing, merged and retired things, and the disk budget."""

import os
import sqlite3
import time
from contextlib import closing

import pytest

from histories import MINUTE_NS, THINGS, Diary, a_day
from memory_shorthand import ENTITIES, event, ns, phrases, sighting
from robomem.config.storage import StorageConfig
from robomem.errors import RobomemError
from robomem.memory import Memory
from robomem.records import Entity

DAY_NS = 1440 * MINUTE_NS
MUG = THINGS[-1]


def test_the_present_has_each_thing_in_one_place_and_imports_keep_theirs(memory):
    a_day(memory)
    memory.append(event("on block_1 shelf", trajectory_id="imported"))
    placed = [
        text for text in phrases(memory.present_facts()) if text.startswith(("on block_1", "inside block_1"))
    ]
    assert placed == ["on block_1 shelf", "on block_1 tray_1"]
    assert "on block_1 table" in phrases(memory.facts())


def take_the_mug(memory, days_ago):
    diary = Diary(memory, minutes_ago=days_ago * 1440)
    memory.commit(now_ns=0, entities=[MUG.but(seen_ns=1)], wall_ns=diary.wall_ns)
    diary.move("object_1", "on", "tray_1")
    diary.remove("object_1")
    return diary


@pytest.mark.parametrize(("days", "retired"), [(6, ()), (8, ("object_1",))])
def test_a_thing_that_is_long_gone_is_retired_and_can_still_be_asked_about(db, days, retired):
    with Memory(db) as memory:
        take_the_mug(memory, days)
        for expected in (retired, ()):
            result = memory.commit(now_ns=0, entities=[MUG.but(state="gone", seen_ns=1)])
            assert tuple(event.entity_ids[0] for event in result.events) == expected
    with Memory(db) as memory:
        state = memory.state()
        assert (state.retired_ids, len(state.entities)) == (retired, len(THINGS) - len(retired))
        assert f"({days} days ago)" in memory.ask("When did you last see the mug?").answer
        assert memory.check() == []


@pytest.mark.parametrize("seen_together", [False, True])
def test_a_thing_with_a_gone_things_name_is_that_thing_unless_they_were_seen_together(memory, seen_together):
    diary, new = take_the_mug(memory, 1), Entity(entity_id="cup_2", shape="cup", name="anna's mug")
    diary.tell("inside cup_2 bowl_1", actor="")
    if seen_together:
        memory.commit(now_ns=0, entities=[MUG.but(seen_ns=2)], wall_ns=diary.wall_ns)
    memory.commit(now_ns=0, entities=[MUG.but(state="gone", seen_ns=1 + seen_together), new])
    assert memory.state().retired_ids == (() if seen_together else ("object_1",))
    assert memory.ask("Did you put cup_2 on the tray?").answer.startswith("No" if seen_together else "Yes")
    assert memory.ask("Where is the mug?").entity_ids == ("cup_2", "bowl_1")


def test_check_finds_a_history_that_differs_from_the_ledger(db):
    with Memory(db) as memory:
        a_day(memory)
    with closing(sqlite3.connect(db)) as connection:
        connection.executescript(
            "UPDATE places SET actor = 'robot'; DELETE FROM event_index WHERE kind = 'pressed'"
        )
    with Memory(db) as memory:
        assert {"history", "index"} <= set(" ".join(memory.check()).split())


PARTS = ("-2", "", "-3")  # of a task's film, newest first


@pytest.fixture
def filmed(memory, tmp_path):
    """Three videos of 1 MB, and 200 kB of frames for each of: a fallen fact, a fact that has just fallen,
    and two that stand."""
    for second, stated, hours_ago in (
        (1, "on dish mat", 50),
        (2, "on cube mat", 49),
        (3, "inside cube dish", 48),
        (4, "on cube cup", 1),
    ):
        seen = sighting(memory, stated, at=(second, second + 0.5))
        seen = seen.but(frames=tuple(frame.but(jpeg=os.urandom(100_000)) for frame in seen.frames))
        wall_ns = time.time_ns() - hours_ago * 60 * MINUTE_NS
        memory.commit(now_ns=ns(second + 1), entities=ENTITIES, proposal=seen, wall_ns=wall_ns)
    (videos := tmp_path / "videos").mkdir()
    for age, name in enumerate((*(f"{memory.rollouts()[0]}{part}" for part in PARTS), "the user's own")):
        (videos / f"{name}.mp4").write_bytes(bytes(1_000_000))
        os.utime(videos / f"{name}.mp4", (1000 - age, 1000 - age))
    return videos


@pytest.mark.parametrize(
    ("budget_mb", "videos", "dropped"),
    [(None, 3, []), (4.5, 3, []), (3.5, 2, []), (0.1, 1, ["front_2", "front_2.5"])],
)
def test_a_budget_drops_old_videos_and_then_the_frames_of_long_fallen_facts(
    memory, filmed, budget_mb, videos, dropped
):
    before = memory.events()
    recorded = memory.keep_within(StorageConfig(budget_mb=budget_mb), now_ns=ns(9), videos=filmed)
    kept = {f"{memory.rollouts()[0]}{part}" for part in PARTS[:videos]}
    assert {path.stem for path in filmed.iterdir()} == {*kept, "the user's own"}
    assert memory.events() == [*before, *recorded]
    assert len(recorded) == (videos < 3) + bool(dropped)
    cited = [name for one in before for name in one.evidence_refs]
    assert sorted(memory.dropped_frames(cited)) == dropped
    assert all(memory.frame(name).jpeg for name in cited if name not in dropped)
    for name in dropped:
        with pytest.raises(RobomemError, match="disk budget"):
            memory.frame(name)
    assert memory.check() == []
    assert memory.keep_within(StorageConfig(budget_mb=budget_mb), now_ns=ns(9), videos=filmed) == ()


def test_dropped_frames_leave_the_file_but_not_during_a_task(db, memory, filmed):
    tight, idle = StorageConfig(budget_mb=0.1, keep_hours=0), memory.state().task
    memory.commit(now_ns=ns(9), task=idle.but(status="review"))
    assert memory.keep_within(tight, now_ns=ns(9), videos=filmed) == ()
    memory.commit(now_ns=ns(9), task=idle.but(status="succeeded"))
    memory.keep_within(tight, now_ns=ns(9))
    memory.close()
    assert 400_000 < db.stat().st_size < 600_000
