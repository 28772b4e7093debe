"""`robomem label` and `robomem summary`: record and count an operator's verdicts on real trials."""

import json
from pathlib import Path
from typing import Annotated

import typer

from robomem.cli.text import printable
from robomem.errors import RobomemError
from robomem.files import validate
from robomem.memory import MemoryReader
from robomem.records import Task
from robomem.report.labels import Label, add_label, read_labels, summarise


def label(
    database: Annotated[Path, typer.Option("--db", help="The run's memory.db.")],
    verdict: Annotated[str | None, typer.Argument(help="success, partial, failure or unscorable.")] = None,
    assisted: Annotated[
        bool | None, typer.Option("--assisted/--unassisted", help="Whether a person helped. [default: blank]")
    ] = None,
    note: Annotated[str, typer.Option(help="Anything else.")] = "",
    rollout: Annotated[str | None, typer.Option(help="[default: the last task]")] = None,
) -> None:
    """Record your verdict on a trial. It works while the stack is up, and changes no fact."""
    if verdict is None and assisted is None and not note:
        raise RobomemError("give a verdict: success, partial, failure or unscorable")
    with MemoryReader(database) as memory:
        tasks = [memory.task(rollout)] if rollout else _trials(memory)
    if not tasks:
        raise RobomemError(f"{database} holds no task to label")
    task = tasks[-1]
    fields = {"verdict": verdict and verdict.lower(), "assisted": assisted, "note": note}
    add_label(database.parent, validate(Label, {"rollout_id": task.rollout_id, **fields}, "label"))
    typer.echo(
        printable(f"{task.rollout_id} ({task.instruction}): {read_labels(database.parent)[task.rollout_id]}")
    )


def summary(
    databases: Annotated[list[Path], typer.Argument(metavar="DB...", help="Such as runs/*/memory.db.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """Count the operators' verdicts beside the stack's claims. A blank label is left out of each rate."""
    trials: dict[str, tuple[Task, Label | None]] = {}
    for database in databases:
        labels = read_labels(database.parent)
        with MemoryReader(database) as memory:
            for task in _trials(memory):  # a copy of a run is the same trials
                if task.rollout_id in labels or task.rollout_id not in trials:
                    trials[task.rollout_id] = (task, labels.get(task.rollout_id))
    totals = summarise(trials.values())
    if as_json:
        typer.echo(json.dumps(totals, indent=2))
        return
    typer.echo(f"{'trials':<20}{totals['trials']}")
    for title, key in (("the stack claims", "claims"), ("operators say", "verdicts")):
        typer.echo(f"{title:<20}{', '.join(f'{count} {name}' for name, count in totals[key].items())}")
    for name, rate in totals["rates"].items():
        share = (
            f"{rate['count']} of {rate['of']} ({rate['count'] / rate['of']:.0%})"
            if rate["of"]
            else "no labels"
        )
        typer.echo(f"{name.replace('_', ' '):<20}{share}")


def _trials(memory: MemoryReader) -> list[Task]:
    return [task for task in map(memory.task, memory.rollouts()) if task.status != "idle"]
