"""`robomem mcp` on a database, questioned by the SDK's own client."""

import asyncio
import json
import os
import subprocess
import sys
from base64 import b64decode
from contextlib import contextmanager
from subprocess import PIPE
from types import SimpleNamespace

from mcp import Client, StdioServerParameters
from mcp.server.mcpserver import MCPServer

import kitchen
from robomem.cli.mcp_tools import task_tools
from robomem.memory import Memory
from robomem.records import Delta, Event, Proposition, Task

LIBRARY_COMMAND = ["-c", "from robomem.cli.main import main; main()"]


def test_a_client_questions_a_database_that_is_being_written(tmp_path):
    db, garbled = kitchen.fill(tmp_path / "kitchen.db"), []
    words = [*LIBRARY_COMMAND, "mcp", "--db", str(db)]
    server = StdioServerParameters(command=sys.executable, args=words, env=dict(os.environ))

    async def note(message):
        garbled.extend([message] if isinstance(message, Exception) else [])

    async def talk():
        async with Client(server, message_handler=note) as client:

            async def call(tool, **arguments):
                return (await client.call_tool(tool, arguments)).structured_content

            tools = {tool.name: tool.annotations.read_only_hint for tool in (await client.list_tools()).tools}
            assert tools == dict.fromkeys(("ask", "where", "why", "query", "frame"), True)

            for result in await asyncio.gather(
                call("ask", question="Where is the mug?"),
                call("where", thing="mug"),
                call("why", thing="mug"),
                call("query", query={"kind": "where", "thing": "object_1"}),
            ):
                assert "in the blue bowl" in result["answer"]
                assert "mug_moved" in result["event_ids"]
            assert (await call("why", thing="f1"))["frame_ids"] == ["front/1", "front/2"]
            assert not (await call("where", thing="teapot"))["known"]
            (picture,) = (await client.call_tool("frame", {"frame_id": "front/3"})).content
            assert (picture.mime_type, b64decode(picture.data)) == ("image/jpeg", kitchen.jpeg_of("front/3"))

            for tool, arguments, cause in (
                ("ask", {"question": ""}, "empty"),
                ("where", {"thing": "m" * 501}, "500"),
                ("frame", {"frame_id": "side/1"}, "no frame 'side/1'"),
                ("do", {"instruction": "Pick up the mug."}, "Unknown tool"),
            ):
                refusal = await client.call_tool(tool, arguments)
                assert refusal.is_error
                assert cause in refusal.content[0].text

            with Memory(db) as memory:
                out = [Delta(fact=Proposition.of("on", "object_1", "table"), after="true")]
                event = Event.new(memory.state().task.rollout_id, "seen", "Taken out", predicate_deltas=out)
                memory.append(event.but(timestamp_ns=9 * 10**9))
                assert "on the table" in (await call("where", thing="mug"))["answer"]

    asyncio.run(talk())
    assert garbled == []


def test_a_signal_ends_the_server_while_its_client_stays(tmp_path):
    words = [sys.executable, *LIBRARY_COMMAND, "mcp", "--db", kitchen.fill(tmp_path / "kitchen.db")]
    with subprocess.Popen(words, stdin=PIPE, stdout=PIPE, stderr=PIPE, text=True) as server:
        print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping"}), file=server.stdin, flush=True)
        assert json.loads(server.stdout.readline())["id"] == 1
        server.terminate()
        assert (server.wait(60), server.stdout.read(), server.stderr.read()) == (130, "", "")


def test_no_task_starts_once_the_server_is_ending():
    calls, server = [], MCPServer("test")

    @contextmanager
    def attended():
        yield
        calls.append("withdraw")

    async def do():
        async with Client(server) as client:
            return await client.call_tool("do", {"instruction": "wave"})

    stack = SimpleNamespace(start=calls.append, attended=attended, task=Task(rollout_id="r"))
    with task_tools(server, stack):
        assert not asyncio.run(do()).is_error
    assert "ending" in asyncio.run(do()).content[0].text
    assert calls == ["wave", "withdraw"]
