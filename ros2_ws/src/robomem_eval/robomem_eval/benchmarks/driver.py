"""A node that plays the robot's drivers for a benchmark, spun by the benchmark's own thread."""

import time

import rclpy
from rclpy.executors import SingleThreadedExecutor

from robomem.config import Config
from robomem_ros.launching import graph
from robomem_ros.nodes.base import StackNode


class DriverNode(StackNode):
    def __init__(self, config: Config, domain: int) -> None:
        context = rclpy.Context()
        rclpy.init(args=["--ros-args", "--disable-external-lib-logs"], context=context, domain_id=domain)
        super().__init__("driver", config, context=context, namespace=graph.NAMESPACE)
        self._spinner = SingleThreadedExecutor(context=context)
        self._spinner.add_node(self)

    def close(self) -> None:
        self._spinner.shutdown()
        self.destroy_node()
        self.context.try_shutdown()

    def _spin_for(self, duration_s: float) -> None:
        """Spin for this long. It ends on time, not with the next callback."""
        end_s = time.monotonic() + duration_s
        self._spinner.spin_once(timeout_sec=0)
        while (left_s := end_s - time.monotonic()) > 0:
            self._spinner.spin_once(timeout_sec=left_s)
