"""Runs a node inside a command, such as `doctor`, that listens to the drivers with or without a stack."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from robomem.config import Config
from robomem_ros.nodes.base import StackNode

POLL_S = 0.05


@contextmanager
def standalone_node(name: str, config: Config, namespace: str) -> Iterator[StackNode]:
    """Yield a node in a context of its own. It hears nothing until it is `spinning`."""
    context = rclpy.Context()
    arguments = ["--ros-args", "--disable-external-lib-logs"]
    rclpy.init(args=arguments, context=context, signal_handler_options=SignalHandlerOptions.NO)
    node = StackNode(name, config, context=context, namespace=namespace)
    try:
        yield node
    finally:
        for waitable in list(node.waitables):  # action clients, which the node does not destroy
            waitable.destroy()
        node.destroy_node()
        context.try_shutdown()


@contextmanager
def spinning(node: StackNode) -> Iterator[None]:
    """Spin the node on a thread of its own for the length of the block."""
    executor = SingleThreadedExecutor(context=node.context)
    executor.add_node(node)

    def spin() -> None:
        while not node.closing.is_set():
            executor.spin_once(timeout_sec=POLL_S)

    spinner = threading.Thread(target=spin, daemon=True)
    spinner.start()
    try:
        yield
    finally:
        node.closing.set()
        spinner.join()
        executor.shutdown()
