"""The folder that an episode runs in."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp

from robomem.models import transcript
from robomem.records import new_id
from robomem_ros import graph


def set_earlier_run_aside(folder: Path) -> None:
    """A new world needs an empty memory, and the old one is not ours to delete."""
    earlier = [*folder.glob(f"{graph.DATABASE}*"), *folder.glob(graph.VIDEO), *folder.glob(transcript.FOLDER)]
    earlier += [found.parent for found in folder.glob(f"{graph.BAG}*/{graph.BAG}*.mcap")]
    if earlier:
        aside = Path(mkdtemp(prefix="earlier-", dir=folder))
        for path in earlier:
            path.rename(aside / path.name)


@contextmanager
def under_another_name(place: Path, root: Path) -> Iterator[Path]:
    """Moves the folder into `root` meanwhile: its own path names the scenario and the seed."""
    running = root / new_id("running")
    with graph.writing_to(place):
        place.rename(running)
    try:
        yield running
    finally:
        with suppress(FileNotFoundError):  # it is there if another command has run the same episode meanwhile
            place.rename(running / new_id("earlier"))
        running.rename(place)
