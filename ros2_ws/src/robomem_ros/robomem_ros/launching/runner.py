"""Runs nodes in this process until a signal, or until one of their threads fails."""

import argparse
import gc
import json
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NoReturn

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from rclpy.utilities import remove_ros_args

from robomem.config import Config, load_config
from robomem.errors import RobomemError
from robomem.files import validate
from robomem_ros.launching.graph import NAMESPACE, STARTED_CONFIG
from robomem_ros.launching.network import restrict_discovery
from robomem_ros.launching.shared_memory import lost_ports
from robomem_ros.nodes.base import StackNode

_JOIN_S = 3.0
_TEARDOWN_S = 5
_LOST_PORT_S = 3  # Fast DDS replaces a port sooner, where it notices the loss


def run(
    parser: argparse.ArgumentParser, build: Callable[[argparse.Namespace, Config], Sequence[StackNode]]
) -> NoReturn:
    """Parse the command line, build the nodes, spin them, and exit.

    The exit code is 2 for bad input or set-up, which a restart would not mend, and 1 for a crash.
    """
    parser.add_argument("--config", type=Path, required=True, help="the robot's YAML file")
    arguments = parser.parse_args(remove_ros_args(sys.argv)[1:])
    await_signal = _catch_signals()
    try:
        config = _config(arguments.config)
        restrict_discovery(config.network)
        # The first remapping wins, so a namespace on the command line does. Our own signal handlers
        # keep ROS up until the arm has been told to stop.
        rclpy.init(
            args=[*sys.argv, "--ros-args", "-r", f"__ns:={NAMESPACE}"],
            signal_handler_options=SignalHandlerOptions.NO,
        )
        nodes = build(arguments, config)
        gc.freeze()  # all that is loaded by now stays, and need not be searched for cycles again and again
        code = _spin(nodes, await_signal)
    except RobomemError as error:
        _log(f"error: {error}")
        code = 2
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(code)  # a thread that still waits on a lost peer must not hold the process up


def _config(file: Path) -> Config:
    """Return the config that the stack started with; for a node that was started by hand, the file's."""
    started = os.environ.get(STARTED_CONFIG)
    return validate(Config, json.loads(started), str(file)) if started else load_config(file)


def _log(text: str) -> None:
    """Write to the log if it has room. A process must end, with the right code, even if it has none."""
    with suppress(OSError):
        print(text, file=sys.stderr, flush=True)


def _catch_signals() -> Callable[[], object]:
    """Catch SIGINT and SIGTERM, and return a function that waits for one.

    The handlers do nothing: one that took a lock, as `Event.set` does, could interrupt its holder.
    """
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    return partial(os.read, reader, 1)


def _spin(nodes: Sequence[StackNode], await_signal: Callable[[], object]) -> int:
    """Run the nodes until a signal or a failure, shut them down in order, and return the exit code."""
    ending, codes = threading.Event(), [0]

    def start(work: Callable[[], object]) -> threading.Thread:
        def guarded() -> None:
            try:
                work()
            except RobomemError as error:
                _log(f"error: {error}")
                codes.append(2)
            except Exception:
                if not ending.is_set():
                    _log(traceback.format_exc().rstrip())
                    codes.append(1)
            ending.set()

        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        return thread

    # One executor each: composed nodes then wait on one another exactly as separate ones do.
    executors = [SingleThreadedExecutor() for _ in nodes]
    for node, executor in zip(nodes, executors, strict=True):
        executor.add_node(node)
    spinners = [start(executor.spin) for executor in executors]
    loops = [start(loop) for node in nodes for loop in node.loops]
    start(partial(_watch_ports, ending))
    start(await_signal)
    ending.wait()
    for node in nodes:
        node.prepare_shutdown()
    for node in nodes:
        node.closing.set()
    deadline = time.monotonic() + _JOIN_S
    _join(loops, deadline)
    for executor in executors:
        executor.shutdown(timeout_sec=0)
    _join(spinners, deadline + 1)
    for node in nodes:
        node.close()
    # All is saved by now. Fast DDS can spin for ever on a peer that ends with it; SIGALRM ends the process.
    signal.alarm(_TEARDOWN_S)
    for node in nodes:
        node.destroy_node()
    rclpy.shutdown(uninstall_handlers=False)  # or for a moment, one more signal would kill the process
    return max(codes)


def _watch_ports(ending: threading.Event) -> None:
    """Raise once this process has lost a shared-memory port, since only a restart mends that."""
    lost_s = 0
    while not ending.wait(1):
        lost_s = lost_s + 1 if (ports := lost_ports()) else 0
        if lost_s >= _LOST_PORT_S:
            raise ConnectionError(f"Fast DDS has lost this process's shared-memory port {min(ports)}")


def _join(threads: Sequence[threading.Thread], deadline: float) -> None:
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0.0))
