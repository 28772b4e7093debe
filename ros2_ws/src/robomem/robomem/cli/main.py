"""Finds the command, and turns errors into one line and an exit status."""

import errno
import os
import signal
import sys
from collections.abc import Mapping
from pkgutil import resolve_name
from typing import TYPE_CHECKING

import typer

from robomem.cli.text import printable
from robomem.errors import RobomemError
from robomem.files import checked_text

if TYPE_CHECKING:  # SQLAlchemy is slow to load, and `stop` must be quick
    from robomem.cli.sources import Connect

# Each command's module:attribute, and its line in the help. Only the one that runs is imported.
Commands = Mapping[str, tuple[str, str]]

COMMANDS: Commands = {
    "ask": ("robomem.cli.ask:ask", "Answer a question about the table or the past."),
    "rules": ("robomem.cli.rules:rules", "List, state and withdraw standing rules."),
    "mcp": ("robomem.cli.mcp:mcp", "Serve the memory to an MCP client."),
    "memory": ("robomem.cli.memory:app", "Fill, question and check a memory database."),
    "perceive": ("robomem.cli.perceive:perceive", "Find the things in saved RGB-D frames."),
    "report": ("robomem.cli.report:report", "Write one HTML page that shows why a run went as it did."),
    "rerun": ("robomem.cli.rerun:rerun", "Export a run for the Rerun viewer."),
}


def main(commands: Commands = COMMANDS, connect: "Connect | None" = None) -> None:
    """Run the command line. The full install gives more commands, and a way to reach the running stack."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # ends the children just as Ctrl-C does
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's `&` would have it ignored
    try:
        for word in sys.argv[1:]:
            if not os.path.lexists(word):  # a file's name may be any bytes
                checked_text(word, f"the argument {word[:60]!r}")
        sys.exit(_app(commands, sys.argv[1:2])(prog_name="robomem", standalone_mode=False, obj=connect) or 0)
    except RobomemError as error:
        _refuse(str(error))
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            sys.stdout = None  # or Python would try to write the rest again as it exits
            _refuse(f"cannot write {error.filename or 'the output'}: {error.strerror}; make room")
        if error.filename is None:
            raise
        _refuse(f"{error.filename}: {error.strerror}; check the path")
    except typer.TyperException as error:
        message = error.format_message()
        _refuse(f"{message}{'' if message.endswith(('.', '?')) else '.'} See --help.")
    except (typer.Abort, KeyboardInterrupt):
        sys.exit(130)


def _app(commands: Commands, wanted: list[str]) -> typer.Typer:
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback(help="A memory for a robot arm.")(lambda: None)
    for name, (location, summary) in commands.items():
        if name not in wanted:
            app.command(name, help=summary)(lambda: None)
            continue
        command = resolve_name(location)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def _refuse(message: str) -> None:
    print(f"robomem: {printable(message)}", file=sys.stderr)
    sys.exit(2)
