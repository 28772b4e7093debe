"""`robomem report`: one page for a run."""

from pathlib import Path
from typing import Annotated

import typer

from robomem.cli.text import printable
from robomem.report import write_report
from robomem.report.rollouts import MAX_EVENTS, MAX_ROLLOUTS

RunDatabase = Annotated[Path, typer.Option("--db", help="The run's memory.db.")]
RolloutIds = Annotated[
    list[str] | None,
    typer.Option(
        "--rollout",
        help=f"Only this task. Repeatable. [default: {MAX_ROLLOUTS}, the disputed and the latest]",
    ),
]
MaxEvents = Annotated[int, typer.Option("--events", min=1, help="The most events; the latest are kept.")]


def report(
    database: RunDatabase,
    out: Annotated[Path | None, typer.Option(help="[default: report.html beside the database]")] = None,
    rollout_ids: RolloutIds = None,
    max_events: MaxEvents = MAX_EVENTS,
) -> None:
    """Write one HTML page that shows why each task went as it did."""
    out = out or database.parent / "report.html"
    write_report(database, out, rollout_ids=rollout_ids or (), max_events=max_events)
    typer.echo(printable(f"Wrote {out}."))
