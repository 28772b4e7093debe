"""`robomem results`: merges a sweep's shards, and compares two sweeps."""

from pathlib import Path
from typing import Annotated

import typer

from robomem.errors import RobomemError
from robomem_cli import scores
from robomem_eval.statistics import compare, summarise
from robomem_eval.sweep import merged


def results(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="The --out of each shard.")],
    against: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="Another sweep to compare with. Repeatable.")
    ] = None,
    csv_file: scores.CsvFile = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """Show the results of a sweep, ended or not, from one folder or from those of its shards."""
    ours = merged(folders)
    summary = summarise(ours)
    if against:
        summary["comparison"] = compare(ours, merged(against))
        if not summary["comparison"]["pairs"]:
            raise RobomemError("the two sweeps share no episode; run both on the same scenarios and seeds")
    scores.report(summary, ours, csv_file, as_json=as_json)
