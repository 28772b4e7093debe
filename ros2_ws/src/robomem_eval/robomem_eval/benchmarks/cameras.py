"""The camera node under two 640x480 RGB-D cameras at 30 Hz, beside a bare subscriber of the same topics."""

import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray

from robomem.config import Config, load_config
from robomem.errors import RobomemError
from robomem_bringup import config_dir
from robomem_eval.benchmarks.driver import DriverNode
from robomem_eval.benchmarks.result import BenchmarkResult
from robomem_internal_interfaces.msg import FrameSet
from robomem_ros.launching import graph
from robomem_ros.launching.network import private_domain
from robomem_ros.launching.processes import Processes
from robomem_ros.names import RELIABLE
from robomem_sim.scenario import load_scenario
from robomem_sim.sensors import Sensors
from robomem_sim.world import RobotSpec
from robomem_sim.worlds.mujoco import MujocoWorld

_HZ, _SECONDS, _PATIENCE_S = 30, 15, 60.0


def run() -> list[BenchmarkResult]:
    config = load_config(config_dir() / "panda_sim.yaml")
    with TemporaryDirectory(prefix="robomem-bench-") as scratch:
        folder = Path(scratch)
        camera = next(each for each in graph.describe(config, folder, video="") if each.name == "camera")
        bare = graph.Process("bare", "robomem_eval.benchmarks.subscriber", "", ("--config", graph.CONFIG))
        (cpu, lost), (bare_cpu, _) = (_measure(config, folder, process) for process in (camera, bare))
    return [
        BenchmarkResult(
            name="camera node at 30 Hz",
            value=cpu,
            unit="% of a core",
            baseline_name="a bare subscriber",
            baseline=bare_cpu,
            max_ratio=1.5,
        ),
        BenchmarkResult(
            name="images that it lost",
            value=lost,
            unit="%",
            baseline_name="all sent",
            baseline=100,
            max_ratio=0.01,
        ),
    ]


def _measure(config: Config, folder: Path, process: graph.Process) -> tuple[float, float]:
    """Return the process's use of a core and the share of images that it lost, both in per cent."""
    with private_domain() as domain, Processes([process], folder, domain=domain) as processes:
        driver = _CameraDriver(config, domain)
        try:
            deadline = time.monotonic() + _PATIENCE_S
            while driver.heard < _HZ:
                processes.restart_dead()
                driver.stream(1)
                if time.monotonic() > deadline:
                    raise RobomemError(f"the {process.name} process got no images")
            heard, cpu_s, began_s = (
                driver.settled_count(),
                _cpu_s(processes.pids[process.name]),
                time.monotonic(),
            )
            sent = driver.stream(_SECONDS)
            share = (_cpu_s(processes.pids[process.name]) - cpu_s) / (time.monotonic() - began_s)
            if process.name == "camera" and driver.frame_sets < _SECONDS:
                raise RobomemError("the camera node made hardly any frame sets, so its cost says nothing")
            return 100 * share, 100 * (1 - (driver.settled_count() - heard) / sent)
        finally:
            driver.close()


def _cpu_s(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


class _CameraDriver(DriverNode):
    def __init__(self, config: Config, domain: int) -> None:
        super().__init__(config, domain)
        world = MujocoWorld(
            load_scenario("revise", 0, vary_scene=True), RobotSpec.of(config.robot), (640, 480)
        )
        self._views, self._joints = world.render(), world.joints()
        world.close()
        self._sensors, self.heard, self.frame_sets = Sensors(self), 0, 0
        self.create_subscription(DiagnosticArray, "/diagnostics", self._on_health, 10)
        # The observer's place: a frame set that nobody hears would cost the camera node less.
        self.create_subscription(FrameSet, self.internal("frames"), self._on_frames, RELIABLE, raw=True)

    def stream(self, seconds: int) -> int:
        """Publish images and joint states for so many seconds, and return the number of images."""
        began_s = time.monotonic()
        for tick in range(1, seconds * _HZ + 1):
            self._sensors.publish_joints(now_ns := time.time_ns(), self._joints)
            self._sensors.publish_views(now_ns, self._views)
            self._spin_for(began_s + tick / _HZ - time.monotonic())
        return seconds * _HZ * 2 * len(self._views)

    def settled_count(self) -> int:
        self._spin_for(2.5)  # health is published once a second
        return self.heard

    def _on_frames(self, _: bytes) -> None:
        self.frame_sets += 1

    def _on_health(self, message: Any) -> None:
        for pair in (pair for status in message.status for pair in status.values if pair.key == "images"):
            self.heard = int(pair.value)
