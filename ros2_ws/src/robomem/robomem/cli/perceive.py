"""`robomem perceive`: the segmenter on saved frames."""

import json
import os
from pathlib import Path
from typing import Annotated, Any

import cv2
import numpy as np
import typer
from numpy.typing import NDArray

from robomem.cli.text import printable
from robomem.errors import RobomemError
from robomem.files import replace_file
from robomem.geometry import quantile
from robomem.models.outliner import SamOutliner
from robomem.perception.segmenting.geometric import GeometricSegmenter
from robomem.perception.segmenting.learned import LearnedSegmenter
from robomem.perception.segmenting.pictures import annotated, innermost, numbered
from robomem.perception.segmenting.segmenter import Instance, Segmenter
from robomem.perception.sensing.unposed import view_over_table
from robomem.recording.frame_folder import read_frame


def perceive(
    folders: Annotated[
        list[Path],
        typer.Argument(metavar="FOLDER...", help="Each has color.png, depth.png (16-bit, mm), camera.json."),
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Gets instances.png and annotated.png, under each's name.")
    ],
    models: Annotated[bool, typer.Option("--models", help="Let SAM 2.1 split and join things.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """Find the things in saved RGB-D frames."""
    # A damaged file gets our line alone. Newer OpenCVs have this function in `utils.logging` only.
    getattr(cv2.utils, "logging", cv2).setLogLevel(0)
    segmenter: Segmenter = GeometricSegmenter()
    if models:
        os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")  # it warns that SAM's video part is unused
        segmenter = LearnedSegmenter(segmenter, SamOutliner())
    frames = []
    for name, folder in _by_name(folders).items():
        things = _perceive(segmenter, folder, out / name)
        frames.append({"name": name, "out": str(out / name), "instances": things})
        if not as_json:
            count = f"{len(things)} thing{'' if len(things) == 1 else 's'}"
            typer.echo(printable(f"{name}: {count}, drawn in {out / name / 'annotated.png'}"))
    if as_json:
        typer.echo(json.dumps({"frames": frames}))


def _by_name(folders: list[Path]) -> dict[str, Path]:
    named: dict[str, Path] = {}
    for folder in folders:
        name = Path(os.path.normpath(folder.absolute())).name  # of `.` too; a link keeps its own name
        if named.setdefault(name, folder).resolve() != folder.resolve():
            raise RobomemError(
                f"{named[name]} and {folder} have the same name, so one result would replace the other; "
                "rename one, or give each its own --out"
            )
    return named


def _perceive(segmenter: Segmenter, folder: Path, out: Path) -> list[dict[str, Any]]:
    frame = read_frame(folder)
    try:
        view = view_over_table(frame)
    except RobomemError as error:
        raise RobomemError(f"{folder}: {error}") from error
    instances = sorted(segmenter.segment(view, view.matter), key=len, reverse=True)
    numbers = numbered(view, instances)
    _write(out / "instances.png", numbers.astype(np.min_scalar_type(len(instances))))
    _write(out / "annotated.png", annotated(frame.rgb, numbers)[..., ::-1])
    return [_described(number, each, numbers == number) for number, each in enumerate(instances, start=1)]


def _described(number: int, instance: Instance, mask: NDArray[np.bool_]) -> dict[str, Any]:
    return {
        "id": number,
        "pixel": innermost(mask),
        "box": cv2.boundingRect(mask.view(np.uint8)),
        "area_px": int(mask.sum()),
        "top_m": round(quantile(instance.points[2], 0.97) - instance.view.table.z_m, 3),
    }


def _write(path: Path, picture: NDArray[Any]) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, cv2.imencode(".png", picture)[1].tobytes())
    except OSError as error:
        raise RobomemError(f"cannot write {path}: {error.strerror}; choose another --out") from error
