"""Frees the shared memory of Fast DDS processes that have ended. A killed one leaves 17 MB in /dev/shm."""

import fcntl
import time
from contextlib import suppress
from pathlib import Path

_SETTLED_S = 2.0  # a process makes its lock file a moment before it locks it


def free_dead_segments(folder: Path = Path("/dev/shm")) -> None:
    """A segment's owner holds its lock file for as long as it lives."""
    for lock in folder.glob(f"fastrtps_{'[0-9a-f]' * 16}_el"):
        with suppress(OSError), lock.open("rb") as handle:  # held, gone, or another user's
            if time.time() - lock.stat().st_mtime > _SETTLED_S:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                lock.with_name(lock.name.removesuffix("_el")).unlink(missing_ok=True)
                lock.unlink()
