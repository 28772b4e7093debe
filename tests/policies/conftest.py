from contextlib import ExitStack

import pytest

from policy_bench import Bench, still
from policy_rig import PROTOCOLS
from policy_server import PolicyServer


@pytest.fixture
def bench(tmp_path):
    """Makes a bench, with a `server` that runs the model. Keywords are the `policy` section's."""
    with ExitStack() as stack:

        def make(preset="droid", model=still, *, change=None, **policy):
            server = stack.enter_context(PolicyServer(PROTOCOLS[preset], model))
            policy = {"check_every_chunks": 1, "mapping": {"preset": preset, **(change or {})}} | policy
            made = Bench(tmp_path, server.url, preset, **policy)
            made.server = server
            return made

        yield make
