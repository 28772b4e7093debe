"""`robomem ask`, `rules` and `mcp` on a running stack."""

import asyncio
import json
import os
import signal
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters

from rig import panda
from stack import PATIENCE_S, running, until

pytestmark = [pytest.mark.graph, pytest.mark.heavy]

ROBOMEM = [sys.executable, "-c", "from robomem_cli.main import main; main()"]
TASK = "put the block on the tray 5 times"


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    config = panda()
    config = config.but(simulation=config.simulation.but(scenario="count", clock="paced"))
    with running(config, tmp_path_factory.mktemp("run")) as (client, _, domain):
        until(lambda: client.ask("Where is the block?").known, "the first look")
        yield client, {**os.environ, "ROS_DOMAIN_ID": str(domain), "LOGNAME": "operator_a"}


def test_the_commands_reach_the_stack_and_move_nothing(stack, tmp_path):
    client, environment = stack

    def robomem(*words):
        return json.loads(subprocess.check_output([*ROBOMEM, *words, "--json"], env=environment, timeout=120))

    result = robomem("ask", "Where is the block?", "--frames", tmp_path)
    assert "block_1" in result["entity_ids"]
    assert len(result["frame_files"]) == len(list(tmp_path.iterdir())) > 0
    (rule,) = robomem("rules", "--add", "red things go in the bowl")
    assert (rule["text"], rule["author"]) == ("red things go in the bowl", "operator_a")
    assert robomem("rules", "--withdraw", rule["rule_id"]) == []
    assert client.task.status == "idle"


def test_mcp_gives_tasks_only_if_allowed_and_takes_its_task_along(stack):
    client, environment = stack

    def server(*flags):
        return Client(StdioServerParameters(command=ROBOMEM[0], args=[*ROBOMEM[1:], *flags], env=environment))

    async def talk():
        async with server("mcp") as reader:
            where = await reader.call_tool("where", {"thing": "block"})
            assert "block_1" in where.structured_content["entity_ids"]
            assert (await reader.call_tool("do", {"instruction": TASK})).is_error
        assert client.task.status == "idle"
        async with server("mcp", "--allow-tasks") as operator:
            started = await operator.call_tool("do", {"instruction": TASK})
            assert started.structured_content["instruction"] == TASK
            until(lambda: client.task.status == "running", "the task")
            assert (await operator.call_tool("task")).structured_content["steps"]

    asyncio.run(talk())
    until(lambda: client.task.status != "running", "the task's end")
    assert client.task.status == "cancelled"


def test_a_signal_to_mcp_cancels_its_task_while_the_client_stays(stack):
    client, environment = stack
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    messages = (
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "do", "arguments": {"instruction": TASK}}},
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*ROBOMEM, "mcp", "--allow-tasks"], env=environment, text=True, **pipes) as server:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            if "id" in message:
                assert json.loads(server.stdout.readline())["id"] == message["id"]
        until(lambda: client.task.status == "running", "the task")
        server.send_signal(signal.SIGTERM)
        assert server.wait(PATIENCE_S) == 130
        assert server.stdout.read() == ""
    until(lambda: client.task.status != "running", "the task's end")
    assert client.task.status == "cancelled"
