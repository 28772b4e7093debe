"""`robomem rerun` of the full install, which adds a bag's frames and point clouds."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from robomem.cli.report import MaxEvents, RolloutIds, RunDatabase
from robomem.cli.rerun import Out, export_run
from robomem.config import load_config
from robomem.errors import RobomemError
from robomem.records import Frame
from robomem.report.rollouts import MAX_EVENTS
from robomem_ros.bags import replay
from robomem_ros.bags.sampling import sample_bags
from robomem_ros.launching import graph


def rerun(
    database: RunDatabase,
    out: Out = None,
    rollout_ids: RolloutIds = None,
    max_events: MaxEvents = MAX_EVENTS,
    given_bags: Annotated[
        list[Path] | None,
        typer.Option("--bag", help="The run's rosbag2. Repeatable. [default: those beside the database]"),
    ] = None,
    config_file: Annotated[
        Path | None,
        typer.Option("--config", help="Names the bag's topics. [default: the one beside the database]"),
    ] = None,
    max_frames: Annotated[
        int, typer.Option("--frames", min=0, help="The most frames of each camera to take from the bag.")
    ] = 200,
) -> None:
    """Export a run's frames, point clouds, things and events for the Rerun viewer."""
    folder = database.parent
    own_bags = [*folder.glob(graph.BAG), *sorted(folder.glob(f"{graph.BAG}-[0-9]*"))]  # one for each start
    bags = list(map(replay.bag_in, given_bags or own_bags))

    def read_bags(spans_ns: Sequence[tuple[int, int]], take: Callable[[Frame], None]) -> None:
        try:
            if not (config_file or (folder / graph.CONFIG).exists()):
                raise RobomemError(f"{folder} has no {graph.CONFIG} to name the bag's topics; give --config")
            sample_bags(bags, load_config(config_file or folder / graph.CONFIG), max_frames, spans_ns, take)
        except RobomemError as error:
            raise RobomemError(f"{error}. With --frames 0, the bag is left out") from error

    if not bags:
        source, why = None, "no bag lies beside this one. Record one with `demo --bag` or `up --bag`"
    elif not max_frames:
        source, why = None, "--frames 0 leaves the bag out"
    else:
        source, why = read_bags, "the config gives the cameras no depth_topic"
    export_run(database, out, rollout_ids, max_events, source, why)
