"""What the memory costs over bare SQLite, and whether that grows with the length of the ledger."""

import shutil
import sqlite3
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from uuid import uuid4

from robomem.memory import Memory
from robomem.records import SECOND_NS, Delta, Event, Proposition
from robomem.records.past import positions_metadata
from robomem_eval.benchmarks.result import BenchmarkResult, Stopwatch

SHORT_LEDGER = 10_000
LONG_LEDGER = 1_000_000

# Each block has a direct fact and a derived one. With the mug's, that makes 100 active facts.
_BLOCKS, _BOWLS = 40, 19
_ROUNDS = 400
_MOVE_EVERY_NS = 300 * SECOND_NS  # of the mug, whose moves are the bulk of the ledger
_QUESTIONS = {"where is it": "Where is the mug?", "a thing's last day": "Where was the mug in the last day?"}
_ENDING = "ended_at, status, invalidated_by_fact_id, invalidation_reason"


def run(
    folder: Path, short_events: int = SHORT_LEDGER, long_events: int = LONG_LEDGER, rounds: int = _ROUNDS
) -> list[BenchmarkResult]:
    """Measure the median costs. The cases take turns, so that other load falls on all alike."""
    paths = {"short": folder / "short.db", "long": folder / "long.db"}
    build_ledger(paths["short"], short_events)
    build_ledger(paths["long"], long_events)
    bare_path = shutil.copy(paths["short"], folder / "bare.db")
    watches: defaultdict[tuple[str, str], Stopwatch] = defaultdict(Stopwatch)

    with (
        Memory(paths["short"]) as short,
        Memory(paths["long"]) as long,
        closing(sqlite3.connect(paths["short"])) as source,
        closing(sqlite3.connect(bare_path, isolation_level=None)) as bare,
    ):
        bare.execute("PRAGMA synchronous = FULL")
        cases = [
            ("short", short, short.state().task.rollout_id),
            ("long", long, long.state().task.rollout_id),
        ]
        for step in range(_BLOCKS, _BLOCKS + rounds):
            cases.reverse()
            for size, memory, rollout_id in cases:
                event = _move(rollout_id, step)
                with watches["append", size].lap():
                    memory.append(event)
            _repeat_last_append(source, bare, watches["append", "bare"])
        for _ in range(rounds):
            cases.reverse()
            for size, memory, _ in cases:
                with watches["list 100 active facts", size].lap():
                    memory.facts()
                for cost, question in _QUESTIONS.items():
                    with watches[cost, size].lap():
                        memory.ask(question)
    for _ in range(max(1, rounds // 4)):
        for size, path in paths.items():
            with watches["open and read the state", size].lap(), Memory(path) as memory:
                memory.state()

    def compare(name: str, cost: str, size: str, baseline: str, max_ratio: float) -> BenchmarkResult:
        return BenchmarkResult(
            name=f"memory: {name}",
            value=watches[cost, size].median_ms,
            unit="ms",
            baseline_name="sqlite3, same rows" if baseline == "bare" else f"{short_events:,} events",
            baseline=watches[cost, baseline].median_ms,
            max_ratio=max_ratio,
        )

    growing = ("append", "list 100 active facts", "open and read the state", *_QUESTIONS)
    return [
        compare("durable append", "append", "short", "bare", 3.0),
        *(compare(f"{cost}, {long_events:,} events", cost, "long", "short", 1.5) for cost in growing),
    ]


def build_ledger(path: Path, events: int) -> None:
    """Write a valid database of so many events in one rollout, with 100 active facts."""
    with Memory(path) as memory:
        rollout_id = memory.state().task.rollout_id
        start_ns = time.time_ns() - events * _MOVE_EVERY_NS
        for n in (1, 2):
            moved = _event(rollout_id, Proposition.of("on", "mug", "table"))
            moved = moved.but(metadata=positions_metadata({"mug": (n % 2, 0, 0)}))
            memory.append(moved, wall_ns=start_ns + n * _MOVE_EVERY_NS)
    _repeat_second_event(path, events - _BLOCKS - _BOWLS)
    with Memory(path) as memory, memory.transaction():
        for bowl in range(_BOWLS):
            memory.append(_event(rollout_id, Proposition.of("at", f"bowl_{bowl}", "tray")))
        for step in range(_BLOCKS):
            memory.append(_move(rollout_id, step))


def _event(rollout_id: str, relation: Proposition) -> Event:
    return Event(
        event_id=uuid4().hex,
        trajectory_id=rollout_id,
        timestamp_ns=0,
        event_type="skill_completed",
        entity_ids=relation.arguments,
        predicate_deltas=(Delta(fact=relation, after="true", confidence=0.9),),
        evidence_refs=("front_1", "front_2"),
    )


def _move(rollout_id: str, step: int) -> Event:
    """Return an event that moves one block into the next bowl, which ends two facts and makes two."""
    lap, block = divmod(step, _BLOCKS)
    return _event(rollout_id, Proposition.of("inside", f"block_{block}", f"bowl_{(block + lap) % _BOWLS}"))


def _repeat_second_event(path: Path, events: int) -> None:
    """Write in bulk the rows that moving the mug to and fro would leave."""
    script = f"""
        PRAGMA journal_mode = OFF;
        PRAGMA cache_size = -200000;
        BEGIN;
        WITH RECURSIVE copies(n, id) AS (
            SELECT 2, '' UNION ALL SELECT n + 1, lower(hex(randomblob(16))) FROM copies WHERE n < {events}
        )
        INSERT INTO events (position, event_id, rollout_id, record, wall_ns)
        SELECT n, id, rollout_id, json_set(record, '$.event_id', id),
               wall_ns + (n - position) * {_MOVE_EVERY_NS}
        FROM copies CROSS JOIN events WHERE n > 2 AND position = 2 - n % 2;

        INSERT INTO places
        SELECT events.position, entity_id, events.position, events.wall_ns, predicate, object_id,
               events.position % 2, y, z, change, actor, events.position - 1
        FROM (SELECT * FROM places WHERE sequence = 2) CROSS JOIN events WHERE events.position > 2;

        DELETE FROM facts WHERE sequence = 2;
        INSERT INTO facts (sequence, rollout_id, made_at, record, {_ENDING})
        SELECT position, events.rollout_id, position,
               json_set(first.record, '$.fact_id', 'f' || position, '$.sequence', position,
                        '$.evidence_ids[0]', event_id, '$.supersedes_fact_ids[0]', 'f' || (position - 1)),
               position + 1, status, 'f' || (position + 1), invalidation_reason
        FROM (SELECT * FROM facts WHERE sequence = 1) AS first CROSS JOIN events WHERE position > 1;

        UPDATE facts SET ({_ENDING}) = (NULL, NULL, NULL, NULL) WHERE sequence = {events};
        COMMIT;
    """
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.executescript(script)


def _repeat_last_append(source: sqlite3.Connection, bare: sqlite3.Connection, watch: Stopwatch) -> None:
    """Commit to `bare` the rows that the last append wrote to `source`, and time that alone."""
    event = source.execute("SELECT * FROM events ORDER BY position DESC LIMIT 1").fetchone()
    made = source.execute("SELECT * FROM facts ORDER BY sequence DESC LIMIT 2").fetchall()[::-1]
    place = source.execute("SELECT * FROM places ORDER BY sequence DESC LIMIT 1").fetchone()
    just_ended = f"SELECT {_ENDING}, sequence FROM facts WHERE rollout_id = ? AND ended_at = ?"
    ended = source.execute(just_ended, (event[2], event[0])).fetchall()
    with watch.lap():
        bare.execute("BEGIN IMMEDIATE")
        bare.execute("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", event)
        bare.execute("INSERT INTO places VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", place)
        bare.executemany("INSERT INTO facts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", made)
        bare.executemany(f"UPDATE facts SET ({_ENDING}) = (?, ?, ?, ?) WHERE sequence = ?", ended)
        bare.execute("COMMIT")
