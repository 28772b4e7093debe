"""`robomem do`: gives a running stack a task, and follows it."""

import sys
import threading
from typing import Annotated

import typer

from robomem.cli.ask import ask
from robomem.cli.text import printable
from robomem.errors import RobomemError
from robomem.memory.questions import is_question
from robomem_cli import options
from robomem_cli.narrator import Narrator
from robomem_cli.stack import withdrawn_if_left
from robomem_ros.clients.demonstration import DemonstrationClient, read_source
from robomem_ros.launching.graph import NAMESPACE
from robomem_ros.names import UNWRITABLE

_HINTS = {
    "task_review": "Answer with: robomem review confirm | deny | retry | skip | abort | state PREDICATE IDS",
    "task_started": "Watching. Press Enter, or run `robomem continue`, when the arm may begin.",
}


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
    narrator, go, told = Narrator(), threading.Event(), threading.Event()
    if bag_topic and demonstration is None:
        raise RobomemError("--bag-topic needs a bag, given with --demonstration")
    source = None if demonstration is None else read_source(demonstration, bag_topic)
    watch_first |= bool(source and source.topic)

    def wait_for_enter() -> None:
        if sys.stdin.readline():
            go.set()

    if watch_first:
        threading.Thread(target=wait_for_enter, daemon=True).start()
    with DemonstrationClient(namespace) as client, withdrawn_if_left(client):

        def attend() -> None:
            if go.is_set() and client.task.status == "watching":
                go.clear()
                client.answer("continue")
            if not client.task.reason.startswith(UNWRITABLE):
                told.clear()
            elif not told.is_set():  # no event can say this, as none can be stored
                told.set()
                narrator.console.print(printable(client.task.reason), markup=False)

        if source:
            rollout_id = client.start_with(source, instruction, remember=not fresh)
            if not watch_first:
                client.answer("continue")
        else:
            rollout_id = client.start(instruction, watch_first=watch_first, remember=not fresh)
        for event in client.follow(rollout_id, attend):
            narrator.tell(event, client)
            if event.event_type == "task_review" or (event.event_type == "task_started" and watch_first):
                narrator.console.print(_HINTS[event.event_type], style="dim")
    raise typer.Exit(0 if client.task.status == "succeeded" else 1)
