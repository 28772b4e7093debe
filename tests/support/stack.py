"""Real graphs for tests, each in a ROS domain of its own."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import rclpy
from rclpy.executors import SingleThreadedExecutor

from robomem_ros.client import Client
from robomem_ros.launching import graph
from robomem_ros.launching.network import private_domain
from robomem_ros.launching.processes import Processes

PATIENCE_S = 120


def until(condition, what, each=lambda: time.sleep(0.05)):
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        each()
    return value


@contextmanager
def running(config, folder, *, composed=True):
    """The stack, and its world if it has one. Yields a client, the processes and the domain."""
    with (
        private_domain() as domain,
        Processes(graph.describe(config, folder, composed=composed), folder, domain=domain) as processes,
        Client(domain=domain, timeout_s=30) as client,
    ):
        until(lambda: processes.restart_dead() is not None and client.ready, "the stack")
        yield client, processes, domain


@contextmanager
def bystander(domain):
    """A node that is no part of the stack, and a function that spins it once."""
    context = rclpy.Context()
    rclpy.init(args=["--ros-args", "--disable-external-lib-logs"], context=context, domain_id=domain)
    node, executor = rclpy.create_node("bystander", context=context), SingleThreadedExecutor(context=context)
    executor.add_node(node)
    try:
        yield node, lambda: executor.spin_once(timeout_sec=0.05)
    finally:
        executor.shutdown()
        node.destroy_node()
        context.try_shutdown()


class Command:
    """A program in the background, as from a terminal of its own."""

    def __init__(self, folder, domain, *words, environment=None):
        self._log = Path(folder, f"output-{time.monotonic_ns()}.txt")
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                list(map(str, words)),
                cwd=folder,
                env={**(environment or os.environ), "ROS_DOMAIN_ID": str(domain), "PYTHONUNBUFFERED": "1"},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            if self.process.poll() is None:
                self.interrupt()
        finally:
            self.process.kill()

    @property
    def output(self):
        return self._log.read_text(encoding="utf-8")

    def wait_for(self, text):
        until(lambda: self.process.poll() is not None or text in self.output, repr(text))
        assert text in self.output, self.output

    def wait(self):
        return self.process.wait(2 * PATIENCE_S)

    def interrupt(self):
        """Ctrl-C. Returns the exit status."""
        os.killpg(self.process.pid, signal.SIGINT)
        return self.wait()


def processes_in(folder):
    """The ids of all that have it, or a folder in it, as their working directory."""
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        try:
            if link.readlink().is_relative_to(folder):
                found.append(int(link.parent.name))
        except OSError:
            continue
    return found
