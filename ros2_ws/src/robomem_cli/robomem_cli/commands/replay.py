"""`robomem replay`: fills a memory from a rosbag2 or a video, and answers questions about a video."""

import json
import shlex
import time
from contextlib import ExitStack, suppress
from functools import cache
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from robomem.cli.text import printable
from robomem.errors import RobomemError
from robomem.memory import MemoryReader
from robomem.recording.clips import read_video
from robomem.recording.summary import ReplaySummary
from robomem.records import Event
from robomem.video.filling import Pictures, fill
from robomem.video.questions import ShowAnswer, answer_from, kind_of
from robomem_bringup import config_dir
from robomem_cli import options
from robomem_cli.narrator import Narrator
from robomem_ros.bags import replay as replaying
from robomem_ros.bags.reader import is_bag
from robomem_ros.launching import graph
from robomem_ros.launching.network import private_domain
from robomem_ros.launching.processes import Processes

_POLL_S = 0.2


def replay(
    path: Annotated[
        Path, typer.Argument(metavar="BAG|VIDEO", help="A rosbag2 (its folder, .mcap or .db3), or a video.")
    ],
    question: Annotated[
        str | None,
        typer.Option(help='For a video: "In what order were the colours shown?" or "Which cup hides it?"'),
    ] = None,
    config_file: Annotated[
        Path | None,
        typer.Option("--config", help="The robot's YAML file. [default: that of the run that made the bag]"),
    ] = None,
    out: options.Out = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """Fill a memory from a rosbag2 or a colour video, with no robot; or answer a question about a video."""
    if is_bag(path) and question is None:
        bag = replaying.bag_in(path)
        config = replaying.config_for(bag, config_file, config_dir() / "panda_sim.yaml")
        with replaying.prepared(bag, config, out) as (folder, described):
            _replay_bag(folder, described, as_json)
    elif is_bag(path):
        raise RobomemError("--question is for a video file, not for a bag")
    elif config_file:
        raise RobomemError("--config is for a bag; a video needs none")
    elif question is None:
        _replay_video(path, out, as_json)
    else:
        answer = _ask(question, path, out)
        typer.echo(answer.model_dump_json() if as_json else str(answer))
        raise typer.Exit(1 if answer.answer is None else 0)


def _opened(video: Path) -> Pictures:
    """Read the first picture now, so that a file that is no video leaves no folder behind."""
    pictures = read_video(video)
    return chain([next(pictures)], pictures)


def _ask(question: str, video: Path, out: Path | None) -> ShowAnswer:
    """Answer from the video's memory, which is kept only if there is a folder for it."""
    kind, pictures = kind_of(question), _opened(video)
    with replaying.empty_folder(out) if out else TemporaryDirectory() as folder:
        database = Path(folder, graph.DATABASE)
        if fault := fill(database, pictures, copy=out and out / graph.VIDEO).fault:
            return ShowAnswer(question=kind, reason=fault)
        with MemoryReader(database) as memory:
            return answer_from(memory, question)


def _replay_video(video: Path, out: Path | None, as_json: bool) -> None:
    pictures, narrator, events = _opened(video), Narrator(stderr=as_json), list[Event]()
    with replaying.empty_folder(out) as folder, ExitStack() as opened:
        database = folder / graph.DATABASE
        reader = cache(lambda: opened.enter_context(MemoryReader(database)))  # once `fill` has made it

        def tell(event: Event) -> None:
            narrator.tell(event, reader())
            events.append(event)

        summary = fill(database, pictures, copy=folder / graph.VIDEO, tell=tell)
    if summary.unusable > summary.frames:
        raise RobomemError(f"{video}: {summary.fault}; {database} holds what the other frames showed")
    _conclude(narrator, summary, events, database, as_json, "things must stand out from a plain table")


def _replay_bag(folder: Path, described: list[graph.Process], as_json: bool) -> None:
    database, narrator, events = folder / graph.DATABASE, Narrator(stderr=as_json), list[Event]()
    (done := folder / replaying.SUMMARY_FILE).unlink(missing_ok=True)

    def tell() -> None:
        with MemoryReader(database) as memory:
            for event in memory.events(after=events[-1].event_id if events else None):
                narrator.tell(event, memory)
                events.append(event)

    with private_domain() as domain, Processes(described, folder, domain=domain) as processes:
        try:
            while True:
                time.sleep(_POLL_S)
                processes.require_disk_space()
                processes.restart_dead()
                with suppress(RobomemError):  # the memory node has yet to make the database
                    tell()
        except ChildProcessError as error:  # the process ends with the bag
            if not done.exists():
                typer.echo(f"robomem: {printable(str(error))}", err=True)
                raise typer.Exit(1) from error
    tell()
    summary = ReplaySummary.model_validate_json(done.read_bytes())
    _conclude(narrator, summary, events, database, as_json, "check the config's camera pose and workspace")


def _conclude(
    narrator: Narrator, summary: ReplaySummary, events: list[Event], database: Path, as_json: bool, mend: str
) -> None:
    """Print the totals. `mend` is the advice for a recording in which nothing was seen."""
    disturbances = sum(event.event_type == "external_disturbance" for event in events)
    say = narrator.console.print
    say(f"\n{summary.frames} frames over {summary.seconds:.1f} s. Disturbances: {disturbances}.")
    if summary.fault:
        say(
            f"Unusable frames: {summary.unusable}. Left out of some: {printable(summary.fault)}",
            style="yellow",
        )
    if not events:
        say(f"Nothing was seen on a table; {mend}.", style="yellow")
    say(f"Memory: robomem memory facts --all --db {printable(shlex.quote(str(database)))}")
    if as_json:
        told = [event.model_dump(mode="json") for event in events]
        totals = {"database": str(database), **summary.model_dump(), "disturbances": disturbances}
        typer.echo(json.dumps({**totals, "events": told}))
