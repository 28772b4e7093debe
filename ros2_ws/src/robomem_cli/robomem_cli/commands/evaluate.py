"""`robomem eval`: many episodes, scored."""

import json
import re
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

import typer

from robomem.errors import RobomemError
from robomem_cli import options
from robomem_cli.text import printable
from robomem_eval.batch import run_batch, summarise
from robomem_eval.episode import EpisodeResult

_MAX_EPISODES = 10_000


def evaluate(
    scenario: options.Scenario = None,
    seeds: Annotated[str, typer.Option(metavar="A-B", help="From A to B, inclusive; or one seed.")] = "0-9",
    world: options.World = None,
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
    out: Annotated[Path | None, typer.Option(help="Keep each episode's database and logs here.")] = None,
    paced: options.Paced = False,
    vary_scene: options.VaryScene = False,
    separate: options.Separate = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """Run many episodes and score them. Exit 0 when they ran, whatever their outcome."""
    clock = "paced" if paced else "stepped"
    config = options.configured(
        config_file, world=world, scenario=scenario, clock=clock, vary_scene=vary_scene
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
    with nullcontext(out) if out else TemporaryDirectory(prefix="robomem-eval-") as folder:
        results = run_batch(
            config, _seeds(seeds), Path(folder), jobs=jobs, composed=not separate, on_result=_progress
        )
    summary = summarise(results)
    document = json.dumps(summary, indent=2)
    if out:
        (out / "results.json").write_text(document + "\n", encoding="utf-8")
    line = (
        "{successes} of {episodes} succeeded; {false_successes} false successes, {disturbances_fired} "
        "disturbances, {repairs} repairs; {real_time_factor} times real time"
    )
    if summary["model_calls"]:
        line += "; {model_calls} model calls, {images} images, {tokens} tokens"
        line += " (estimated)" if summary["tokens_estimated"] else ""
    typer.echo(document if as_json else line.format(**summary))


def _seeds(text: str) -> range:
    match = re.fullmatch(r"\s*(\d{1,18})\s*(?:[-–]\s*(\d{1,18})\s*)?", text)
    seeds = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
    if not seeds:
        raise RobomemError(f"--seeds takes a rising range such as 0-49, or one seed, not '{text}'")
    if len(seeds) > _MAX_EPISODES:
        raise RobomemError(f"--seeds covers more than the limit of {_MAX_EPISODES:,} episodes; split it")
    return seeds


def _progress(result: EpisodeResult) -> None:
    outcome = "success" if result.success else "FALSE SUCCESS" if result.false_success else result.status
    cause = f": {printable(result.cause)}" if result.cause else ""
    typer.echo(
        f"seed {result.seed}: {outcome}, {result.repairs} repairs, {result.simulated_s:.0f} s{cause}",
        err=True,
    )
