"""`robomem calibrate`: finds the cameras' poses from the arm itself."""

import json
import math
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer
import yaml

from robomem.calibration import cameras
from robomem.calibration.meshes import arm_meshes
from robomem.calibration.overlay import overlay
from robomem.cli.text import printable
from robomem.config import load_config
from robomem.errors import RobomemError
from robomem.robot.transforms import to_pose
from robomem_cli import options
from robomem_cli.pictures import check_picture_name, write_picture
from robomem_ros.bags import replay
from robomem_ros.calibration.listening import from_bag, from_drivers
from robomem_ros.calibration.tour import from_tour
from robomem_ros.drivers.arms.description import with_urdf
from robomem_ros.launching import graph


def calibrate(
    config_file: Annotated[Path, typer.Option("--config", help="Its camera poses are the rough guess.")],
    bag: Annotated[
        Path | None, typer.Option(help="A rosbag2 or a run's folder, in the drivers' place.")
    ] = None,
    move: Annotated[
        bool, typer.Option("--move", help="Have the running stack move the arm through ten poses.")
    ] = False,
    wait_s: Annotated[
        float, typer.Option("--wait", min=0, max=3600, help="Seconds to listen while you move the arm.")
    ] = 30,
    tolerance_m: Annotated[
        float, typer.Option("--tolerance", min=0.001, max=0.05, help="The largest likely error, in metres.")
    ] = cameras.TOLERANCE_M,
    picture: Annotated[Path, typer.Option("--overlay", help="The picture to draw.")] = Path(
        "calibration.png"
    ),
    namespace: options.Namespace = graph.NAMESPACE,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """Find the cameras' poses by fitting the arm's meshes to their depth. Only --move moves the arm.

    Exits with 1 if some cameras are not settled, and with 2 if none is.
    """
    if bag and move:
        raise RobomemError("a bag's arm cannot be moved; give --bag or --move")
    if not math.isfinite(wait_s + tolerance_m):
        raise RobomemError("--wait and --tolerance take numbers")
    check_picture_name(picture)
    config, namespace = load_config(config_file), graph.checked_namespace(namespace)
    cameras.require_depth(config)
    with TemporaryDirectory(prefix="robomem-calibrate-") as folder:
        bag = bag and replay.bag_in(bag)
        if bag:
            config = replay.offline_config(config, replay.checked_urdf(bag, config), Path(folder))
        config = with_urdf(config, Path(folder))
        meshes = list(arm_meshes(config.robot))
        if bag:
            keyframes = from_bag(config, bag)
        elif move:
            keyframes = from_tour(config, namespace, partial(_announce, config.supervisor.approve_each_skill))
        else:
            keyframes = from_drivers(config, namespace, wait_s, _say)
        found, refusals = cameras.calibrate(config, meshes, keyframes, tolerance_m)
    faults = [f"camera '{name}' is not calibrated: {reason}" for name, reason in refusals.items()]
    if not found:
        raise RobomemError(faults[0])
    if as_json:
        refused = [{"name": name, "reason": reason} for name, reason in refusals.items()]
        typer.echo(
            json.dumps({"cameras": [_entry(each) | _figures(each) for each in found], "refused": refused})
        )
    else:
        typer.echo("# Put these in the config, in place of each camera's pose, pose_topic or tf.\ncameras:")
        typer.echo("".join(map(_as_yaml, found)), nl=False)
    for fault in faults:
        _say(f"robomem: {fault}")
    try:
        write_picture(picture, overlay(found))
        _say(f"{picture}: the green outline should follow the arm. The red one is by the guess.")
    except RobomemError as error:  # the poses are good all the same
        _say(f"Warning: {error}")
    raise typer.Exit(1 if faults else 0)


def _entry(calibration: cameras.CalibrationResult) -> dict[str, Any]:
    """Return the calibration as a camera's entry in a config."""
    pose = to_pose(calibration.fit.estimate.pose).model_dump()
    return {
        "name": calibration.sequence.camera,
        **({"link": calibration.sequence.link} if calibration.scene else {}),
        "pose": {key: [round(value, 5) for value in values] for key, values in pose.items()},
    }


def _figures(calibration: cameras.CalibrationResult) -> dict[str, Any]:
    fit = calibration.fit
    return {
        "residual_m": round(fit.residual_m, 5),
        "error_m": round(fit.error_m, 5),
        "error_deg": round(fit.error_deg, 3),
        "delay_s": round(fit.estimate.delay_s, 3),
        "poses": len(set(fit.keyframes.tolist())),
        "meshes": calibration.mesh.kind,
    }


def _as_yaml(calibration: cameras.CalibrationResult) -> str:
    fit, poses = calibration.fit, _figures(calibration)["poses"]
    text = yaml.safe_dump([_entry(calibration)], default_flow_style=None, sort_keys=False) + (
        f"  # Residual {fit.residual_m * 1000:.1f} mm over {poses} poses, with the {calibration.mesh.kind} "
        f"meshes. Likely within {fit.error_m * 1000:.1f} mm and {fit.error_deg:.2f} degrees.\n"
    )
    return "".join(f"  {line}" for line in text.splitlines(keepends=True))


def _announce(ask: bool, motion: str) -> None:
    if not ask:
        _say(motion)
    elif not typer.confirm(f"{motion} Go on?", err=True):
        raise typer.Abort


def _say(line: str) -> None:
    typer.echo(printable(line), err=True)
