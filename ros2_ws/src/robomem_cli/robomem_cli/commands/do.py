"""`robomem do`: gives a running stack a task, and follows it."""

import sys
import threading
from contextlib import suppress
from typing import Annotated

import typer

from robomem.errors import RobomemError
from robomem_cli import options
from robomem_cli.story import Story
from robomem_ros.client import Client
from robomem_ros.graph import NAMESPACE

_HINTS = {
    "task_review": "Answer with: robomem review confirm | deny | retry | skip | abort | state PREDICATE IDS",
    "task_started": "Watching. Press Enter, or run `robomem continue`, when the arm may begin.",
}


def do(
    instruction: Annotated[str, typer.Argument(help='Such as "put the red block in the bowl".')],
    watch_first: Annotated[
        bool, typer.Option("--watch-first", help="Keep still and record until you say go.")
    ] = False,
    fresh: Annotated[bool, typer.Option("--fresh", help="Forget what the task before believed.")] = False,
    namespace: options.Namespace = NAMESPACE,
) -> None:
    """Give a running stack a task, and follow it. Ctrl-C stops the arm. Exit 0 only on success."""
    story, go = Story(), threading.Event()

    def wait_for_enter() -> None:
        if sys.stdin.readline():
            go.set()

    if watch_first:
        threading.Thread(target=wait_for_enter, daemon=True).start()
    with Client(namespace) as client:

        def attend() -> None:
            if go.is_set() and client.task.status == "watching":
                go.clear()
                client.answer("continue")

        try:
            for event in client.follow(
                client.start(instruction, watch_first=watch_first, remember=not fresh), attend
            ):
                story.tell(event, client)
                if event.event_type == "task_review" or (event.event_type == "task_started" and watch_first):
                    story.console.print(_HINTS[event.event_type], style="dim")
        except KeyboardInterrupt:
            with suppress(RobomemError):
                story.console.print(client.answer("abort"))
            raise
        raise typer.Exit(0 if client.task.status == "succeeded" else 1)
