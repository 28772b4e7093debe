"""Prints a sweep's results as tables, and writes them as CSV."""

import csv
import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.table import Table

from robomem.cli.text import printable
from robomem.errors import RobomemError
from robomem.files import replace_file
from robomem_eval.outcome import EpisodeResult

CsvFile = Annotated[Path | None, typer.Option("--csv", help="Write one row an episode to this file.")]


def report(
    summary: dict[str, Any], results: Sequence[EpisodeResult], csv_file: Path | None, *, as_json: bool
) -> None:
    if as_json:
        typer.echo(json.dumps(summary, indent=2))
    else:
        _show(summary)
        if summary.get("comparison", {}).get("pairs"):
            _show_comparison(summary["comparison"])
    if csv_file:
        write_csv(csv_file, results)


def _show(summary: dict[str, Any]) -> None:
    table = Table("task", "success", "95% interval", "false", "failures", box=None)
    for name, totals in _rows(summary):
        low, high = totals["success_interval"]
        table.add_row(
            name,
            "{successes} of {episodes}".format(**totals),
            f"{low:.0%} to {high:.0%}",
            str(totals["false_successes"]),
            ", ".join(f"{count} {kind}" for kind, count in totals["failure_causes"].items()),
        )
    Console(markup=False).print(table)
    line = (
        "{successes} of {episodes} succeeded; {false_successes} false successes, {disturbances_fired} "
        "disturbances, {repairs} repairs"
    )
    line += "; {real_time_factor} times real time" if summary["real_time_factor"] else ""
    line += "; the stack adds {stack_ms_a_step} ms a step" if summary["stack_ms_a_step"] else ""
    if summary["model_calls"]:
        line += "; {model_calls} model calls, {images} images, {tokens} tokens"
        line += " (estimated)" if summary["tokens_estimated"] else ""
    typer.echo(line.format(**summary))


def _show_comparison(comparison: dict[str, Any]) -> None:
    table = Table("task", "pairs", "success", "only here", "only there", "p", "images", "tokens", box=None)
    for name, paired in _rows(comparison):
        success, images, tokens = (
            "{:,} : {:,}".format(*paired[key]) for key in ("successes", "images", "tokens")
        )
        counts = (str(paired[key]) for key in ("wins", "losses"))
        table.add_row(
            name, str(paired["pairs"]), success, *counts, f"{paired['p_value']:.2g}", images, tokens
        )
    Console(markup=False).print("\nHere : there, on the same episodes", table)


def write_csv(path: Path, results: Sequence[EpisodeResult]) -> None:
    rows = csv.writer(table := io.StringIO())
    rows.writerow(EpisodeResult.model_fields)
    rows.writerows([_cell(value) for _, value in result] for result in results)
    try:
        replace_file(path, table.getvalue().encode())
    except OSError as error:
        raise RobomemError(f"cannot write {path}: {error.strerror}") from error


def _cell(value: object) -> object:
    """Format a value for CSV. Text may be a model's, so it is kept from reading as a formula."""
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
    return " ".join(map(str, value)) if isinstance(value, tuple) else value


def _rows(totals: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    rows = [(printable(name), each) for name, each in totals["tasks"].items()]
    return rows + [("all", totals)] * (len(rows) > 1)
