"""A client that can start a task with a demonstration: a video file, a bag or an image topic."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from robomem.errors import RobomemError
from robomem.recording.clips import read_video
from robomem.records import EvidenceFrame, new_id
from robomem_internal_interfaces.srv import Demonstrate
from robomem_ros.bags.reader import is_bag, read_bag
from robomem_ros.client import Client
from robomem_ros.drivers.sensors import IMAGE_TYPES
from robomem_ros.peers.demonstrations import SERVICE, demonstration_frame

_MAX_BYTES = 500_000_000  # as JPEG; the camera node's own cap is usually lower
_FRAMES_A_CALL = 16


@dataclass(frozen=True)
class DemonstrationSource:
    """A demonstration: the frames of a file, or the name of a live image topic."""

    frames: tuple[EvidenceFrame, ...] = ()
    topic: str = ""


def read_source(name: str, bag_topic: str | None = None) -> DemonstrationSource:
    """Read the video or bag of this name. A name that is no file is taken for a topic.

    A file is read whole, so that a fault shows before any task starts.
    """
    path = Path(name)
    if bag_topic and not is_bag(path):
        raise RobomemError(f"{name} is no bag, so it takes no --bag-topic")
    if not path.exists():
        if not name.startswith("/") or path.suffix:
            raise RobomemError(f"{name}: no such file; a topic's name starts with /")
        return DemonstrationSource(topic=name)
    source_id, frames, size_bytes = new_id("demonstration"), list[EvidenceFrame](), 0
    for stamp_ns, rgb in read_bag(path, bag_topic) if is_bag(path) else read_video(path):
        frames.append(demonstration_frame(source_id, len(frames), stamp_ns, rgb))
        if (size_bytes := size_bytes + len(frames[-1].jpeg)) > _MAX_BYTES:
            raise RobomemError(
                f"{name}: over the limit of {_MAX_BYTES // 10**6} MB as JPEG frames; shorten it"
            )
    return DemonstrationSource(frames=tuple(frames))


class DemonstrationClient(Client):
    def start_with(self, source: DemonstrationSource, instruction: str, *, remember: bool = True) -> str:
        """Start a task, hand it the demonstration, and return its rollout id. It waits for `continue`."""
        if source.topic:
            self._find(source.topic)
        rollout_id = self.start(instruction, watch_first=True, remember=remember)
        try:
            self._until(lambda: self._give(rollout_id, topic=source.topic))
            for first in range(0, len(source.frames), _FRAMES_A_CALL):
                if not self._give(rollout_id, frames=source.frames[first : first + _FRAMES_A_CALL]):
                    raise RobomemError("the task went on before it had the whole demonstration")
        except RobomemError:
            self.answer("abort")
            raise
        return rollout_id

    def _give(self, rollout_id: str, **fields: Any) -> bool:
        return bool(self._query(Demonstrate, SERVICE, rollout_id=rollout_id, **fields).watching)

    def _find(self, topic: str) -> None:
        deadline = time.monotonic() + self._timeout_s  # one missed announcement costs discovery 3 s
        while set(IMAGE_TYPES).isdisjoint(dict(self._node.get_topic_names_and_types()).get(topic, ())):
            if time.monotonic() > deadline:
                raise RobomemError(f"{topic} is no file, and no images are published on such a topic")
            time.sleep(0.05)
