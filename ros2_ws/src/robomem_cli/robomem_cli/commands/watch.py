"""`robomem watch`: watch points on a video file."""

import json
from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer

from robomem.errors import RobomemError
from robomem.recording.clips import read_video
from robomem.recording.selection import choose
from robomem.recording.watch import PixelChange, Watch

_MAX_POINTS = 256


def watch(
    video: Annotated[Path, typer.Argument(help="Any video file that FFmpeg reads.")],
    points: Annotated[
        list[str],
        typer.Option("--point", metavar="X,Y", help="A pixel, from the top left. Give one or more."),
    ],
    radius: Annotated[
        int | None,
        typer.Option(min=4, max=512, help="Pixels around a point. [default: the shorter side / 20, or 20]"),
    ] = None,
    cap: Annotated[
        int | None, typer.Option(min=1, help="Keep at most this many frames, to cover each separate change.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """List the frames of a video that change near some points. The first frame is 0."""
    if len(points) > _MAX_POINTS:
        raise RobomemError(f"{len(points)} points are more than the limit of {_MAX_POINTS}")
    pixels = [_pixel(point) for point in points]
    pictures = (rgb for _, rgb in read_video(video))
    first = next(pictures)
    height, width = first.shape[:2]
    for point, (column, row) in zip(points, pixels, strict=True):
        if not (0 <= column < width and 0 <= row < height):
            raise RobomemError(f"--point {point} is outside the {width}x{height} picture")
    watcher, count = Watch(first, pixels, radius), 1
    selected, changes = list[int](), list[PixelChange]()
    for count, rgb in enumerate(pictures, start=2):
        if found := watcher.see(rgb):
            selected.append(count - 1)
            changes += found if cap else []  # only choosing needs them, and a long file has many
    if cap:
        selected = choose(changes, cap)
    if as_json:
        typer.echo(json.dumps({"frames": count, "selected": selected}))
    else:
        typer.echo(f"{len(selected)} of {count} frames selected{': ' if selected else ''}{_ranges(selected)}")


def _pixel(point: str) -> tuple[float, float]:
    try:
        column, row = map(float, point.split(","))
    except ValueError as error:
        raise RobomemError(f"--point takes a column and a row, such as 320,240, not '{point}'") from error
    return column, row


def _ranges(indices: list[int]) -> str:
    runs = ([index for _, index in run] for _, run in groupby(enumerate(indices), lambda at: at[1] - at[0]))
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
