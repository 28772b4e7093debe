"""Two stacks in one ROS domain, each in a namespace of its own."""

from contextlib import ExitStack

import pytest

from rig import panda
from robomem_ros.client import Client
from robomem_ros.launching import graph
from robomem_ros.launching.processes import Processes
from stack import until

pytestmark = [pytest.mark.graph, pytest.mark.heavy]


def test_they_do_not_mix(tmp_path, domain):
    with ExitStack() as stack:
        clients = {}
        for color in ("red", "blue"):
            (scenario := tmp_path / f"{color}.yaml").write_text(
                f"instruction: Lift it.\nobjects: [{{id: a, shape: block, color: {color}}}]\n"
                "goal: [[held_by, a, arm]]"
            )
            config = panda().but(simulation=panda().simulation.but(scenario=str(scenario)))
            described = graph.describe(config, tmp_path / color, composed=True)
            stack.enter_context(Processes(described, tmp_path / color, namespace=f"/{color}", domain=domain))
            clients[color] = stack.enter_context(Client(color, domain=domain, timeout_s=60))
        for color, client in clients.items():
            client.start(f"Pick up the {color} block.")
        for (color, client), other in zip(clients.items(), reversed(clients), strict=True):
            until(lambda client=client: client.task.status in ("succeeded", "failed", "review"), color)
            assert client.task.status == "succeeded", client.task.reason
            assert not [event for event in client.events() if other in event.summary]
