"""`robomem report`: one page for a run."""

from pathlib import Path
from typing import Annotated

import typer

from robomem.cli.text import printable
from robomem.report import write_report


def report(
    database: Annotated[Path, typer.Option("--db", help="The run's memory.db.")],
    out: Annotated[Path | None, typer.Option(help="[default: report.html beside the database]")] = None,
) -> None:
    """Write one self-contained HTML page that shows why each task went as it did."""
    out = out or database.parent / "report.html"
    write_report(database, out)
    typer.echo(printable(f"Wrote {out}."))
