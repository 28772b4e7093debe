"""Chooses the videos and frames to drop when a memory has outgrown its disk budget."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from sqlalchemy import func, literal_column, select, true

from robomem.memory.database import Database
from robomem.memory.schema import events, facts, frames
from robomem.recording.video_stamps import rollout_of
from robomem.records import Event
from robomem.records.past import FILES_DROPPED

ItemT = TypeVar("ItemT")


def used_bytes(database: Database) -> int:
    return (database.pragma("page_count") - database.pragma("freelist_count")) * database.pragma("page_size")


def oldest(sized: Iterable[tuple[ItemT, int]], excess_bytes: int) -> dict[ItemT, int]:
    """Take items from the start until their sizes make up for the excess."""
    taken = {}
    for item, size in sized:
        if excess_bytes <= 0:
            break
        taken[item], excess_bytes = size, excess_bytes - size
    return taken


def videos_in(folder: Path | None, rollout_ids: Collection[str]) -> list[tuple[Path, int]]:
    """Return the videos of these rollouts with their sizes, oldest first."""
    found = [
        (path, path.stat())
        for path in (folder.glob("*.mp4") if folder else ())
        if rollout_of(path, rollout_ids)
    ]
    return [(path, stat.st_size) for path, stat in sorted(found, key=lambda pair: pair[1].st_mtime_ns)]


def spare_frames(database: Database, present: Collection[str], since_ns: int) -> Iterator[tuple[str, int]]:
    """Yield the ids and sizes of the frames that may be dropped, oldest first.

    A frame stays if it is cited by an event since `since_ns`, by one of the `present` events, or by one whose
    fact has fallen since.
    """
    run = database.connection.execute
    is_old = events.c.wall_ns.is_(None) | (events.c.wall_ns < since_ns)
    last_old = run(select(events.c.position).where(is_old).order_by(events.c.position.desc()).limit(1))
    recent = last_old.scalar() or 0
    refs = func.json_each(events.c.record, "$.evidence_refs").table_valued("value")
    cited = select(refs.c.value).select_from(events.join(refs, true()))
    needed = (
        events.c.position > recent,
        events.c.event_id.in_(present),
        events.c.position.in_(select(facts.c.made_at).where(facts.c.ended_at > recent)),
    )
    kept = {frame_id for condition in needed for frame_id in run(cited.where(condition)).scalars()}
    stored = select(frames.c.frame_id, func.length(frames.c.jpeg)).order_by(literal_column("rowid"))
    return ((frame_id, size) for frame_id, size in run(stored).all() if frame_id not in kept)


def drop_event(rollout_id: str, kind: str, names: Collection[str]) -> Event:
    """Return the event that records which `frames` or `videos` were dropped."""
    summary = (
        f"Dropped {len(names)} old {kind if len(names) > 1 else kind[:-1]} to keep within the disk budget"
    )
    metadata = {kind: "\n".join(names)}
    return Event.new(rollout_id, FILES_DROPPED, summary, actor="memory", source="memory", metadata=metadata)
