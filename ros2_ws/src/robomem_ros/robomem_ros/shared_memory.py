"""What goes wrong with Fast DDS's files in /dev/shm: some outlive their process, and some go too soon."""

import fcntl
import re
import time
from contextlib import suppress
from pathlib import Path

_SETTLED_S = 2.0  # a process makes its lock file a moment before it locks it
_FIRST_PORT = 7400  # lower ones carry only the names of nodes


def free_dead_segments(folder: Path = Path("/dev/shm")) -> None:
    """A killed process leaves 17 MB. A segment's owner holds its lock file for as long as it lives."""
    for lock in folder.glob(f"fastrtps_{'[0-9a-f]' * 16}_el"):
        with suppress(OSError), lock.open("rb") as handle:  # held, gone, or another user's
            if time.time() - lock.stat().st_mtime > _SETTLED_S:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                lock.with_name(lock.name.removesuffix("_el")).unlink(missing_ok=True)
                lock.unlink()


def lost_ports() -> set[int]:
    """Those that this process listens on, and that no newcomer can send to.

    On a busy host, a process that starts may take a live port for a dead one, and delete it. Its owner is
    not told, and from then on hears only the peers that it had.
    """
    held = set()
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(OSError):  # closed meanwhile
            held.update(re.findall(r"fastrtps_port(\d+)_el", descriptor.readlink().name))
    intact = re.findall(rb"fastrtps_port(\d+)\n", Path("/proc/self/maps").read_bytes())  # not "(deleted)"
    return {port for port in map(int, held) if port >= _FIRST_PORT} - set(map(int, intact))
