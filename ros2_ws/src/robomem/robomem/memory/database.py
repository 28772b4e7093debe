"""One connection to a memory database: what may be opened, by whom, and in which transactions."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout
from pydantic import ValidationError
from sqlalchemy import Connection, NullPool, create_engine, event
from sqlalchemy.engine import ExceptionContext

from robomem.errors import RobomemError, StorageError
from robomem.files import describe
from robomem.memory import schema
from robomem.records import Record

RecordT = TypeVar("RecordT", bound=Record)

_IDENTITY = "SELECT * FROM pragma_application_id, pragma_user_version, pragma_page_size"


@contextmanager
def writer_lock(path: Path) -> Iterator[None]:
    """Keep other writers from the database, or raise if one has it."""
    lock = FileLock(f"{os.path.realpath(path)}-lock", timeout=0, thread_local=False)
    with ExitStack() as held:
        try:
            held.enter_context(lock)
        except Timeout as error:
            message = f"{path}: another writer has it open; stop that one, or use another database"
            raise RobomemError(message) from error
        except OSError as error:
            raise RobomemError(f"{path}: {error.strerror}") from error
        held.callback(Path(lock.lock_file).unlink, missing_ok=True)
        yield


class Database:
    def __init__(self, path: Path, *, writable: bool, exclusive: bool = False) -> None:
        """Open the file, and create it if it is `writable` and missing.

        An `exclusive` connection shares nothing, so it opens on a disk with no room for a -shm file.
        """
        self.path, self._exclusive = path, exclusive
        self._begin = "BEGIN IMMEDIATE" if writable else "BEGIN"
        self._depth = 0
        with ExitStack() as opened:
            try:
                if path.exists() and not path.is_file():
                    raise RobomemError(f"{path}: not a file; name the database itself, such as memory.db")
                self._file = Path(os.path.realpath(path))
                self.connection = self._open_writer(opened) if writable else self._open_reader(opened)
            except OSError as error:
                raise RobomemError(f"{path}: {error.strerror}") from error
            self._opened = opened.pop_all()

    def close(self) -> None:
        self._opened.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Run a block in a transaction, or in a savepoint if one is open. A reader sees one snapshot."""
        run = self.connection.exec_driver_sql
        nested = self._depth > 0
        if nested and not self._in_transaction():
            raise RobomemError(f"{self.path}: an earlier error undid the enclosing transaction")
        self._depth += 1
        try:
            run("SAVEPOINT nested" if nested else self._begin)
            yield
            run("RELEASE nested" if nested else "COMMIT")
        except BaseException:
            if self._in_transaction():  # on a full disk SQLite may have rolled back already
                for statement in ("ROLLBACK TO nested", "RELEASE nested") if nested else ("ROLLBACK",):
                    run(statement)
            raise
        finally:
            self._depth -= 1

    def pragma(self, name: str) -> int:
        """Return one of SQLite's numbers about the file."""
        return int(self.connection.exec_driver_sql(f"PRAGMA {name}").scalar_one())

    def shrink(self) -> None:
        """Give free pages back to the disk. A file from format 1 only keeps them for reuse."""
        if self.pragma("auto_vacuum") and self.pragma("freelist_count"):
            with self.transaction():
                for _ in range(self.pragma("freelist_count")):  # the driver takes one step, which frees one
                    self.connection.exec_driver_sql("PRAGMA incremental_vacuum(1)").close()

    def decode(self, model: type[RecordT], stored: str) -> RecordT:
        try:
            return model.model_validate_json(stored)
        except ValidationError as error:
            raise self._damaged(f"a stored {model.__name__.lower()}: {describe(model, error)}") from error

    def _in_transaction(self) -> bool:
        driver = self.connection.connection.driver_connection
        return driver is not None and bool(driver.in_transaction)

    def _open_reader(self, opened: ExitStack) -> Connection:
        if not self._file.exists():
            raise RobomemError(f"{self.path}: no such database; check the path")
        if self._is_blank():
            raise RobomemError(f"{self.path}: empty, not a robomem database; check the path")
        # Only a connection that may write can fold the log back into the file when it is the last to close.
        connection = opened.enter_context(
            self._connect("mode=rw" if self._can_write() else self._hands_off())
        )
        connection.exec_driver_sql("PRAGMA query_only = ON")
        return connection

    def _open_writer(self, opened: ExitStack) -> Connection:
        if self._file.exists() and not self._can_write():
            raise RobomemError(f"{self.path}: it or its folder is read-only; copy it elsewhere to write")
        self._file.parent.mkdir(parents=True, exist_ok=True)
        opened.enter_context(writer_lock(self.path))
        is_new = not self._file.exists() or self._is_blank()
        self.connection = connection = opened.enter_context(self._connect("mode=rwc"))
        if is_new:  # so that the file shrinks when frames are dropped
            connection.exec_driver_sql("PRAGMA auto_vacuum = INCREMENTAL")
        connection.exec_driver_sql("PRAGMA journal_mode = WAL").close()
        connection.exec_driver_sql("PRAGMA synchronous = FULL")
        if is_new:
            with self.transaction():
                schema.metadata.create_all(connection, checkfirst=False)
                connection.exec_driver_sql(f"PRAGMA application_id = {schema.APPLICATION_ID}")
                connection.exec_driver_sql(f"PRAGMA user_version = {schema.FORMAT_VERSION}")
        return connection

    def _is_blank(self) -> bool:
        """Whether nothing was ever stored in the file. Any content but ours is refused, unchanged."""
        with self._connect(self._hands_off()) as connection:
            application_id, version, page_bytes = connection.exec_driver_sql(_IDENTITY).one()
            has_tables = connection.exec_driver_sql("SELECT 1 FROM sqlite_master").first() is not None
        if self._file.stat().st_size % page_bytes:  # SQLite notices missing pages, but not a partial one
            raise self._damaged("it ends in the middle of a page")
        if not (application_id or version or has_tables):
            return True
        if application_id != schema.APPLICATION_ID:
            raise RobomemError(f"{self.path}: another program's database, not robomem's; check the path")
        if version > schema.FORMAT_VERSION:
            known = schema.FORMAT_VERSION
            raise RobomemError(f"{self.path}: format {version} is newer than {known}; upgrade robomem")
        return False

    def _hands_off(self) -> str:
        """Return the SQLite mode that neither merges a write-ahead log nor leaves a new one behind."""
        if Path(f"{self._file}-wal").exists() or Path(f"{self._file}-journal").exists():
            return "mode=rw" if self._exclusive else "mode=ro"  # an exclusive lock needs the right to write
        return "mode=rw" if self._can_write() else "immutable=1"

    def _can_write(self) -> bool:
        return os.access(self._file, os.W_OK) and os.access(self._file.parent, os.W_OK)

    def _connect(self, mode: str) -> Connection:
        uri = f"{self._file.as_uri()}?{mode}"
        engine = create_engine(
            "sqlite://",
            creator=lambda: sqlite3.connect(uri, uri=True, check_same_thread=False),
            poolclass=NullPool,
            isolation_level="AUTOCOMMIT",  # the driver's own transactions are neither immediate nor nestable
        )
        event.listen(engine, "handle_error", self._explain)
        connection = engine.connect()
        if self._exclusive:
            connection.exec_driver_sql("PRAGMA locking_mode = EXCLUSIVE").close()
        return connection

    def _explain(self, context: ExceptionContext) -> None:
        context.is_disconnect = False  # or Ctrl-C would drop the connection before the rollback
        error = context.original_exception
        if not isinstance(error, sqlite3.Error):
            return
        name = getattr(error, "sqlite_errorname", "")
        if name == "SQLITE_NOTADB":
            raise RobomemError(f"{self.path}: not a robomem database; check the path")
        if name.startswith("SQLITE_CORRUPT"):
            raise self._damaged(str(error))
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            raise StorageError(f"{self.path}: {error}; check that the disk has room")
        if name == "SQLITE_BUSY":
            raise RobomemError(f"{self.path}: {error}; close the other program that has it open")
        raise RobomemError(f"{self.path}: {error}")

    def _damaged(self, detail: str) -> RobomemError:
        return RobomemError(f"{self.path}: truncated or damaged ({detail}); restore it from a copy")
