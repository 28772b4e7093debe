"""What the nodes share: the config, and threads for work that must not block their callbacks."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

import rclpy.task
from rclpy.node import Node

from robomem.config import Config
from robomem_ros import names

T = TypeVar("T")


class StackNode(Node):
    def __init__(self, name: str, config: Config, **options: Any) -> None:
        super().__init__(name, start_parameter_services=False, **options)
        self.config = config
        self.closing = threading.Event()
        self.loops: list[Callable[[], None]] = []  # each gets a thread, and returns once `closing` is set

    def inner(self, name: str) -> str:
        return names.inner(self.config, name)

    def driver_topic(self, topic: str) -> str:
        return names.driver(self.config, topic)

    async def outcome_of(self, work: Future[T]) -> T:
        """Awaits another thread's work in a callback, while the node's other callbacks go on."""
        done = rclpy.task.Future()

        def wake(_: object) -> None:
            done.set_result(None)
            self.executor.wake()

        work.add_done_callback(wake)
        await done
        return work.result()

    def come_to_rest(self) -> None:
        """Called at shutdown, while callbacks still run."""

    def close(self) -> None:
        """Called at shutdown, once they no longer do."""
