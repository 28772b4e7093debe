"""The `ros` fixture: nodes that spin in the test's own process."""

import threading
from contextlib import suppress

import pytest
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from robomem_ros.launching.network import private_domain


class Ros:
    """A ROS domain for one test. Each node that it is given spins on a thread of its own."""

    def __init__(self, domain):
        self.domain = domain
        self._spinning = []
        self._errors = []
        self._open = True

    def spin(self, node):
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        thread = threading.Thread(target=self._spin, args=[executor], daemon=True)
        thread.start()
        self._spinning.append((node, executor, thread))
        return node

    def close(self):
        self._open = False
        for _, _, thread in self._spinning:
            thread.join()
        for node, executor, _ in self._spinning:
            for waitable in list(node.waitables):
                with suppress(AttributeError):
                    waitable.destroy()
            executor.shutdown()
            node.destroy_node()
        rclpy.shutdown()
        assert not self._errors

    def _spin(self, executor):
        try:
            while self._open:
                executor.spin_once(timeout_sec=0.02)
        except Exception as error:
            self._errors.append(error)
            raise


@pytest.fixture
def ros():
    with private_domain() as domain:
        arguments = ["--ros-args", "--disable-external-lib-logs"]
        rclpy.init(args=arguments, domain_id=domain, signal_handler_options=SignalHandlerOptions.NO)
        ros = Ros(domain)
        yield ros
        ros.close()
