"""`robomem mcp`: an MCP server on standard input and output."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Annotated

import typer

from robomem.background import in_background
from robomem.cli import mcp_tools, sources
from robomem.errors import RobomemError
from robomem.memory import MemoryReader


def mcp(
    context: typer.Context,
    db: sources.Database = None,
    allow_tasks: Annotated[
        bool, typer.Option("--allow-tasks", help="Let the client give the stack tasks, which move the arm.")
    ] = False,
    namespace: sources.Namespace = None,
) -> None:
    """Serve the memory to an MCP client on standard input and output. It only reads, unless --allow-tasks."""
    sources.check_one_source(db, namespace)
    if db and allow_tasks:
        raise RobomemError("--allow-tasks needs a running stack; leave out --db")
    with ExitStack() as opened:
        if db:
            MemoryReader(db).close()  # a wrong path is refused now, and not at the first question
            server = mcp_tools.reading_server(lambda: MemoryReader(db))
        else:
            with _stdout_to_stderr():
                stack = opened.enter_context(sources.open_stack(context, namespace))
            server = mcp_tools.reading_server(lambda: nullcontext(stack))
            if allow_tasks:
                opened.enter_context(mcp_tools.task_tools(server, stack))
        # On this thread, the SDK would hold a signal back until the client sent its next line.
        in_background(lambda: server.run("stdio")).result()


@contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """Send standard output to standard error for the block, as DDS prints its warnings on the former."""
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)
