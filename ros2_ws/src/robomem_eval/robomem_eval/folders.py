"""The folder that an episode runs in."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count, takewhile
from pathlib import Path

from robomem.models import transcript
from robomem.recording.video_stamps import STAMPS_SUFFIX
from robomem.records import new_id
from robomem.report.labels import SCORES
from robomem_ros.launching import graph
from robomem_ros.launching.folders import locked_folder


def records_in(folder: Path) -> list[Path]:
    """List what an earlier run recorded. A new world needs an empty memory, so these must make way."""
    names = (f"{graph.DATABASE}*", f"*{STAMPS_SUFFIX}", graph.REPORT, transcript.FOLDER, SCORES)
    bags = {found.parent for found in folder.glob(f"{graph.BAG}*/{graph.BAG}*.mcap")}
    return [*(path for name in names for path in folder.glob(name)), *videos_in(folder), *bags]


def videos_in(folder: Path) -> list[Path]:
    """List an episode's video, and the parts in which it goes on after each restart."""
    first = folder / graph.VIDEO
    parts = (first.with_stem(f"{first.stem}-{part}") for part in count(2))
    return list(takewhile(Path.exists, chain([first], parts)))


@contextmanager
def anonymized(place: Path, root: Path) -> Iterator[Path]:
    """Move an episode's folder to a random name under `root` for the block, and yield that.

    Its own path names the scenario and the seed, which the stack must not learn.
    """
    running = root / new_id("running")
    with locked_folder(place), graph.writing_to(place):
        place.rename(running)
    try:
        yield running
    finally:
        with suppress(FileNotFoundError):  # it is there if another command has run the same episode meanwhile
            place.rename(running / new_id("earlier"))
        running.rename(place)
