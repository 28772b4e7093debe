"""`robomem eval`: many episodes, scored."""

import json
import re
from contextlib import nullcontext
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

import typer

from robomem.errors import RobomemError
from robomem_cli import options, scores
from robomem_cli.text import printable
from robomem_eval.batch import Batch, Limits
from robomem_eval.outcome import EpisodeResult
from robomem_eval.statistics import summarise
from robomem_eval.sweep import Sweep

_MAX_EPISODES = 10_000


def evaluate(
    scenario: Annotated[
        list[str] | None, typer.Option(help="A built-in name or a YAML file. Repeatable. [default: revise]")
    ] = None,
    seeds: Annotated[str, typer.Option(metavar="A-B", help="From A to B, inclusive; or one seed.")] = "0-9",
    world: options.World = None,
    split: options.Split = None,
    task_notes: options.TaskNotes = None,
    planner: options.Planner = None,
    executor: options.Executor = None,
    memory: Annotated[
        str | None, typer.Option(metavar="full|loglook|note-only|none", help="What the planner is shown.")
    ] = None,
    without: Annotated[
        list[str] | None,
        typer.Option(metavar="log|notes|watches|skim", help="Leave a part of the memory out. Repeatable."),
    ] = None,
    replay: options.Replay = None,
    dependencies: Annotated[
        Literal["explicit", "recompute", "direct-only"] | None,
        typer.Option(help="How broken goals are found."),
    ] = None,
    config_file: options.ConfigFile = None,
    jobs: Annotated[int, typer.Option(min=1, max=64, help="Episodes at once.")] = 1,
    out: Annotated[
        Path | None, typer.Option(help="Keep the episodes here, and go on from those that are.")
    ] = None,
    shard: Annotated[str, typer.Option(metavar="I/N", help="Run every Nth episode, from the Ith.")] = "1/1",
    max_total_tokens: Annotated[
        int | None, typer.Option(min=1, help="Start no episode once the sweep has spent this many.")
    ] = None,
    patience: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="How long to wait out a model server's outage.")
    ] = 25,
    csv_file: scores.CsvFile = None,
    paced: options.Paced = False,
    vary_scene: options.VaryScene = False,
    separate: options.Separate = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """Run many episodes and score them. Exit 0 when they ran, whatever their outcome."""
    clock = "paced" if paced else "stepped"
    config = options.configured(
        config_file,
        world=world,
        split=split,
        task_notes=options.task_notes(task_notes),
        scenario=scenario[0] if scenario else None,
        clock=clock,
        vary_scene=vary_scene,
    )
    config = options.overridden(
        config,
        planner={
            "kind": planner,
            "memory": memory,
            "without": without or None,
            "replay": replay and str(replay),
        },
        executor={"kind": executor},
        supervisor={"dependencies": dependencies},
    )
    assert config.simulation is not None
    scenarios = scenario or [config.simulation.scenario]
    trials = list(product(scenarios, _seeds(seeds)))[_shard(shard)]
    measured, limits = Sweep.of(config, scenarios), Limits(max_total_tokens, patience)
    with nullcontext(out) if out else TemporaryDirectory(prefix="robomem-eval-") as folder:
        batch = Batch(config, trials, measured, Path(folder), composed=not separate, limits=limits)
        if batch.results:
            _say(f"{len(batch.results)} of {len(trials)} episodes are in {folder} already")
        results = batch.run(
            jobs, lambda result: _say(f"[{len(batch.results)}/{len(trials)}] {_told(result)}"), _say
        )
    summary = {"stopped": batch.stopped or None, **summarise(results)}
    if as_json:
        typer.echo(json.dumps(summary, indent=2))
    else:
        scores.show(summary)
    if csv_file:
        scores.write_csv(csv_file, results)
    if len(results) < len(trials):
        mend = "the same command goes on from here" if out else "with --out, a sweep can go on later"
        _say(f"Stopped with {len(trials) - len(results)} episodes left: {batch.stopped}; {mend}")
        raise typer.Exit(1)


def _seeds(text: str) -> range:
    match = re.fullmatch(r"\s*(\d{1,18})\s*(?:[-–]\s*(\d{1,18})\s*)?", text)
    seeds = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
    if not seeds:
        raise RobomemError(f"--seeds takes a rising range such as 0-49, or one seed, not '{text}'")
    if len(seeds) > _MAX_EPISODES:
        raise RobomemError(f"--seeds covers more than the limit of {_MAX_EPISODES:,} episodes; split it")
    return seeds


def _shard(text: str) -> slice:
    match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise RobomemError(f"--shard takes one of 1/N to N/N, such as 3/8, not '{text}'")
    return slice(int(match[1]) - 1, None, int(match[2]))


def _told(result: EpisodeResult) -> str:
    outcome = "success" if result.success else "FALSE SUCCESS" if result.false_success else result.status
    told = f"{outcome}, {result.repairs} repairs, {result.simulated_s:.0f} s"
    return ": ".join(filter(None, [f"{result.scenario}, seed {result.seed}", told, result.cause]))


def _say(line: str) -> None:
    typer.echo(printable(line), err=True)
