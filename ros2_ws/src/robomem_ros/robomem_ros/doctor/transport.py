"""Checks that Fast DDS's shared memory can carry a driver's messages to this process."""

import os

from rclpy.node import Node

from robomem.errors import RobomemError
from robomem_ros.launching.network import PROFILE_VARIABLE
from robomem_ros.launching.shared_memory import segment_of


def require_same_user(node: Node, topic: str) -> None:
    """Raise if a publisher on this host is another user's. It is then seen, but never heard."""
    for segment in _segments(node, topic):
        if segment.st_uid != os.geteuid():
            raise RobomemError(
                f"the publisher of {topic} runs as user {segment.st_uid} and robomem as {os.geteuid()}, and "
                "Fast DDS's shared memory carries nothing between users; run both as one user"
            )


def require_segment_size(node: Node, topic: str, image_bytes: int) -> None:
    """Raise if an image does not fit in a publisher's segment. A busy host then loses some."""
    for segment in _segments(node, topic):
        if segment.st_size < image_bytes:
            raise RobomemError(
                f"an image on {topic} has {image_bytes / 1e6:.1f} MB and the driver's shared memory only "
                f"{segment.st_size / 1e6:.1f} MB, so images get lost; start the driver after "
                f"`export {PROFILE_VARIABLE}=$(robomem dds-profile)`"
            )


def _segments(node: Node, topic: str) -> list[os.stat_result]:
    """Return the segment of each publisher that uses shared memory to reach this process."""
    if not segment_of(os.getpid()):
        return []
    gids = (bytes(publisher.endpoint_gid) for publisher in node.get_publishers_info_by_topic(topic))
    pids = (int.from_bytes(gid[4:6], "little") for gid in gids)  # after the vendor and the host
    return list(filter(None, map(segment_of, pids)))
