"""Reads a rosbag2, in MCAP or sqlite3: its colour images, or all that a config's sensors sent."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rosbags.highlevel import AnyReader
from rosbags.interfaces import Connection
from rosbags.rosbag2 import Reader
from rosbags.rosbag2.reader import DirectoryReader
from rosbags.typesys import Stores, get_typestore

from robomem.errors import RobomemError
from robomem.files import suggest
from robomem_ros.conversions.images import is_depth, to_rgb
from robomem_ros.drivers.sensors import IMAGE_TYPES, SensorTopic

_TRANSPORTS = ("", "/compressed", "/compressedDepth")  # of image_transport, in order of preference
_STRING = "std_msgs/msg/String"


class _FolderReader(DirectoryReader):
    """Reads a bag whose metadata names no storage, as after Humble's `ros2 bag reindex`."""

    STORAGE_PLUGINS: Mapping[str, Any] = {**DirectoryReader.STORAGE_PLUGINS, "": Reader}


class _BagReader(Reader):
    STORAGE_PLUGINS: Mapping[str, Any] = {**Reader.STORAGE_PLUGINS, "dir": _FolderReader}


def is_bag(path: Path) -> bool:
    return path.is_dir() or path.suffix in (".mcap", ".db3")


def read_bag(path: Path, topic: str | None = None) -> Iterator[tuple[int, NDArray[np.uint8]]]:
    """Yield each colour image: when it was recorded in ns, and its RGB.

    `topic` is needed only if the bag has several colour topics.
    """
    with _reading(path), _decoding_reader(path) as bag:
        for stamp_ns, image in _images(bag, _chosen(bag, topic)):
            yield stamp_ns, to_rgb(image)


def check(path: Path, sensors: Sequence[SensorTopic]) -> None:
    """Raise `RobomemError` unless the bag opens and has every required sensor topic."""
    with _reading(path), _BagReader(path) as bag:
        for sensor in sensors:
            _connections(bag, sensor)


def duration_ns(path: Path) -> int:
    with _reading(path), _BagReader(path) as bag:
        return bag.duration


def read_sensors(path: Path, sensors: Sequence[SensorTopic]) -> Iterator[tuple[SensorTopic, str, int, bytes]]:
    """Yield the sensors' messages in the bag's order: sensor, type name, time recorded in ns, and CDR."""
    with _reading(path), _BagReader(path) as bag:
        wanted = {found.id: (found, sensor) for sensor in sensors for found in _connections(bag, sensor)}
        for connection, recorded_ns, data in bag.messages([found for found, _ in wanted.values()]):
            yield wanted[connection.id][1], connection.msgtype, recorded_ns, bytes(data)


def read_text(path: Path, topic: str, key: str) -> str:
    """Return the last string on a topic. `key` is the config's key that names it, for errors."""
    *_, (_, _, _, data) = read_sensors(path, [SensorTopic(topic, (_STRING,), key)])
    message: Any = get_typestore(Stores.ROS2_JAZZY).deserialize_cdr(data, _STRING)
    return str(message.data)


def _decoding_reader(path: Path) -> AnyReader:
    bag = AnyReader([path], default_typestore=get_typestore(Stores.ROS2_JAZZY))
    bag.readers = [_BagReader(path)]
    return bag


def _connections(bag: Reader, sensor: SensorTopic) -> list[Connection]:
    """Find a sensor's topic by its exact name, or else by its ending, as namespaces may differ."""
    usable = [each for each in bag.connections if each.msgtype in sensor.types and each.msgcount]
    topics = sorted({each.topic for each in usable})
    for transport in _TRANSPORTS:
        name = f"/{sensor.topic.lstrip('/')}{transport}"
        found = [name] if name in topics else [topic for topic in topics if topic.endswith(name)]
        if len(found) > 1:
            raise RobomemError(f"{' and '.join(found)} each fit the {sensor.key}; give its whole name")
        if found:
            return [each for each in usable if each.topic == found[0]]
    if not sensor.required:
        return []
    kind = sensor.types[0].rpartition("/")[2]
    others = f"it has {', '.join(topics)}" if topics else f"it has no {kind} at all"
    raise RobomemError(f"no {kind} on {sensor.topic}, the config's {sensor.key}; {others}")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Check that the bag exists, and turn any error in the block into a `RobomemError` that names it."""
    if not path.exists():
        raise RobomemError(f"{path}: no such file or folder")
    if path.is_dir() and not (path / "metadata.yaml").is_file():
        raise RobomemError(
            f"{path}: not a rosbag2, or one that was cut short: it has no metadata.yaml (`ros2 bag reindex`)"
        )
    try:
        yield
    except RobomemError as error:
        raise RobomemError(f"{path}: {error}") from error
    except Exception as error:  # each storage and compression library has its own errors for a damaged file
        reason = " ".join(str(error).split())
        raise RobomemError(f"{path}: not a rosbag2 that can be read, or cut short ({reason})") from error


def _chosen(bag: AnyReader, topic: str | None) -> str:
    topics = sorted({connection.topic for connection in bag.connections if connection.msgtype in IMAGE_TYPES})
    firsts = {name: next(_images(bag, name), None) for name in topics}
    colors = [name for name, first in firsts.items() if first and not is_depth(first[1])]
    if not colors:
        raise RobomemError("the bag holds no colour images")
    if topic is None and len(colors) > 1:
        raise RobomemError(f"choose one of its colour topics with --bag-topic: {', '.join(colors)}")
    for name in colors:
        if topic is None or name.lstrip("/") == topic.lstrip("/"):
            return name
    raise RobomemError(f"the bag has no colour images on {topic}; {suggest(str(topic), colors)}")


def _images(bag: AnyReader, topic: str) -> Iterator[tuple[int, Any]]:
    for connection, stamp_ns, data in bag.messages([c for c in bag.connections if c.topic == topic]):
        yield stamp_ns, bag.deserialize(data, connection.msgtype)
