"""Reads the colour images of a rosbag2, in MCAP or sqlite3."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from robomem.errors import RobomemError
from robomem.files import suggest
from robomem_ros.images import is_depth, to_rgb

_IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")


def is_bag(path: Path) -> bool:
    return path.is_dir() or path.suffix in (".mcap", ".db3")


def read_bag(path: Path, topic: str | None = None) -> Iterator[tuple[int, NDArray[np.uint8]]]:
    """When each image was recorded, in ns, and its RGB. A bag with one colour topic needs none named."""
    try:
        with AnyReader([path], default_typestore=get_typestore(Stores.ROS2_JAZZY)) as bag:
            for stamp_ns, image in _images(bag, _chosen(bag, topic)):
                yield stamp_ns, to_rgb(image)
    except RobomemError as error:
        raise RobomemError(f"{path}: {error}") from error
    except Exception as error:  # each storage and compression library has its own errors for a damaged file
        raise RobomemError(f"{path}: not a rosbag2 that can be read ({error})") from error


def _chosen(bag: AnyReader, topic: str | None) -> str:
    topics = sorted({connection.topic for connection in bag.connections if connection.msgtype in _IMAGES})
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
