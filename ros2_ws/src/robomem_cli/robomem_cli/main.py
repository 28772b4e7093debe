"""Finds the command, and turns errors into one line and an exit status."""

import errno
import os
import signal
import sys
from importlib import import_module

import typer

from robomem.errors import RobomemError
from robomem.files import checked_text
from robomem_cli.text import printable

# The module and attribute of each command, and its line in the help.
_COMMANDS = {
    "demo": ("demo.demo", "Play one narrated episode in simulation."),
    "eval": ("evaluate.evaluate", "Run many episodes and score them."),
    "results": ("results.results", "Merge a sweep's shards, and compare two sweeps."),
    "up": ("up.up", "Start the stack."),
    "do": ("do.do", "Give a running stack a task, and follow it."),
    "name": ("name.name", "Tell a running stack what a thing is called."),
    "review": ("review.review", "Answer a review, state a fact, or amend the task."),
    "pause": ("review.pause", "Pause after the current skill."),
    "continue": ("review.go_on", "Go on after a pause, a stop or --watch-first."),
    "stop": ("review.stop", "Brake the arm at once."),
    "doctor": ("doctor.doctor", "Check cameras, calibration, arm and servers without moving anything."),
    "policy": ("policy.app", "Try a policy server."),
    "replay": ("replay.replay", "Fill a memory from a rosbag2, or answer a question about a video."),
    "perceive": ("perceive.perceive", "Find the things in saved RGB-D frames."),
    "watch": ("watch.watch", "List the frames of a video that change near some points."),
    "memory": ("memory.app", "Fill, question and check a memory database."),
    "view": ("view.view", "Open the memory's window, on a running stack or a database."),
    "report": ("report.report", "Write one HTML page that shows why a run went as it did."),
    "label": ("label.label", "Record your verdict on a trial."),
    "summary": ("label.summary", "Count verdicts on trials beside the stack's claims."),
    "stress": ("stress.stress", "Play episodes with injected faults."),
    "bench": ("bench.bench", "Run the micro-benchmarks, each beside its baseline."),
}


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # ends the children just as Ctrl-C does
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's `&` would have it ignored
    try:
        for word in sys.argv[1:]:
            if not os.path.lexists(word):  # a file's name may be any bytes
                checked_text(word, f"the argument {word[:60]!r}")
        sys.exit(_app(sys.argv[1:2])(prog_name="robomem", standalone_mode=False) or 0)
    except RobomemError as error:
        _refuse(str(error))
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        sys.stdout = None  # or Python would try to write the rest again as it exits
        _refuse(f"cannot write {error.filename or 'the output'}: {error.strerror}; make room")
    except typer.TyperException as error:
        _refuse(f"{error.format_message().removesuffix('.')}. See --help.")
    except (typer.Abort, KeyboardInterrupt):
        sys.exit(130)


def _app(wanted: list[str]) -> typer.Typer:
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback(help="A memory for a robot arm.")(lambda: None)
    for name, (location, summary) in _COMMANDS.items():
        if name not in wanted:
            app.command(name, help=summary)(lambda: None)
            continue
        module, attribute = location.split(".")
        command = getattr(import_module(f"robomem_cli.commands.{module}"), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def _refuse(message: str) -> None:
    print(f"robomem: {printable(message)}", file=sys.stderr)
    sys.exit(2)
