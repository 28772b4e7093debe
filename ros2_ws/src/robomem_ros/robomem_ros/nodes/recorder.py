"""The recorder node: keeps the drivers' sensor topics and the public ones as a rosbag2."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.serialization import deserialize_message
from rosgraph_msgs.msg import Clock as ClockMessage
from std_msgs.msg import Empty

from robomem.config import Config
from robomem.errors import RobomemError
from robomem_interfaces import msg
from robomem_ros.bags.writer import BagWriter
from robomem_ros.conversions.records import from_time
from robomem_ros.drivers.cameras.streams import POLL_S, TopicStream
from robomem_ros.drivers.sensors import sensor_topics
from robomem_ros.launching.graph import BAG
from robomem_ros.nodes.base import StackNode
from robomem_ros.nodes.health import Health
from robomem_ros.packages import message_class

_PUBLIC = {
    "events": msg.Event,
    "facts": msg.Facts,
    "queue": msg.Queue,
    "decisions": msg.Decision,
    "rejections": msg.Rejection,
}
_DEPTH = 200  # messages of a topic that may wait while the disk is slow
_LAST_WORDS_S = 0.3


class RecorderNode(StackNode):
    """Writes the bag. A simulation is recorded in simulated time, so that it plays at its true speed."""

    def __init__(self, config: Config) -> None:
        super().__init__("recorder", config)
        self._streams: list[TopicStream] = []
        self._awaited: set[TopicStream] = set()
        self._last: dict[TopicStream, Any] = {}
        self._untimed: list[tuple[TopicStream, bytes]] = []
        self._world_ns = 0
        self._fault = ""
        self._clock_stream = self._listen("/clock", [ClockMessage])
        for sensor in sensor_topics(config):
            stream = self._listen(self.driver_topic(sensor.topic), list(map(message_class, sensor.types)))
            self._awaited |= {stream} if sensor.required else set()
        self._repeating = set(self._streams) if config.stepped else set()  # while the world waits
        for topic, kind in _PUBLIC.items():
            self._listen(topic, [kind])
        try:
            self._bag = BagWriter(Path(BAG))
        except OSError as error:
            raise RobomemError(f"cannot record the bag: {error.strerror}") from error
        self.create_timer(POLL_S, self._match_publishers, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def health(self) -> Health:
        return Health(self._fault, "ERROR") if self._fault else super().health()

    def prepare_shutdown(self) -> None:
        time.sleep(_LAST_WORDS_S)

    def close(self) -> None:
        try:
            if self._fault:  # the log had no room for it at the time
                self.get_logger().error(self._fault)
            self._bag.close()
        except OSError as error:
            self._give_up(error)

    def _listen(self, topic: str, kinds: Sequence[Any]) -> TopicStream:
        stream: TopicStream = TopicStream(
            self, topic, kinds, lambda data: self._keep(stream, data), _DEPTH, raw=True
        )
        self._streams.append(stream)
        return stream

    def _match_publishers(self) -> None:
        for stream in self._streams:
            stream.match_publishers()

    def _keep(self, stream: TopicStream, data: bytes) -> None:
        if stream in self._repeating:  # equal messages may differ in their padding, so compare stamps
            stamp = data[4:12]  # after the encapsulation, each begins with one
            if self._last.get(stream) == stamp:
                return
            self._last[stream] = stamp
        if stream is self._clock_stream:
            self._world_ns = max(self._world_ns, from_time(deserialize_message(data, ClockMessage).clock))
        self._untimed.append((stream, data))
        if time_ns := self._world_ns if self.config.simulation else time.time_ns():
            while self._untimed:
                self._write(time_ns, *self._untimed.pop(0))
        if self._awaited == {stream}:  # an episode waits for this sign before it starts its task
            self.create_publisher(Empty, self.internal("recording"), 1)
        self._awaited.discard(stream)

    def _write(self, time_ns: int, stream: TopicStream, data: bytes) -> None:
        """Write a message to the bag. A full disk ends the bag, and not the stack."""
        try:
            if not self._fault:
                self._bag.write(stream.topic, stream.type_name, time_ns, data, latched=stream.latched)
        except OSError as error:
            self._give_up(error)

    def _give_up(self, error: OSError) -> None:
        self._fault = f"the bag ends here: {error.strerror}"
        self.get_logger().error(self._fault)
