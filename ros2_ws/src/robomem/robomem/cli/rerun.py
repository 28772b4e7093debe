"""`robomem rerun`: a run as a recording for the Rerun viewer."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from robomem.cli.report import MaxEvents, RolloutIds, RunDatabase
from robomem.cli.text import printable
from robomem.errors import RobomemError
from robomem.memory import MemoryReader
from robomem.records import EvidenceFrame, Frame
from robomem.report.pictures import cited_pictures
from robomem.report.rerun.scene import span_of
from robomem.report.rollouts import MAX_EVENTS, read_rollouts

Out = Annotated[Path | None, typer.Option(help="[default: run.rrd beside the database]")]
# Takes the rollouts' first and last stamps, and what to hand each frame of those times to.
FrameSource = Callable[[Sequence[tuple[int, int]], Callable[[Frame], None]], None]


def rerun(
    database: RunDatabase, out: Out = None, rollout_ids: RolloutIds = None, max_events: MaxEvents = MAX_EVENTS
) -> None:
    """Export a run's evidence frames, things and events for the Rerun viewer."""
    export_run(database, out, rollout_ids, max_events, None, "only the full install reads a bag")


def export_run(
    database: Path,
    out: Path | None,
    rollout_ids: Sequence[str] | None,
    max_events: int,
    source: FrameSource | None,
    why_no_clouds: str,
) -> None:
    """Write the recording, and say what is in it and what is left out."""
    try:
        from robomem.report.rerun.export import exporting
    except ImportError as error:
        raise RobomemError(
            f"this needs robomem's `rerun` extra ({error}); run pip install 'rerun-sdk[numpy1]<0.48'"
        ) from error
    out = out or database.parent / "run.rrd"
    with MemoryReader(database) as memory:
        rollouts = read_rollouts(memory, database, rollout_ids or (), max_events)
        histories, count = [rollout.history for rollout in rollouts], len(memory.rollouts())
        pictures = [picture for _, picture in cited_pictures(memory, histories, database.parent)]
    with exporting(out) as export:
        for rollout in rollouts:
            export.add_rollout(rollout)
        for picture in pictures:
            if isinstance(picture, EvidenceFrame):
                export.add_picture(picture)
        if source:
            source(list(map(span_of, rollouts)), export.add_frame)
    events = sum(len(history.events) for history in histories)
    lines = [
        f"Wrote {out}. Tasks: {len(rollouts)} of {count}. Events: {events}. Frames: {export.frames}. "
        f"Point clouds: {export.clouds}."
    ]
    if left_out := sum(rollout.events_left_out for rollout in rollouts):
        lines.append(f"Earlier events left out: {left_out}; raise --events for more.")
    if not any(rollout.tracks for rollout in rollouts):
        lines.append("No things are drawn: the database has no record of where they were in these tasks.")
    if not export.clouds:
        lines.append(f"There are no point clouds: a database holds no depth, and {why_no_clouds}.")
    for line in lines:
        typer.echo(printable(line))
