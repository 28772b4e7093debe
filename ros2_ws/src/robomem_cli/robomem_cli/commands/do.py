"""`robomem do`: gives a running stack a task, and follows it."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated

import typer

from robomem.cli.ask import ask
from robomem.cli.text import printable
from robomem.errors import RobomemError
from robomem.memory.questions import is_question
from robomem_cli import options
from robomem_cli.story import Story
from robomem_ros.client import Client
from robomem_ros.clients.demonstrator import Demonstrator, read_source
from robomem_ros.launching.graph import NAMESPACE
from robomem_ros.names import UNWRITABLE

_HINTS = {
    "task_review": "Answer with: robomem review confirm | deny | retry | skip | abort | state PREDICATE IDS",
    "task_started": "Watching. Press Enter, or run `robomem continue`, when the arm may begin.",
}
_ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


def do(
    context: typer.Context,
    instruction: Annotated[str, typer.Argument(help='Such as "put the red block in the bowl".')],
    watch_first: Annotated[
        bool, typer.Option("--watch-first", help="Keep still and record until you say go.")
    ] = False,
    fresh: Annotated[bool, typer.Option("--fresh", help="Forget what the task before believed.")] = False,
    demonstration: Annotated[
        str | None,
        typer.Option(
            metavar="FILE|BAG|TOPIC",
            help="Show the planner a video file or a rosbag2; or an image topic, until you say go.",
        ),
    ] = None,
    bag_topic: Annotated[str | None, typer.Option(help="The bag's colour topic, if it has several.")] = None,
    namespace: options.Namespace = NAMESPACE,
) -> None:
    """Give a running stack a task, and follow it. Ctrl-C stops the arm. Exit 0 only on success.

    A question is answered as by `ask`, and moves nothing.
    """
    if is_question(instruction):
        if watch_first or fresh or demonstration is not None or bag_topic:
            raise RobomemError("that is a question, and the options are for a task; leave them out")
        return ask(context, instruction, namespace=namespace)
    story, go, told = Story(), threading.Event(), threading.Event()
    if bag_topic and demonstration is None:
        raise RobomemError("--bag-topic needs a bag, given with --demonstration")
    source = None if demonstration is None else read_source(demonstration, bag_topic)
    watch_first |= bool(source and source.topic)

    def wait_for_enter() -> None:
        if sys.stdin.readline():
            go.set()

    if watch_first:
        threading.Thread(target=wait_for_enter, daemon=True).start()
    with Demonstrator(namespace) as client, _withdrawn_if_left(client):

        def attend() -> None:
            if go.is_set() and client.task.status == "watching":
                go.clear()
                client.answer("continue")
            if not client.task.reason.startswith(UNWRITABLE):
                told.clear()
            elif not told.is_set():  # no event can say this, as none can be stored
                told.set()
                story.console.print(printable(client.task.reason), markup=False)

        if source:
            rollout_id = client.start_with(source, instruction, remember=not fresh)
            if not watch_first:
                client.answer("continue")
        else:
            rollout_id = client.start(instruction, watch_first=watch_first, remember=not fresh)
        for event in client.follow(rollout_id, attend):
            story.tell(event, client)
            if event.event_type == "task_review" or (event.event_type == "task_started" and watch_first):
                story.console.print(_HINTS[event.event_type], style="dim")
    raise typer.Exit(0 if client.task.status == "succeeded" else 1)


@contextmanager
def _withdrawn_if_left(client: Client) -> Iterator[None]:
    """Cancel the task if anything ends this command before it: a signal, a closed terminal or an error."""
    # What is ignored already stays so, as SIGHUP is under nohup.
    before = {number: h for number in _ENDINGS if (h := signal.getsignal(number)) != signal.SIG_IGN}

    def ignore_signals() -> None:
        """Ignore further signals, such as a second Ctrl-C, so that none cuts the cancel short."""
        for number in before:
            signal.signal(number, lambda *_: None)

    def interrupt(*_: object) -> None:
        ignore_signals()
        raise KeyboardInterrupt

    try:
        for number in before:
            signal.signal(number, interrupt)
        yield
    except BaseException:
        ignore_signals()
        if outcome := client.withdraw():
            with suppress(OSError):
                print(outcome, file=sys.stderr)
        raise
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
