"""`robomem stress`: episodes with injected faults."""

import json
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from robomem.cli.text import printable
from robomem.errors import RobomemError
from robomem.files import suggest
from robomem_cli import options
from robomem_eval.stress import campaign
from robomem_eval.stress.faults import FAULTS
from robomem_eval.stress.trial import Plant
from robomem_eval.stress.verdict import TrialResult

_SUMMARY = (
    "{trials} trials, {struck} struck; {recovered} of {recoverable} recoverable faults ended in success. "
    "{lost_events} lost events, {false_events} false events, {failed_checks} failed checks, "
    "{false_successes} false successes, {stale_motions} motions on stale data, {unnoticed} unnoticed, "
    "{unrecovered} not recovered, {unfinished} unfinished."
)


def stress(
    seed: options.Seed = None,
    trials: Annotated[int, typer.Option(min=1, max=10_000, help="Episodes, one fault each.")] = len(FAULTS),
    faults: Annotated[
        list[str] | None, typer.Option("--fault", help=f"Only this one of {', '.join(FAULTS)}. Repeatable.")
    ] = None,
    plant: Annotated[Plant | None, typer.Option(help="Plant a violation, to see that it is found.")] = None,
    jobs: Annotated[int, typer.Option(min=1, max=64, help="Trials at once.")] = 1,
    out: Annotated[Path | None, typer.Option(help="Keep each trial's database and logs here.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """Play episodes with injected faults. Exit 1 if the stack broke a guarantee, or did not recover."""
    for name in faults or ():
        if name not in FAULTS:
            raise RobomemError(f"there is no fault '{name}'; {suggest(name, FAULTS)}")
    planned = campaign.plan(seed or 0, trials, faults or list(FAULTS), plant)
    with nullcontext(out) if out else TemporaryDirectory(prefix="robomem-stress-") as folder:
        results = campaign.run(options.config_from(None), planned, Path(folder), jobs, _progress)
    summary = campaign.summarise(results)
    typer.echo(json.dumps(summary, indent=2) if as_json else _SUMMARY.format(**summary))
    raise typer.Exit(0 if campaign.has_passed(summary) else 1)


def _progress(result: TrialResult) -> None:
    episode = result.episode
    notes = [
        "FALSE SUCCESS" if episode.false_success else episode.status,
        episode.cause,
        "the fault came too late" * (not result.struck),
        f"{result.lost_events} EVENTS LOST" * bool(result.lost_events),
        "MOVED ON STALE DATA" * result.moved_on_stale_data,
        "NOT NOTICED" * result.unnoticed,
        "NOT RECOVERED" * result.unrecovered,
        f"{result.false_events} FALSE EVENTS" * bool(result.false_events),
        *result.check[:1],
    ]
    typer.echo(printable(f"{result.fault}-{episode.seed}: {'; '.join(filter(None, notes))}"), err=True)
