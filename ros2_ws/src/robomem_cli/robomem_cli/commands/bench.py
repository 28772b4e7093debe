"""`robomem bench`: the micro-benchmarks, each beside its baseline."""

import json
import sqlite3
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.table import Table

from robomem.errors import RobomemError
from robomem.files import suggest
from robomem_eval.benchmarks import memory
from robomem_eval.benchmarks.result import BenchmarkResult

# A module of robomem_eval.benchmarks with `run() -> list[BenchmarkResult]`, and what it measures.
_BENCHMARKS = {
    "memory": "the memory, on a short ledger and a long one",
    "watch": "watch points",
    "observer": "perception in a still scene",
    "segmenter": "the segmenter, from a raw frame to instances",
    "video": "a replay of a colour video",
    "cameras": "the camera node under load",
    "stop": "the time from a stop to the arm's braking",
    "endurance": "memory and disk over a long run",
}
_BY_NAME_ONLY = {"endurance"}


def bench(
    only: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME]...", help=f"Run only these: {', '.join(_BENCHMARKS)}."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
    events: Annotated[
        int, typer.Option(min=memory.SHORT_LEDGER, help="Length of the long ledger; 1.3 kB an event.")
    ] = memory.LONG_LEDGER,
    minutes: Annotated[int, typer.Option(min=10, max=1440, help="Robot time of `endurance`.")] = 60,
    folder: Annotated[
        Path | None,
        typer.Option("--dir", help="A folder on the disk to measure, instead of the temporary one."),
    ] = None,
    frames: Annotated[
        list[Path] | None,
        typer.Option("--frame", help="A saved frame's folder for `segmenter`. Give one or more."),
    ] = None,
) -> None:
    """Run the micro-benchmarks, each beside its baseline."""
    for name in only or ():
        if name not in _BENCHMARKS:
            raise RobomemError(f"there is no benchmark '{name}'; {suggest(name, _BENCHMARKS)}")
    results: list[BenchmarkResult] = []
    for name in dict.fromkeys(only or (name for name in _BENCHMARKS if name not in _BY_NAME_ONLY)):
        typer.echo(f"Measuring {_BENCHMARKS[name]}", err=True)
        if name == "memory":
            results += _memory(folder, events)
        else:
            options: dict[str, list[Any]] = {"endurance": [minutes], "segmenter": [frames or []]}
            results += import_module(f"robomem_eval.benchmarks.{name}").run(*options.get(name, []))
    if as_json:
        typer.echo(json.dumps({"benchmarks": [result.model_dump() for result in results]}, indent=2))
    elif results:
        Console().print(_table(results))


def _memory(folder: Path | None, events: int) -> list[BenchmarkResult]:
    try:
        with TemporaryDirectory(prefix="robomem-bench-", dir=folder) as scratch:
            return memory.run(Path(scratch), long_events=events)
    except (OSError, sqlite3.OperationalError) as error:
        raise RobomemError(f"cannot write the benchmark's files ({error}); choose another --dir") from error


def _table(results: list[BenchmarkResult]) -> Table:
    table = Table("benchmark", "measured", "baseline", "ratio", "target", box=None)
    for result in results:
        table.add_row(
            result.name,
            f"{result.value:.2f} {result.unit}",
            f"{result.baseline:.2f} {result.unit} ({result.baseline_name})",
            f"{result.ratio:.3g}",
            f"at most {result.max_ratio:g}: {'met' if result.meets_target else 'missed'}",
        )
    return table
