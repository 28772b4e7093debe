"""`robomem bench`: the micro-benchmarks, each beside its baseline."""

import json
import sqlite3
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
from rich.console import Console
from rich.table import Table

from robomem.errors import RobomemError
from robomem_eval.benchmarks import memory
from robomem_eval.benchmarks.result import Result


def bench(
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
    events: Annotated[
        int, typer.Option(min=memory.SHORT_LEDGER, help="Length of the long ledger; 1.3 kB an event.")
    ] = memory.LONG_LEDGER,
    folder: Annotated[
        Path | None,
        typer.Option("--dir", help="A folder on the disk to measure, instead of the temporary one."),
    ] = None,
) -> None:
    """Run the micro-benchmarks, each beside its baseline."""
    try:
        with TemporaryDirectory(prefix="robomem-bench-", dir=folder) as scratch:
            typer.echo(f"Building and measuring a ledger of {events:,} events in {scratch}", err=True)
            results = memory.run(Path(scratch), long_events=events)
    except (OSError, sqlite3.OperationalError) as error:
        raise RobomemError(f"cannot write the benchmark's files ({error}); choose another --dir") from error
    if as_json:
        typer.echo(json.dumps({"benchmarks": [result.model_dump() for result in results]}, indent=2))
    else:
        Console().print(_table(results))


def _table(results: list[Result]) -> Table:
    table = Table("benchmark", "measured", "baseline", "ratio", "target", box=None)
    for result in results:
        table.add_row(
            result.name,
            f"{result.value:.2f} {result.unit}",
            f"{result.baseline:.2f} {result.unit} ({result.baseline_name})",
            f"{result.ratio:.2f}",
            f"at most {result.max_ratio:g}: {'met' if result.meets_target else 'missed'}",
        )
    return table
