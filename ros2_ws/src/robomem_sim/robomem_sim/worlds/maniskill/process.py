"""Starts the simulator's process, and calls it."""

import os
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import robomem_sim
from robomem.errors import RobomemError
from robomem_sim.worlds.maniskill.messages import RefusalError

HOME = Path(sys.prefix, "worlds", "maniskill")  # where `./run setup maniskill` installs
_CPU_DRIVER = HOME / "mesa/share/vulkan/icd.d/lvp_icd.x86_64.json"  # only on a machine with no GPU
_GRACE_S = 2.0
# The package's folder is on the path only while it is imported, so its neighbours shadow nothing.
_START = """
import sys
sys.path.append(sys.argv[1]); import robomem_sim; sys.path.pop()
from robomem_sim.worlds.maniskill.host.serve import serve
serve(int(sys.argv[2]))
"""


def environment() -> dict[str, str]:
    """Return the environment for the simulator's Python, which must not load the libraries of this one."""
    variables = {"VK_ICD_FILENAMES": str(_CPU_DRIVER)} if _CPU_DRIVER.exists() else {}
    variables |= {name: value for name, value in os.environ.items() if not name.startswith("_ROS_WHEELS")}
    folders = variables.pop("LD_LIBRARY_PATH", "").split(":")
    if kept := [folder for folder in folders if folder and not Path(folder).is_relative_to(sys.prefix)]:
        variables["LD_LIBRARY_PATH"] = ":".join(kept)
    return variables


class SimulatorProcess:
    def __init__(self, python: Path, name: str) -> None:
        self._name = name
        self._turn = threading.Lock()
        ours, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [python, "-I", "-c", _START, Path(robomem_sim.__file__).parents[1], str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                env=environment(),
                stdin=subprocess.DEVNULL,
                stdout=sys.stderr,
            )
        self._connection = Connection(ours.detach())

    def call(self, request: object) -> Any:
        with self._turn:
            try:
                self._connection.send(request)
                answer = self._connection.recv()
            except (EOFError, OSError) as error:
                raise ChildProcessError(f"{self._name} has ended; its last words are above") from error
        if isinstance(answer, RefusalError):
            raise RobomemError(f"{self._name} cannot start: {answer}")
        return answer

    def close(self) -> None:
        """End the process. Any thread may call this; a call under way ends with an error."""
        self._process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_GRACE_S)
        self._process.kill()
        self._process.wait()
