"""Writes serialised messages as a rosbag2 that carries their definitions: MCAP, in zstd chunks."""

from itertools import count
from pathlib import Path
from typing import Final

from ament_index_python.packages import get_package_share_path
from rosbags.interfaces import (
    Connection,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

_VERSION: Final = 9  # Jazzy's
_PUBLIC = "robomem_interfaces"
_UNLIMITED = QosTime(0, 0)


class BagWriter:
    """Writes a new bag in a folder. If that exists, -2, -3 and so on is added to the name."""

    def __init__(self, folder: Path) -> None:
        folders = (folder if n == 1 else folder.with_name(f"{folder.name}-{n}") for n in count(1))
        free = next(candidate for candidate in folders if not candidate.exists())
        self._types = get_typestore(Stores.ROS2_JAZZY)
        public = {}
        for file in (get_package_share_path(_PUBLIC) / "msg").glob("*.msg"):
            public.update(get_types_from_msg(file.read_text(encoding="utf-8"), f"{_PUBLIC}/msg/{file.stem}"))
        self._types.register(public)
        self._connections: dict[tuple[str, str], Connection] = {}
        self._writer = Writer(free, version=_VERSION, storage_plugin=StoragePlugin.MCAP)
        self._writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        self._writer.open()

    def write(self, topic: str, type_name: str, time_ns: int, data: bytes, *, latched: bool) -> None:
        if (topic, type_name) not in self._connections:
            self._connections[topic, type_name] = self._writer.add_connection(
                topic, type_name, typestore=self._types, offered_qos_profiles=[_offered(latched)]
            )
        self._writer.write(self._connections[topic, type_name], time_ns, data)

    def close(self) -> None:
        self._writer.close()


def _offered(latched: bool) -> Qos:
    """Return the QoS with which a player is to publish a topic. Reliable suits every subscriber."""
    return Qos(
        QosHistory.KEEP_LAST,
        depth=10,
        reliability=QosReliability.RELIABLE,
        durability=QosDurability.TRANSIENT_LOCAL if latched else QosDurability.VOLATILE,
        deadline=_UNLIMITED,
        lifespan=_UNLIMITED,
        liveliness=QosLiveliness.AUTOMATIC,
        liveliness_lease_duration=_UNLIMITED,
        avoid_ros_namespace_conventions=False,
    )
