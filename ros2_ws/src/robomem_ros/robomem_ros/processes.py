"""Starts the graph's processes, restarts those that die, and leaves none behind."""

import ctypes
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from robomem.errors import RobomemError
from robomem_ros.graph import LOGS, NAMESPACE, Process
from robomem_ros.shared_memory import free_dead_segments

_MAX_RESTARTS = 10
_GRACE_S = 8.0
_PR_SET_PDEATHSIG = 1
_PRCTL = ctypes.CDLL(None).prctl
# The arrays here are small, and a maths library's threads would only take cores from other nodes.
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}


class Processes:
    """Use it on one thread that outlives it: the children end when that thread does."""

    def __init__(
        self,
        processes: Sequence[Process],
        folder: Path,
        *,
        namespace: str = NAMESPACE,
        domain: int | None = None,
    ) -> None:
        self._processes = processes
        self._folder, self._namespace = folder, namespace
        self._environment = {
            **_ONE_THREAD,
            **os.environ,
            **({} if domain is None else {"ROS_DOMAIN_ID": str(domain)}),
        }
        self._children: dict[Process, subprocess.Popen[bytes]] = {}
        self._restarts = 0

    def __enter__(self) -> Self:
        (self._folder / LOGS).mkdir(exist_ok=True)
        try:
            for process in self._processes:
                self._start(process)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        """The stack goes first, so that the driver is still there to hear the executor brake."""
        for is_stack in (True, False):
            children = [child for process, child in self._children.items() if process.respawn == is_stack]
            for child in children:
                child.terminate()
            for child in children:
                try:
                    child.wait(_GRACE_S)
                except (subprocess.TimeoutExpired, KeyboardInterrupt):
                    child.kill()
                    child.wait()
        free_dead_segments()

    @property
    def pids(self) -> dict[str, int]:
        return {process.name: child.pid for process, child in self._children.items()}

    def tend(self) -> list[str]:
        """Restarts what has died and names it. Raises where a restart cannot help."""
        dead = [process for process, child in self._children.items() if child.poll() is not None]
        for process in dead:
            code, log = self._children[process].returncode, self._log(process)
            if code == 2:
                errors = [
                    line
                    for line in log.read_text(errors="replace").splitlines()
                    if line.startswith("error: ")
                ]
                raise RobomemError(errors[-1].removeprefix("error: ") if errors else f"see {log}")
            self._restarts += 1
            if not process.respawn or self._restarts > _MAX_RESTARTS:
                raise ChildProcessError(f"the {process.name} process ended with code {code}; see {log}")
            self._start(process)
        return [process.name for process in dead]

    def _log(self, process: Process) -> Path:
        return self._folder / LOGS / f"{process.name}.log"

    def _start(self, process: Process) -> None:
        ros = ["--ros-args", "-r", f"__ns:={self._namespace}", "--disable-external-lib-logs"]
        with self._log(process).open("ab") as log:
            self._children[process] = subprocess.Popen(
                [sys.executable, "-P", "-m", process.package, *process.arguments, *ros],
                cwd=self._folder,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # Ctrl-C reaches this process alone, which ends the others in order
                preexec_fn=lambda: _PRCTL(_PR_SET_PDEATHSIG, signal.SIGTERM),
            )
