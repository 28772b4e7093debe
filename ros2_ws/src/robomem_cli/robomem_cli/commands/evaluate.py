"""`robomem eval`: many episodes, scored."""

import re
from contextlib import nullcontext
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

import typer

from robomem.cli.text import printable
from robomem.errors import RobomemError
from robomem_cli import options, scores
from robomem_eval.batch import Batch, Limits
from robomem_eval.outcome import EpisodeResult
from robomem_eval.statistics import compare, summarise
from robomem_eval.sweep import Sweep
from robomem_sim.catalog import expanded

_MAX_EPISODES = 10_000


def evaluate(
    scenario: Annotated[
        list[str] | None,
        typer.Option(help="A built-in name, a YAML file or a task; `all` of RoboMME. Repeatable."),
    ] = None,
    seeds: Annotated[str, typer.Option(metavar="A-B", help="From A to B, inclusive; or one seed.")] = "0-9",
    world: options.World = None,
    split: options.Split = None,
    task_notes: options.TaskNotes = None,
    planner: options.Planner = None,
    executor: options.Executor = None,
    memory: options.Memory = None,
    baseline: Annotated[
        str | None,
        typer.Option(metavar="MEMORY", help="Run each episode with this memory too, and compare the two."),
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
    config = options.config_from(
        config_file,
        planner,
        world=world,
        split=split,
        task_notes=options.task_notes(task_notes),
        scenario=scenario[0] if scenario else None,
        clock=clock,
        vary_scene=vary_scene,
    )
    config = options.with_overrides(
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
    scenarios = expanded(config.simulation, scenario or [config.simulation.scenario])
    trials = list(product(scenarios, _seeds(seeds)))[_shard(shard)]
    configs = {"": config}
    if baseline:
        configs["baseline"] = options.with_overrides(config, planner={"memory": baseline, "without": ()})
    with nullcontext(out) if out else TemporaryDirectory(prefix="robomem-eval-") as folder:
        limits = Limits(max_total_tokens, patience)
        batches = [
            Batch(
                each,
                trials,
                Sweep.of(each, scenarios),
                Path(folder, name),
                composed=not separate,
                limits=limits,
            )
            for name, each in configs.items()
        ]
        results, *others = (_play(batch, jobs, len(trials)) for batch in batches)
    stopped = next(filter(None, (batch.stopped for batch in batches)), None)
    summary = {"stopped": stopped, **summarise(results)}
    if others:
        summary["comparison"] = compare(results, others[0])
    scores.report(summary, results, csv_file, as_json=as_json)
    if left := sum(len(trials) - len(batch.results) for batch in batches):
        mend = "the same command goes on from here" if out else "with --out, a sweep can go on later"
        _say(f"Stopped with {left} episodes left: {stopped}; {mend}")
        raise typer.Exit(1)


def _play(batch: Batch, jobs: int, count: int) -> list[EpisodeResult]:
    if batch.results:
        _say(f"{len(batch.results)} of {count} episodes are in {batch.folder} already")
    return batch.run(jobs, lambda result: _say(f"[{len(batch.results)}/{count}] {_told(result)}"), _say)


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
