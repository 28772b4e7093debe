"""`robomem demo`: one narrated episode."""

import shlex
from collections.abc import Sequence

import typer

from robomem.cli.text import printable
from robomem.models import transcript
from robomem_cli import options
from robomem_cli.narrator import Narrator
from robomem_eval.episode import Episode
from robomem_eval.folders import videos_in
from robomem_ros.launching import graph
from robomem_sim.schema import ScenarioTask


def demo(
    scenario: options.Scenario = None,
    seed: options.Seed = None,
    world: options.World = None,
    split: options.Split = None,
    out: options.Out = None,
    task_notes: options.TaskNotes = None,
    config_file: options.ConfigFile = None,
    planner: options.Planner = None,
    memory: options.Memory = None,
    replay: options.Replay = None,
    executor: options.Executor = None,
    paced: options.Paced = False,
    vary_scene: options.VaryScene = False,
    separate: options.Separate = False,
    bag: options.Bag = False,
) -> None:
    """Play one narrated episode in simulation. Exit 0 only if the scorer agrees that it succeeded."""
    clock = "paced" if paced else "stepped"
    config = options.config_from(
        config_file,
        planner,
        world=world,
        split=split,
        task_notes=options.task_notes(task_notes),
        scenario=scenario,
        seed=seed,
        clock=clock,
        vary_scene=vary_scene,
    )
    config = options.with_overrides(
        config,
        planner={"kind": planner, "memory": memory, "replay": replay and str(replay)},
        executor={"kind": executor},
    )
    episode = Episode(config, composed=not separate, video=True, bag=bag)
    folder, narrator = out or graph.new_folder(), Narrator()
    say = narrator.console.print

    def on_start(domain: int, _: object) -> None:
        say(f"Listen in with: ROS_DOMAIN_ID={domain} ros2 topic echo /robomem/facts\n", style="dim")

    def on_task(index: int, tasks: Sequence[ScenarioTask]) -> None:
        if len(tasks) > 1:
            restarted = ", after a restart of the whole stack" * tasks[index].restart
            say(f"\nTask {index + 1} of {len(tasks)}{restarted}", style="bold")

    result = episode.run(folder, on_start, narrator.tell, on_task=on_task)
    if result.success:
        say("\nThe scorer, which reads the world itself, agrees.", style="bold green")
    else:
        verdict = "The scorer disagrees" if result.false_success else f"No success ({result.status})"
        say(f"\n{verdict}: {printable(result.cause)}", style="bold red")
    if result.model_calls:
        spent = f"{result.model_calls} calls, {result.images} images, {result.tokens:,} tokens"
        say(
            f"Model:  {spent}{' (estimated)' * result.tokens_estimated}, kept in {folder / transcript.FOLDER}"
        )
    if result.status != "crashed":
        from robomem.report import write_report  # its database library would hold the start up

        write_report(folder / graph.DATABASE, folder / graph.REPORT)
        say(f"Report: {folder / graph.REPORT}")
    for video in videos_in(folder):
        say(f"Video:  {video}")
    if bag:
        say(f"Bag:    robomem replay {shlex.quote(str(folder / graph.BAG))}")
    say(f"Memory: robomem memory facts --all --db {shlex.quote(str(folder / graph.DATABASE))}")
    raise typer.Exit(0 if result.success else 1)
