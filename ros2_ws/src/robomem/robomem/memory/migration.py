"""Brings a database of an older format up to date: in its file for a writer, in memory for a reader."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from sqlalchemy import MetaData, Table

from robomem.memory import schema
from robomem.memory.database import Database
from robomem.memory.replay import replay
from robomem.memory.timeline import TimelineWriter

EARLIEST_DATE_NS = 1_420_070_400 * 10**9  # 2015; a clock that is behind this counts from some start

_FORMAT_2_TABLES = (schema.places, schema.event_index, schema.sightings, schema.blind_spells)


def _if_date(stamp: str) -> str:
    """Return SQL for a stamp if it reads as a date, and else NULL. Format 1 has no other wall times."""
    return f"CASE WHEN {stamp} >= {EARLIEST_DATE_NS} THEN {stamp} END"


_EVENT_WALL = _if_date("json_extract(record, '$.timestamp_ns')")
_SEEN = "json_extract(record, '$.seen_ns')"


def is_outdated(database: Database) -> bool:
    return database.pragma("user_version") < schema.FORMAT_VERSION


def is_format_1(database: Database) -> bool:
    return database.pragma("user_version") == 1


def migrate(database: Database) -> None:
    """Upgrade the file to the present format, in one transaction. No event, fact or frame changes."""
    run = database.connection.exec_driver_sql
    with database.transaction():
        if is_format_1(database):
            run("ALTER TABLE events ADD COLUMN wall_ns INTEGER")
            run(f"UPDATE events SET wall_ns = {_EVENT_WALL}")
            schema.metadata.create_all(database.connection, _FORMAT_2_TABLES, checkfirst=False)
            _fill(database)
        schema.tracks.create(database.connection)
        run(f"PRAGMA user_version = {schema.FORMAT_VERSION}")


def overlay(database: Database) -> None:
    """Let a reader see the events and the tracks as they would be after the migration."""
    with _temporary_writes(database):
        _create_temporary(database, [schema.tracks])
        if is_format_1(database):
            view = f"CREATE TEMP VIEW events AS SELECT *, {_EVENT_WALL} AS wall_ns FROM main.events"
            database.connection.exec_driver_sql(view)


def overlay_tables(database: Database) -> None:
    """Give a reader of format 1 the tables of format 2, which takes a replay of the ledger."""
    with _temporary_writes(database), database.transaction():
        _create_temporary(database, _FORMAT_2_TABLES)
        _fill(database)


def _create_temporary(database: Database, tables: Iterable[Table]) -> None:
    temporary = MetaData()
    for table in tables:
        table.to_metadata(temporary, schema="temp")
    temporary.create_all(database.connection, checkfirst=False)


@contextmanager
def _temporary_writes(database: Database) -> Iterator[None]:
    run = database.connection.exec_driver_sql
    run("PRAGMA temp_store = MEMORY")
    run("PRAGMA query_only = OFF")
    try:
        yield
    finally:
        run("PRAGMA query_only = ON")


def _fill(database: Database) -> None:
    timeline = TimelineWriter(database)
    for _, applied in replay(database):
        timeline.store(applied)
    database.connection.exec_driver_sql(
        f"INSERT INTO sightings SELECT entity_id, {_SEEN} FROM entities WHERE {_if_date(_SEEN)}"
    )
