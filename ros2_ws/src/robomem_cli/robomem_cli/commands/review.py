"""`robomem review`, `pause`, `continue` and `stop`: an operator's commands to a running stack."""

import getpass
from typing import Annotated, Literal

import typer

from robomem.cli.text import printable
from robomem.errors import RobomemError
from robomem.files import validate
from robomem.records import Delta
from robomem_cli import options
from robomem_ros.client import Client
from robomem_ros.launching.graph import NAMESPACE


def review(
    answer: Annotated[
        str | None,
        typer.Argument(help="confirm, deny, retry, skip, abort, state or amend. None shows the task."),
    ] = None,
    words: Annotated[
        list[str] | None, typer.Argument(help="state: a predicate and entity ids. amend: an instruction.")
    ] = None,
    value: Annotated[Literal["true", "false", "unknown"], typer.Option(help="Of the stated fact.")] = "true",
    namespace: options.Namespace = NAMESPACE,
) -> None:
    """Answer a review, state a fact, or amend the task's pending work."""
    answer, words, deltas = answer and answer.lower(), words or [], []
    if answer == "state" and words:
        fact = {"predicate": words[0].lower(), "arguments": words[1:]}
        deltas.append(validate(Delta, {"fact": fact, "after": value}, "state"))
    elif words and answer != "amend":
        raise RobomemError(f"'{answer}' takes nothing after it")
    with Client(namespace) as client:
        if answer:
            instruction = " ".join(words) if answer == "amend" else ""
            lines = [client.answer(answer, *deltas, instruction=instruction, operator_name=getpass.getuser())]
        else:
            task = client.task
            lines = [f"{task.status}: {task.reason or task.instruction or 'no task yet'}"]
            lines += [f"  {subgoal.status:<9}{subgoal.text}" for subgoal in task.subgoals]
    typer.echo("\n".join(map(printable, lines)))


def pause(namespace: options.Namespace = NAMESPACE) -> None:
    """Pause once the current skill is over."""
    review("pause", namespace=namespace)


def go_on(namespace: options.Namespace = NAMESPACE) -> None:
    """Go on after a pause, a stop or --watch-first. The stack looks before it moves."""
    review("continue", namespace=namespace)


def stop(namespace: options.Namespace = NAMESPACE) -> None:
    """Brake the arm at once. This is no substitute for an emergency stop."""
    with Client(namespace) as client:
        typer.echo(client.stop())
