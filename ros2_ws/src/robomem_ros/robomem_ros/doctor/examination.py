"""Listens to the drivers for a moment, then runs every check."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from robomem.config import Config
from robomem.errors import RobomemError
from robomem.records import FrameSet
from robomem_ros.arms.description import with_urdf
from robomem_ros.doctor.arm import ArmChecks, check_description
from robomem_ros.doctor.cameras import CameraChecks
from robomem_ros.doctor.finding import Finding, failing, findings_of
from robomem_ros.network import confine
from robomem_ros.nodes.base import StackNode

_POLL_S = 0.05


def examine(
    config: Config, folder: Path, namespace: str, wait_s: float
) -> tuple[Config, list[Finding], list[FrameSet]]:
    """The config with its URDF in the folder, the findings, and the last frames."""
    confine(config.network)
    try:
        config = with_urdf(config, folder)
        findings = findings_of({"URDF": partial(check_description, config.robot)})
    except RobomemError as error:
        findings = findings_of({"URDF": failing(error)})
    context = rclpy.Context()
    arguments = ["--ros-args", "--disable-external-lib-logs"]
    rclpy.init(args=arguments, context=context, signal_handler_options=SignalHandlerOptions.NO)
    node = StackNode("doctor", config, context=context, namespace=namespace)
    try:
        arm, cameras = ArmChecks(node), CameraChecks(node)
        with _spinning(node):
            deadline = time.monotonic() + wait_s
            while not (arm.heard_all and cameras.heard_all) and time.monotonic() < deadline:
                time.sleep(_POLL_S)
            findings += findings_of(arm.checks)
        return config, findings + findings_of(cameras.checks), list(cameras.sets)
    finally:
        for waitable in list(node.waitables):  # action clients, which the node does not destroy
            waitable.destroy()
        node.destroy_node()
        context.try_shutdown()


@contextmanager
def _spinning(node: StackNode) -> Iterator[None]:
    executor = SingleThreadedExecutor(context=node.context)
    executor.add_node(node)

    def spin() -> None:
        while not node.closing.is_set():
            executor.spin_once(timeout_sec=_POLL_S)

    spinner = threading.Thread(target=spin, daemon=True)
    spinner.start()
    try:
        yield
    finally:
        node.closing.set()
        spinner.join()
        executor.shutdown()
