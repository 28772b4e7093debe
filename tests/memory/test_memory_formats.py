"""A database of each released format opens whole. The files beside this one are never made anew."""

import shutil
from pathlib import Path

from robomem.memory import Memory
from robomem.records import Event


def test_format_1(db):
    shutil.copy(Path(__file__).with_name("format-1.db"), db)
    with Memory(db) as memory:
        (rollout_id,) = memory.rollouts()
        task, *parts = memory.history(rollout_id)
        assert (task.instruction, task.status) == ("Put the red block in the bowl.", "succeeded")
        assert [len(part) for part in parts] == [23, 19, 9, 1, 2]
        assert [str(fact.goal) for fact in memory.facts() if fact.goal] == ["inside(block_1, bowl_1)"]
        assert memory.frame(memory.events()[-1].evidence_refs[0]).jpeg.startswith(b"\xff\xd8")
        memory.open_rollout("next", remember=True, now_ns=0)
        assert memory.append(Event.new("next", "note", "It can be written to"))
        assert memory.check() == []
