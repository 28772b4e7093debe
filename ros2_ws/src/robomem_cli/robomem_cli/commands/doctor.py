"""`robomem doctor`: checks a set-up without moving anything."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from robomem import models
from robomem.cli.text import printable
from robomem.config import Config
from robomem.errors import RobomemError
from robomem.execution import policy
from robomem.perception.snapshot import snapshot
from robomem.records import FrameSet
from robomem_cli import options
from robomem_cli.pictures import check_picture_name, write_picture
from robomem_ros.doctor import examine
from robomem_ros.doctor.checks import Check, run_checks
from robomem_ros.doctor.reach import check_reach
from robomem_ros.launching import graph

_PICTURE = Path("doctor.png")


def doctor(
    picture: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help=f"For --snapshot. [default: {_PICTURE}]")
    ] = None,
    config_file: options.ConfigFile = None,
    draw: Annotated[
        bool, typer.Option("--snapshot", help="Draw the arm, the workspace and the detections on the images.")
    ] = False,
    wait_s: Annotated[float, typer.Option("--wait", min=0, max=600, help="Seconds to listen at most.")] = 6,
    namespace: options.Namespace = graph.NAMESPACE,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """Check cameras, calibration, arm and servers without moving anything. Exits with 1 on a fault."""
    if picture and not draw:
        raise RobomemError(f"name a config with --config {picture}, or a picture with --snapshot {picture}")
    check_picture_name(picture or _PICTURE)
    config = options.config_from(config_file)
    with TemporaryDirectory(prefix="robomem-doctor-") as folder:
        config, findings, sets = examine(config, Path(folder), graph.checked_namespace(namespace), wait_s)
        checks: dict[str, Check] = {
            "reach": partial(check_reach, config.robot),
            "model": partial(models.check_server, config),
            "policy": partial(policy.check_server, config),
        }
        if draw:
            checks["snapshot"] = partial(_draw, config, sets, picture or _PICTURE)
        findings += run_checks(checks)
    faults = sum(not finding.ok for finding in findings)
    if as_json:
        typer.echo(json.dumps({"ok": not faults, "findings": [f.model_dump() for f in findings]}, indent=2))
    else:
        for finding in findings:
            typer.echo(printable(f"{'ok' if finding.ok else 'FAULT':<6}{finding.subject}: {finding.message}"))
        typer.echo(f"\n{faults} of {len(findings)} checks failed." if faults else "\nAll checks passed.")
    raise typer.Exit(int(faults > 0))


def _draw(config: Config, sets: Sequence[FrameSet], path: Path) -> str:
    if not sets:
        raise RobomemError("there is no frame to draw on; mend the faults above first")
    write_picture(path, snapshot(config.robot, sets))
    return f"{path}: the blue boxes should enclose the arm, and the green one stand on the table"
