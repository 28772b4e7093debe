"""Plays a bag straight into a camera feed's callbacks. Nothing is published."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from rclpy.serialization import deserialize_message

from robomem.config import Config
from robomem.errors import RobomemError
from robomem.recording.reordering import ReorderBuffer
from robomem_ros.bags import reader
from robomem_ros.conversions.records import from_time, to_time
from robomem_ros.drivers.cameras.feed import CameraFeed
from robomem_ros.drivers.sensors import SensorTopic, sensor_topics
from robomem_ros.nodes.base import StackNode
from robomem_ros.packages import message_class


def play(bag: Path, node: StackNode, feed: CameraFeed) -> None:
    """Hand the bag's sensor messages to the feed, until the bag ends or the node is closing."""
    feed.synchronizer.lossless = True
    listeners = {sensor: _listeners(node, feed, sensor.topic) for sensor in sensor_topics(node.config)}
    for sensor, message in _in_order(bag, node.config):
        for listener in listeners[sensor]:
            listener(message)
        if node.closing.is_set():
            return
    feed.flush()


def _listeners(node: StackNode, feed: CameraFeed, topic: str) -> list[Callable[[Any], None]]:
    names = {node.resolve_topic_name(name) for name in (node.driver_topic(topic), topic)}
    streams = [stream.take for stream in feed.streams.values() if stream.topic in names]
    return streams + [each.callback for each in node.subscriptions if each.topic_name in names]


def _in_order(bag: Path, config: Config) -> Iterator[tuple[SensorTopic, Any]]:
    """Yield the sensors' messages in the order of their stamps.

    Calibrations, the lead camera's pose and TF are passed on at once.
    """
    timeless = {config.cameras[0].pose_topic, *(camera.info_topic for camera in config.cameras)}
    waiting = ReorderBuffer[tuple[SensorTopic, Any]]()
    for sensor, type_name, recorded_ns, data in reader.read_sensors(bag, sensor_topics(config)):
        try:
            message = deserialize_message(data, message_class(type_name))
        except RuntimeError as error:
            raise RobomemError(f"{bag}: a message for {sensor.topic} is damaged") from error
        if hasattr(message, "header") and not from_time(message.header.stamp):
            message.header.stamp = to_time(recorded_ns)
        if hasattr(message, "header") and sensor.topic not in timeless:
            yield from waiting.add(sensor, from_time(message.header.stamp), (sensor, message))
        else:
            yield sensor, message
    yield from waiting.rest()
