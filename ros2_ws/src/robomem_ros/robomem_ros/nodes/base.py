"""What the nodes share: the config, and threads for work that must not block their callbacks."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

import rclpy.task
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.clock import Clock, ClockType
from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.parameter import Parameter

from robomem.config import Config
from robomem_ros import names
from robomem_ros.nodes.health import Health

T = TypeVar("T")


class StackNode(Node):
    """The base class of robomem's nodes. It holds the config, and publishes `health` once a second."""

    def __init__(self, name: str, config: Config, **options: Any) -> None:
        # Timers are watchdogs and heartbeats, so `use_sim_time` is only for a node that asks for it.
        options.setdefault("parameter_overrides", [Parameter("use_sim_time", value=False)])
        super().__init__(name, start_parameter_services=False, **options)
        self.config = config
        self.closing = threading.Event()
        self.loops: list[Callable[[], None]] = []  # each gets a thread, and returns once `closing` is set
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 1)
        self.create_timer(1.0, self._publish_health, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def health(self) -> Health:
        """Return this node's status for /diagnostics."""
        return Health("running")

    # rclpy's default warnings of a mismatched peer add two entries a topic to a wait set that it rebuilds
    # in Python for every message. The peer warns as well, and `doctor` checks the drivers' topics.
    def create_publisher(self, *arguments: Any, **options: Any) -> Any:
        options.setdefault("event_callbacks", PublisherEventCallbacks(use_default_callbacks=False))
        return super().create_publisher(*arguments, **options)

    def create_subscription(self, *arguments: Any, **options: Any) -> Any:
        options.setdefault("event_callbacks", SubscriptionEventCallbacks(use_default_callbacks=False))
        return super().create_subscription(*arguments, **options)

    def internal(self, name: str) -> str:
        return names.internal(self.config, name)

    def driver_topic(self, topic: str) -> str:
        return names.driver(self.config, topic)

    async def result_of(self, work: Future[T]) -> T:
        """Await another thread's future in a callback, while the node's other callbacks go on."""
        done = rclpy.task.Future()

        def wake(_: object) -> None:
            done.set_result(None)
            self.executor.wake()

        work.add_done_callback(wake)
        await done
        return work.result()

    def prepare_shutdown(self) -> None:
        """Finish what needs ROS at shutdown, such as braking the arm. Callbacks still run."""

    def close(self) -> None:
        """Release files and other resources at shutdown. Callbacks no longer run."""

    def _publish_health(self) -> None:
        if self._diagnostics.get_subscription_count():
            now = self.get_clock().now().to_msg()
            self._diagnostics.publish(self.health().to_message(self.get_namespace(), self.get_name(), now))
