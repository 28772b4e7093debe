"""Locks a run's folder for one stack, and keeps what an earlier run left there."""

import fcntl
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp

from robomem.errors import RobomemError
from robomem_ros.launching.graph import CONFIG, DATABASE, VERSION, writing_to

_LEAST_FREE_BYTES = 100_000  # about one commit with its frames


@contextmanager
def locked_folder(folder: Path) -> Iterator[None]:
    """Create the folder if need be, and lock it for the block. Raise if another stack is using it."""
    with ExitStack() as claim:
        with writing_to(folder):
            handle = os.open(folder, os.O_RDONLY)
        claim.callback(os.close, handle)
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise RobomemError(f"a stack is running in {folder}; end it, or choose another folder") from error
        claim.callback(fcntl.flock, handle, fcntl.LOCK_UN)  # a child that is being forked shares the handle
        if (folder / f"{DATABASE}-lock").exists():  # a node that was started by hand claims no folder
            from robomem.memory.database import writer_lock  # SQLAlchemy is slow to load

            with writer_lock(folder / DATABASE):
                pass
        yield


@contextmanager
def setting_aside(folder: Path, others: Iterable[Path] = ()) -> Iterator[None]:
    """Move an earlier run's settings and `others` into a subfolder; and back on a `RobomemError`."""
    earlier = [path for path in (folder / CONFIG, folder / VERSION, *others) if path.exists()]
    if not earlier:
        yield
        return
    with writing_to(folder):
        aside = Path(mkdtemp(prefix="earlier-", dir=folder))
        for path in earlier:
            path.rename(aside / path.name)
    try:
        yield
    except RobomemError:
        with suppress(OSError):  # they are safe where they are
            for path in earlier:
                (aside / path.name).replace(path)
            aside.rmdir()
        raise


def disk_full_message(folder: Path) -> str:
    """Return a message for the user if the folder's disk is full, or else ""."""
    with suppress(OSError):
        if shutil.disk_usage(folder).free < _LEAST_FREE_BYTES:
            return f"the disk that holds {folder} is full; make room"
    return ""
