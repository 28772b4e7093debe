"""Listens to the drivers for a moment, then runs every check."""

import time
from functools import partial
from pathlib import Path

from robomem.config import Config
from robomem.errors import RobomemError
from robomem.records import FrameSet
from robomem_ros.doctor.arm import ArmChecks, check_description
from robomem_ros.doctor.cameras import CameraChecks
from robomem_ros.doctor.checks import CheckResult, failing, run_checks
from robomem_ros.drivers.arms.description import with_urdf
from robomem_ros.launching.network import restrict_discovery
from robomem_ros.nodes.standalone import POLL_S, spinning, standalone_node


def examine(
    config: Config, folder: Path, namespace: str, wait_s: float
) -> tuple[Config, list[CheckResult], list[FrameSet]]:
    """Check the URDF, the arm and the cameras, after listening for at most `wait_s`.

    Return the config with its URDF saved in the folder, the checks' results, and the last frame sets.
    """
    restrict_discovery(config.network)
    try:
        config = with_urdf(config, folder)
        findings = run_checks({"URDF": partial(check_description, config.robot)})
    except RobomemError as error:
        findings = run_checks({"URDF": failing(error)})
    with standalone_node("doctor", config, namespace) as node:
        arm, cameras = ArmChecks(node), CameraChecks(node)
        with spinning(node):
            deadline = time.monotonic() + wait_s
            while not (arm.heard_all and cameras.heard_all) and time.monotonic() < deadline:
                time.sleep(POLL_S)
            findings += run_checks(arm.checks)
        return config, findings + run_checks(cameras.checks), list(cameras.sets)
