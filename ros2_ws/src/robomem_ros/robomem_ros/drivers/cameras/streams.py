"""Subscriptions that take their type and quality of service from whoever publishes."""

from collections.abc import Callable, Sequence
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

IMAGES = (Image, CompressedImage)
POLL_S = 0.2


class TopicStream:
    """A subscription whose message type and QoS match those of the topic's publishers.

    It is reliable if they are, so that nothing is lost; else best effort, or nothing would come. Call
    `match_publishers` every POLL_S from the node's own thread, as a driver may start late, or again with
    other settings.
    """

    def __init__(
        self,
        node: Node,
        topic: str,
        kinds: Sequence[Any],
        callback: Callable[[Any], None],
        depth: int = 10,
        *,
        raw: bool = False,
    ) -> None:
        self.topic = node.resolve_topic_name(topic)
        self.kinds = {f"{kind.__module__.split('.')[0]}/msg/{kind.__name__}": kind for kind in kinds}
        self.count = 0  # messages so far
        self.reliable = self.latched = False
        self.type_name = ""
        self._node, self._callback, self._depth, self._raw = node, callback, depth, raw
        self._subscription: Any = None
        self._terms: tuple[Any, ...] = ()

    def match_publishers(self) -> None:
        """Subscribe once the topic has publishers, and again whenever their type or QoS changes."""
        found = [p for p in self._node.get_publishers_info_by_topic(self.topic) if p.topic_type in self.kinds]
        if not found:
            return
        self.reliable = all(p.qos_profile.reliability == ReliabilityPolicy.RELIABLE for p in found)
        kind = self.kinds[found[0].topic_type]
        # A calibration or a pose may be published only once. An old image is of no use.
        latched = kind not in IMAGES and all(
            p.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for p in found
        )
        if (kind, self.reliable, latched) != self._terms:
            self.close()
            self._terms = (kind, self.reliable, latched)
            self.type_name, self.latched = found[0].topic_type, latched
            qos = QoSProfile(
                depth=self._depth,
                reliability=ReliabilityPolicy.RELIABLE if self.reliable else ReliabilityPolicy.BEST_EFFORT,
                durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
            )
            self._subscription = self._node.create_subscription(
                kind, self.topic, self.take, qos, raw=self._raw
            )

    def close(self) -> None:
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
        self._subscription, self._terms = None, ()

    def take(self, message: Any) -> None:
        """Count a message and pass it on. A bag's messages come in here too."""
        self.count += 1
        self._callback(message)
