"""Keeps a topic's latest message."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.serialization import deserialize_message

T = TypeVar("T")


class LatestMessage(Generic[T]):
    """A subscription that is called to get its latest message, converted by `read`, or None.

    A message is decoded only when it is asked for, so that the node's callbacks stay short.
    """

    def __init__(self, node: Node, kind: Any, topic: str, qos: QoSProfile, read: Callable[[Any], T]) -> None:
        self._kind, self._read = kind, read
        self._heard = self._decoded = b""
        self._value: T | None = None
        node.create_subscription(kind, topic, self._keep, qos, raw=True)

    def __call__(self) -> T | None:
        if (heard := self._heard) is not self._decoded:
            self._decoded, self._value = heard, self._read(deserialize_message(heard, self._kind))
        return self._value

    def _keep(self, serialized: bytes) -> None:
        self._heard = serialized
