"""Prunes a database file, even on a disk that has no room for SQLite's log."""

import os
import shutil
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from tempfile import mkdtemp

from robomem.errors import StorageError
from robomem.memory.database import Database, writer_lock
from robomem.memory.reader import MemoryReader
from robomem.memory.writer import Memory

_SPARE_BYTES = 1_000_000


def prune_file(path: Path, on_copy: Callable[[Path], object] = lambda _: None) -> int:
    """Delete the frames that no event cites, and return how many.

    Without room beside the file, a copy is pruned in the temporary folder and then written over it.
    `on_copy` is told of that copy first, as it is the only whole one until the writing ends.
    """
    MemoryReader(path).close()  # a writer would make a database that is not there
    file = path.resolve()
    if shutil.disk_usage(file).free >= 2 * sum(part.stat().st_size for part in _parts(file)) + _SPARE_BYTES:
        with Memory(path) as memory:
            return memory.prune()
    with writer_lock(path):
        _require_no_reader(path)
        copy, deleted = _pruned_copy(file)
        try:
            _require_no_reader(path)
        except BaseException:
            shutil.rmtree(copy.parent)
            raise
        on_copy(copy)
        _write_back(copy, file)
    shutil.rmtree(copy.parent)
    return deleted


def _parts(file: Path) -> list[Path]:
    """List the database and, after a crash or on a full disk, the log with its latest commits."""
    return [part for part in (file, Path(f"{file}-wal")) if part.exists()]


def _require_no_reader(path: Path) -> None:
    with closing(Database(path, writable=False, exclusive=True)):
        pass


def _pruned_copy(file: Path) -> tuple[Path, int]:
    folder = None
    try:
        folder = Path(mkdtemp(prefix="robomem-prune-"))
        for part in _parts(file):
            shutil.copyfile(part, folder / part.name)
        with Memory(folder / file.name) as memory:
            deleted = memory.prune()
        if len(_parts(folder / file.name)) == 1:  # else there was no room to fold its log in
            return folder / file.name, deleted
    except (OSError, StorageError):
        pass
    if folder:
        shutil.rmtree(folder)
    raise StorageError(f"{file}: no room to prune it; make room, or set TMPDIR to a folder on another disk")


def _write_back(copy: Path, file: Path) -> None:
    """Write the copy into the room that the file and its log have."""
    try:
        for suffix in ("-wal", "-shm"):
            Path(f"{file}{suffix}").unlink(missing_ok=True)
        with copy.open("rb") as source, file.open("r+b") as target:
            shutil.copyfileobj(source, target)
            target.truncate()
            os.fsync(target.fileno())
    except OSError as error:
        raise StorageError(
            f"{file}: {error.strerror}; the memory is whole in {copy}, so copy that back"
        ) from error
