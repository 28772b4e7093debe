"""The faults, and how each is brought about in a running episode."""

import os
import resource
import signal
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from robomem_eval.stress import servers
from robomem_ros.launching import graph
from robomem_ros.launching.processes import Processes
from robomem_sim.glitches import STOP_WITHIN_S

_FULL_S = 4.0
_COMMIT_WAIT_S = 5.0
_SENSOR_FAULT_S = 2 * STOP_WITHIN_S


@dataclass(frozen=True)
class RunningEpisode:
    """The running episode that a fault strikes."""

    folder: Path
    processes: Processes
    glitch: Callable[[str, float], None]  # the world's


@dataclass(frozen=True)
class Fault:
    strike: Callable[[RunningEpisode], None] = lambda _: None
    paced: bool = False  # a stepped world would wait for the frames that go missing
    in_hand: bool = False  # it strikes while something is being carried
    lasting: Literal["", "model", "policy", "disturbances"] = ""  # it never ends, so an operator is needed
    server: Callable[[], AbstractContextManager[int]] = servers.silent  # of a lasting model or policy
    in_motion: bool = False  # it strikes as a pick or a place begins, on a table that nobody disturbs
    reason: str = ""  # the arm must be held, for a reason that has these words
    latches: bool = False  # the arm then stays stopped until an operator releases it

    @property
    def is_recoverable(self) -> bool:
        return not (self.lasting or self.latches)


def _kill(node: str, target: RunningEpisode) -> None:
    os.kill(target.processes.pids[node], signal.SIGKILL)


def _kill_in_mid_commit(target: RunningEpisode) -> None:
    """Kill the memory node as soon as its write-ahead log changes, before the commit is synced."""
    log, deadline = target.folder / f"{graph.DATABASE}-wal", time.monotonic() + _COMMIT_WAIT_S
    before_ns = log.stat().st_mtime_ns
    while log.stat().st_mtime_ns == before_ns and time.monotonic() < deadline:
        time.sleep(0)
    _kill("memory", target)


def _fill_disk(target: RunningEpisode) -> None:
    """Make every node's file writes fail for a while, as on a full disk, without filling one."""
    pids = [pid for name, pid in target.processes.pids.items() if name in graph.NODES]
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    for pid in pids:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, limits[1]))
    time.sleep(_FULL_S)
    for pid in pids:
        with suppress(ProcessLookupError):
            resource.prlimit(pid, resource.RLIMIT_FSIZE, limits)


def _glitch(kind: str, duration_s: float, target: RunningEpisode) -> None:
    target.glitch(kind, duration_s)


def _sensor_fault(kind: str, reason: str = "", *, paced: bool = False, latches: bool = False) -> Fault:
    strike = partial(_glitch, kind, _SENSOR_FAULT_S)
    return Fault(strike, paced=paced, in_motion=True, reason=reason, latches=latches)


FAULTS = {
    **{f"kill-{node}": Fault(partial(_kill, node)) for node in graph.NODES},
    "kill-memory-in-commit": Fault(_kill_in_mid_commit),
    "full-disk": Fault(_fill_disk),
    "frozen-camera": _sensor_fault("frozen-camera", "no new images", paced=True),
    "frozen-picture": _sensor_fault("frozen-picture", "camera 'front' is frozen"),
    "bumped-camera": _sensor_fault("bumped-camera", "camera 'front' has moved"),
    "tinted-camera": _sensor_fault("tinted-camera"),
    "second-publisher": _sensor_fault("second-publisher", "publish", paced=True, latches=True),
    **{
        kind: Fault(partial(_glitch, kind, 10.0), paced=True)
        for kind in ("dropped-frames", "doubled-frames", "reordered-frames", "clock-jump")
    },
    "dropped-block": Fault(partial(_glitch, "loose-grip", 0.4), in_hand=True),
    "slipping-block": Fault(partial(_glitch, "loose-grip", 0.05), in_hand=True),
    "silent-model": Fault(lasting="model"),
    "late-model": Fault(lasting="model", server=servers.late_model),
    "silent-policy": Fault(lasting="policy"),
    "late-policy": Fault(lasting="policy", server=servers.late_policy),
    "endless-disturbances": Fault(lasting="disturbances"),
}
