"""Starts the graph's processes, restarts those that die, and leaves none behind."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from robomem.errors import RobomemError
from robomem_ros.launching.folders import disk_full_message
from robomem_ros.launching.graph import LOGS, NAMESPACE, Process, writing_to
from robomem_ros.launching.shared_memory import free_dead_segments

_SHORT_RUN_S = 20.0
_CRASH_LOOP = 10  # short runs of one process in a row
_GRACE_S = 8.0
_PR_SET_PDEATHSIG = 1
_PRCTL = ctypes.CDLL(None).prctl
# The arrays here are small, and a maths library's threads would only take cores from other nodes.
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}


@dataclass(frozen=True)
class _ProcessRun:
    """One run of a process, from its start to its end."""

    started_s: float
    log_offset: int  # the log goes on from earlier runs
    short_runs: int  # in a row, just before this one


class Processes:
    """Runs the processes for the length of a `with` block.

    Use it on one thread that outlives it: the children end when that thread does.
    """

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
        self._runs: dict[Process, _ProcessRun] = {}

    def __enter__(self) -> Self:
        try:
            for process in self._processes:
                self._start(process)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        """End the nodes and then the world, which must still be there when the executor brakes."""
        for is_stack in (True, False):
            _end([child for process, child in self._children.items() if process.respawn == is_stack])
        free_dead_segments()

    @contextmanager
    def stack_ended(self) -> Iterator[None]:
        """End every node, and start them all again after the block. A world goes on meanwhile."""
        stack = [process for process in self._processes if process.respawn]
        _end([self._children[process] for process in stack])
        for process in stack:
            del self._children[process]
        yield
        for process in stack:
            self._start(process)

    @property
    def pids(self) -> dict[str, int]:
        return {process.name: child.pid for process, child in self._children.items()}

    def restart_dead(self) -> list[str]:
        """Restart the processes that have died, and return their names. Raise if that cannot help."""
        dead = [process for process, child in self._children.items() if child.poll() is not None]
        for process in dead:
            code, run = self._children[process].returncode, self._runs[process]
            if code == 2:
                raise RobomemError(self._refusal(process))
            if not process.respawn:
                raise ChildProcessError(
                    f"the {process.name} process ended with code {code}; {self._advice(process)}"
                )
            short_runs = run.short_runs + 1 if time.monotonic() - run.started_s < _SHORT_RUN_S else 0
            if short_runs >= _CRASH_LOOP:
                raise ChildProcessError(
                    f"the {process.name} process is in a crash loop: {short_runs} times in a row it ended "
                    f"within {_SHORT_RUN_S:.0f} s of its start, last with code {code}; "
                    f"{self._advice(process)}"
                )
            self._start(process, short_runs)
        return [process.name for process in dead]

    def require_disk_space(self) -> None:
        """Raise if the disk is full, for a run that nobody attends and that would otherwise wait."""
        if lack := disk_full_message(self._folder):
            raise RobomemError(lack)

    def _refusal(self, process: Process) -> str:
        """Return the last error that the process logged since it was started."""
        with self._log(process).open("rb") as log:
            log.seek(self._runs[process].log_offset)
            lines = log.read().decode(errors="replace").splitlines()
        errors = [line.removeprefix("error: ") for line in lines if line.startswith("error: ")]
        return errors[-1] if errors else self._advice(process)

    def _advice(self, process: Process) -> str:
        return disk_full_message(self._folder) or f"see {self._log(process)}"

    def _log(self, process: Process) -> Path:
        return self._folder / LOGS / f"{process.name}.log"

    def _start(self, process: Process, short_runs: int = 0) -> None:
        ros = ["--ros-args", "-r", f"__ns:={self._namespace}", "--disable-external-lib-logs"]
        with writing_to(self._folder / LOGS), self._log(process).open("ab") as log:
            self._runs[process] = _ProcessRun(time.monotonic(), log.tell(), short_runs)
            self._children[process] = subprocess.Popen(
                [sys.executable, "-P", "-m", process.package, *process.arguments, *ros],
                cwd=self._folder,
                env={**self._environment, **process.environment},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # Ctrl-C reaches this process alone, which ends the others in order
                preexec_fn=lambda: _PRCTL(_PR_SET_PDEATHSIG, signal.SIGTERM),
            )


def _end(children: Sequence[subprocess.Popen[bytes]]) -> None:
    for child in children:
        child.terminate()
    for child in children:
        try:
            child.wait(_GRACE_S)
        except (subprocess.TimeoutExpired, KeyboardInterrupt):
            child.kill()
            child.wait()
