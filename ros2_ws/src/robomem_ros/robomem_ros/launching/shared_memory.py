"""Inspects and cleans up Fast DDS's shared-memory files in /dev/shm."""

import fcntl
import os
import re
import time
from contextlib import suppress
from pathlib import Path

_SETTLED_S = 2.0  # a process makes its lock file a moment before it locks it
_FIRST_PORT = 7400  # lower ones carry only the names of nodes
_SEGMENT_LOCKS = f"fastrtps_{'[0-9a-f]' * 16}_el"


def free_dead_segments(folder: Path = Path("/dev/shm")) -> None:
    """Delete the segments of processes that were killed, which are 17 MB each.

    A segment's owner holds its lock file for as long as it lives.
    """
    for lock in folder.glob(_SEGMENT_LOCKS):
        with suppress(OSError), lock.open("rb") as handle:  # held, gone, or another user's
            if time.time() - lock.stat().st_mtime > _SETTLED_S:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                lock.with_name(lock.name.removesuffix("_el")).unlink(missing_ok=True)
                lock.unlink()


def segment_of(pid: int) -> os.stat_result | None:
    """Return the largest segment that a process sends through, or None if it has none on this host.

    Only the low 16 bits of the process id count, because that is all that a publisher's GID holds.
    """
    locks = re.findall(r"FLOCK +\w+ +WRITE +(\d+) \w+:\w+:(\d+)", Path("/proc/locks").read_text())
    inodes = {int(inode) for owner, inode in locks if int(owner) & 0xFFFF == pid & 0xFFFF}
    segments = []
    for lock in Path("/dev/shm").glob(_SEGMENT_LOCKS):
        with suppress(OSError):  # gone meanwhile
            if lock.stat().st_ino in inodes:
                segments.append(lock.with_name(lock.name.removesuffix("_el")).stat())
    return max(segments, key=lambda segment: segment.st_size, default=None)


def lost_ports() -> set[int]:
    """Return the shared-memory ports that this process listens on, but whose files have been deleted.

    On a busy host, a process that starts may take a live port for a dead one, and delete it. Its owner is not
    told, and from then on hears only the peers that it had.
    """
    held = set()
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(OSError):  # closed meanwhile
            held.update(re.findall(r"fastrtps_port(\d+)_el", descriptor.readlink().name))
    intact = re.findall(rb"fastrtps_port(\d+)\n", Path("/proc/self/maps").read_bytes())  # not "(deleted)"
    return {port for port in map(int, held) if port >= _FIRST_PORT} - set(map(int, intact))
