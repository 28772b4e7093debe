"""A parent that dies sends one signal for each of its threads, and an impatient operator sends more."""

import signal
import sys

import pytest

from rig import panda
from robomem_ros.client import Client
from robomem_ros.launching.graph import describe
from stack import Command, until

pytestmark = pytest.mark.graph


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_nodes_end_cleanly_however_many_signals_come(tmp_path, domain, ending):
    stack = describe(panda(), tmp_path, nodes=("memory", "supervisor"), composed=True)[0]
    with (
        Command(tmp_path, domain, sys.executable, "-m", stack.package, *stack.arguments) as nodes,
        Client(domain=domain) as client,
    ):
        # An earlier test's nodes may still seem ready. The database is made once signals are caught.
        until(lambda: client.ready and (tmp_path / "memory.db").exists(), "the nodes")
        process = nodes.process
        until(lambda: process.poll() is not None, "their end", lambda: process.send_signal(ending))
    assert nodes.wait() == 0, nodes.output
