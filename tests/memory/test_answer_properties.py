"""Answers about random histories, held against a naive replay of what happened on the table."""

import random
import re
from typing import NamedTuple

import pytest

from histories import BLOCKS, MINUTE_NS, Diary
from robomem.memory import Memory
from robomem.records.queries import Query

HOLDERS = {"bowl_1": "inside", "tray_1": "on", "table": "on"}


class Happening(NamedTuple):
    wall_ns: int
    name: str
    holder: str | None  # None: taken away
    mover: str
    event_id: str
    is_move: bool


def live(path, seed):
    """Tells a random history, over several tasks and restarts, and returns it."""
    rng, memory = random.Random(seed), Memory(path)
    diary, told = Diary(memory), []
    now = dict.fromkeys(BLOCKS, "table")
    for step in range(rng.randint(5, 25)):
        if rng.random() < 0.2:
            memory.close()
            diary.memory = memory = Memory(path)
        if rng.random() < 0.3:
            diary.begin("Do something.")
            diary.end()
        name, mover = rng.choice(list(BLOCKS)), rng.choice(["robot", "other"])
        holder = rng.choice([*HOLDERS, "cup_1", None])
        if now[name] is None or now[name] == "cup_1" or holder in (None, "cup_1"):
            mover = "other"
        if (holder == now[name] and holder != "table") or (holder == "cup_1" and now[name] != "table"):
            continue
        if now[name] == "cup_1":  # the cup is lifted, and shows it where it was
            holder, is_move, event_id = "table", False, diary.tell(f"on {name} table", actor="external")
        elif holder == "cup_1":
            is_move, event_id = False, diary.tell(f"covered_by {name} cup_1", actor="external")
        elif holder is None:
            is_move, event_id = True, diary.remove(name)
        else:
            actor = "external" if mover == "other" else mover
            is_move, event_id = True, diary.move(name, HOLDERS[holder], holder, actor, xy=(1 + step, 0))
        now[name] = holder
        told.append(Happening(diary.wall_ns, name, holder, mover, event_id, is_move))
    return memory, told


def holder_at(told, name, wall_ns):
    return ["table", *(h.holder for h in told if h.name == name and h.wall_ns <= wall_ns)][-1]


@pytest.mark.parametrize("seed", range(12))
def test_answers_agree_with_a_naive_replay(db, seed):
    memory, told = live(db, seed)
    moves, rng = [happening for happening in told if happening.is_move], random.Random(seed)
    with memory:
        assert memory.check() == []
        for at_ns in (None, *(happening.wall_ns + 1 for happening in rng.choices(told, k=2))):
            truth = {name: holder_at(told, name, at_ns or told[-1].wall_ns) for name in BLOCKS}
            for name, holder in truth.items():
                found = memory.query(Query(kind="where", thing=f"{BLOCKS[name]} block", at_ns=at_ns))
                assert found.known == (holder is not None), found
                assert found.entity_ids == ((name,) if holder in (None, "table") else (name, holder))
                in_bowl = memory.query(
                    Query(kind="is_at", thing=name, relation="in", place="bowl", at_ns=at_ns)
                )
                assert in_bowl.answer.startswith("Yes") == (holder == "bowl_1")
            for holder, relation in (("bowl_1", "in"), ("tray_1", "on"), ("cup_1", "under")):
                found = memory.query(Query(kind="contents", relation=relation, place=holder, at_ns=at_ns))
                assert set(found.entity_ids) == {name for name in truth if truth[name] == holder}

        since_ns = rng.choice(told).wall_ns + MINUTE_NS // 2
        later = {happening.name for happening in told if happening.wall_ns >= since_ns}
        assert set(memory.query(Query(kind="changes", since_ns=since_ns)).entity_ids) == later
        for name in BLOCKS:
            own = [move for move in moves if move.name == name]
            for mover in ("", "robot", "other"):
                wanted = [m.event_id for m in own if mover in ("", m.mover) and m.wall_ns >= since_ns]
                found = memory.query(Query(kind="how_often", thing=name, mover=mover, since_ns=since_ns))
                assert int(re.match(r"\d+", found.answer.replace("Once", "1"))[0]) == len(wanted)
                assert not wanted or list(found.event_ids) == wanted
            who = memory.query(Query(kind="who_moved", thing=name))
            opening = (
                {"robot": "I moved", "other": "Someone else"}[own[-1].mover] if own else "I have no record"
            )
            assert who.answer.startswith(opening)
        assert [(move.destination.event_id, move.mover) for move in memory.past().moves] == [
            (move.event_id, move.mover) for move in moves
        ]
